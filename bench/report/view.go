package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/randfeat/randfeat/bench/figure"
	"github.com/randfeat/randfeat/bench/study"
	"github.com/randfeat/randfeat/solver"
)

// What one figure shows at most. These bound the page's size and time whatever the study.
const (
	maxPanels       = 9
	maxSeries       = 8
	maxSeriesPoints = 200
	maxFigurePoints = 1200
	maxCategories   = 16
)

// view lays a study's grid out: one sweep along the horizontal axis, one as series, and
// every combination of the others as a panel. It has no panel if nothing was swept.
type view struct {
	along  study.Axis
	axis   figure.Axis
	panels []panel
}

type panel struct {
	title  string
	series []series
}

// series is a row of cells along the horizontal axis.
type series struct {
	label string
	cells []int
	x     []float64
	// ordered is the number of leading cells that a curve joins. A best penalty follows them.
	ordered int
	// bestLambda says that each cell has its own best penalty.
	bestLambda bool
	curve      limitCurve
}

// viewer is the state of newView.
type viewer struct {
	*study.Results
	view
	sweeps   []study.Axis
	position []int // on each of sweeps
	caps     []string
}

func newView(results *study.Results) (view, []string) {
	v := &viewer{Results: results, sweeps: results.Sweeps()}
	if len(v.sweeps) == 0 {
		return view{}, nil
	}
	v.position = make([]int, len(v.sweeps))
	along, across, rest := v.roles()
	v.along, v.axis = v.sweeps[along], horizontalAxis(v.sweeps[along])
	lines := []int{0}
	if across >= 0 {
		lines = v.thin(across, maxSeries)
	}
	combinations := v.combinations(rest)
	points := min(maxSeriesPoints, maxFigurePoints/(len(lines)*len(combinations)))
	for _, combination := range combinations {
		var title []string
		for i, sweep := range rest {
			v.position[sweep], title = combination[i], append(title, setting(v.sweeps[sweep], combination[i]))
		}
		p := panel{title: strings.Join(title, ", ")}
		for _, line := range lines {
			label := ""
			if across >= 0 {
				v.position[across], label = line, setting(v.sweeps[across], line)
			}
			p.series = append(p.series, v.series(label, along, points))
		}
		v.panels = append(v.panels, p)
	}
	if v.along.Len() > points {
		v.caps = append(v.caps, fmt.Sprintf("The figures show about %d of the %s values of %s, evenly chosen, and any next to N = n.",
			points, thousands(v.along.Len()), v.along.Name))
	}
	return v.view, v.caps
}

// roles gives the horizontal axis to the longest sweep of numbers, and the series to the
// longest of the others. across is −1 if there is no other.
func (v *viewer) roles() (along, across int, rest []int) {
	for i := range v.sweeps {
		rest = append(rest, i)
	}
	slices.SortStableFunc(rest, func(i, j int) int {
		a, b := v.sweeps[i], v.sweeps[j]
		return cmp.Or(cmp.Compare(len(b.Values), len(a.Values)), cmp.Compare(sweptFlags[a.Name].rank, sweptFlags[b.Name].rank))
	})
	along, rest = rest[0], rest[1:]
	if len(rest) == 0 {
		return along, -1, nil
	}
	slices.SortStableFunc(rest, func(i, j int) int { return cmp.Compare(v.sweeps[j].Len(), v.sweeps[i].Len()) })
	return along, rest[0], rest[1:]
}

// thin chooses at most n positions on a sweep.
func (v *viewer) thin(sweep, n int) []int {
	a := v.sweeps[sweep]
	chosen := evenly(a.Len(), n)
	if len(chosen) < a.Len() {
		var shown []string
		for _, i := range chosen {
			shown = append(shown, coordinate(a, i))
		}
		v.caps = append(v.caps, fmt.Sprintf("The figures show %d of the %s values of %s: %s.",
			len(chosen), thousands(a.Len()), a.Name, strings.Join(shown, ", ")))
	}
	return chosen
}

// combinations lists each panel's positions on the sweeps.
func (v *viewer) combinations(sweeps []int) [][]int {
	sizes := make([]int, len(sweeps))
	panels := 1
	for i, sweep := range sweeps {
		sizes[i] = min(v.sweeps[sweep].Len(), maxPanels)
		panels *= sizes[i]
	}
	for panels > maxPanels {
		largest := slices.Index(sizes, slices.Max(sizes))
		panels = panels / sizes[largest] * (sizes[largest] - 1)
		sizes[largest]--
	}
	all := [][]int{nil}
	for i, sweep := range sweeps {
		chosen := v.thin(sweep, sizes[i])
		var longer [][]int
		for _, start := range all {
			for _, position := range chosen {
				longer = append(longer, append(slices.Clone(start), position))
			}
		}
		all = longer
	}
	return all
}

// series collects about n cells along a sweep, at the current position on the others.
func (v *viewer) series(label string, along, n int) series {
	s := series{label: label, bestLambda: v.Spec.BestLambda && len(v.Spec.Lambda) == 0}
	for i, a := range v.sweeps {
		if a.Name == "lambda" && i != along {
			s.bestLambda = v.position[i] >= len(a.Values)
		}
	}
	cellAt := func(i int) int {
		v.position[along] = i
		return v.CellAt(v.position...)
	}
	chosen := evenly(v.along.Len(), n)
	if len(chosen) < v.along.Len() {
		chosen = withPeak(chosen, func(i int) solver.Cell { return v.Cells[cellAt(i)] })
	}
	for _, i := range chosen {
		cell, x := cellAt(i), float64(i)
		if v.axis.Categories == nil {
			x = sweptFlags[v.along.Name].value(v.Cells[cell])
			if i < len(v.along.Values) {
				s.ordered++
			}
		}
		s.cells, s.x = append(s.cells, cell), append(s.x, x)
	}
	return s
}

// withPeak adds the two positions between which N passes n, so that thinning keeps the peak.
func withPeak(chosen []int, cellAt func(int) solver.Cell) []int {
	wide := func(i int) bool { c := cellAt(i); return c.Features >= c.Samples }
	low, high := chosen[0], chosen[len(chosen)-1]
	if wide(low) == wide(high) {
		return chosen
	}
	for high-low > 1 {
		if middle := (low + high) / 2; wide(middle) == wide(low) {
			low = middle
		} else {
			high = middle
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(chosen, low, high))))
}

// horizontalAxis is logarithmic for values that spread over decades. A few values that
// such an axis cannot all hold, like 0 and opt, become categories.
func horizontalAxis(a study.Axis) figure.Axis {
	axis := figure.Axis{Label: sweptFlags[a.Name].label}
	positive := slices.DeleteFunc(slices.Clone(a.Values), func(v float64) bool { return v <= 0 })
	if n := len(positive); n > 1 {
		low, high, median := positive[0], positive[n-1], (positive[(n-1)/2]+positive[n/2])/2
		axis.Log = high >= 8*low && (median < 0.35*(low+high) || n == 2 && high >= 100*low)
	}
	if a.Len() <= maxCategories && (len(a.Words) > 0 || axis.Log && len(positive) < len(a.Values)) {
		axis.Log = false
		for i := range a.Len() {
			axis.Categories = append(axis.Categories, coordinate(a, i))
		}
	}
	return axis
}

// evenly chooses at most n of the indices below length, with the first and the last.
func evenly(length, n int) []int {
	chosen := make([]int, min(length, n))
	for i := 1; i < len(chosen); i++ {
		chosen[i] = int(math.Round(float64(i) * float64(length-1) / float64(len(chosen)-1)))
	}
	return chosen
}
