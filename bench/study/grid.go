package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/randfeat/randfeat/solver"
	"github.com/randfeat/randfeat/solver/theory"
)

// Axis is one dimension of a study's results.
type Axis struct {
	// Name is a flag as typed (d, n, psi2, features, psi1, activation, lambda or
	// noise), or "replicate" or "metric".
	Name string
	// Values are the coordinates of an axis of numbers, ascending.
	Values []float64
	// Words are the coordinates that follow them: the activations, the metrics,
	// or "opt" for the best penalty.
	Words []string
}

// Len is the number of coordinates.
func (a Axis) Len() int { return len(a.Values) + len(a.Words) }

// Label is coordinate i as it would be typed.
func (a Axis) Label(i int) string {
	if i >= len(a.Values) {
		return a.Words[i-len(a.Values)]
	}
	return formatNumber(a.Values[i])
}

// formatNumber gives the shortest text that reads back as v.
func formatNumber(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// The places of the swept flags among a grid's axes.
const (
	axisD = iota
	axisSamples
	axisFeatures
	axisActivation
	axisLambda
	axisNoise
	axisCount
)

// axes lists every flag that can be swept, in the order of the cell columns.
func (s Spec) axes() [axisCount]Axis {
	axes := [axisCount]Axis{
		axisD:          {Name: "d", Values: floats(s.D)},
		axisSamples:    {Name: "psi2", Values: s.Psi2},
		axisFeatures:   {Name: "psi1", Values: s.Psi1},
		axisActivation: {Name: "activation"},
		axisLambda:     {Name: "lambda", Values: s.Lambda},
		axisNoise:      {Name: "noise", Values: s.Noise},
	}
	if s.Samples != nil {
		axes[axisSamples] = Axis{Name: "n", Values: floats(s.Samples)}
	}
	if s.Features != nil {
		axes[axisFeatures] = Axis{Name: "features", Values: floats(s.Features)}
	}
	for _, a := range s.Activations {
		axes[axisActivation].Words = append(axes[axisActivation].Words, a.String())
	}
	if s.BestLambda {
		axes[axisLambda].Words = []string{"opt"}
	}
	return axes
}

func floats(sizes []int) []float64 {
	values := make([]float64, len(sizes))
	for i, size := range sizes {
		values[i] = float64(size)
	}
	return values
}

// grid is a valid Spec, expanded.
type grid struct {
	spec Spec
	axes [axisCount]Axis
	// cells are sorted and distinct. Points can share one, when sizes round alike.
	cells []solver.Cell
	// cellOf gives the cell of each point, with the last axis varying fastest.
	cellOf []int
	// bestLambda is the penalty of each "opt" point, in the same order.
	bestLambda []float64
	// limits gives each cell's limits, which it computes once.
	limits func() []solver.Result
}

// newGrid validates and expands s. The best penalties are computed unless they are
// given: their last digits vary with the machine, so a folder keeps its own.
func newGrid(s Spec, bestLambda []float64) (*grid, error) {
	s, err := s.Normalized()
	if err != nil {
		return nil, err
	}
	g := &grid{spec: s, axes: s.axes()}
	count, err := g.countPoints()
	if err != nil {
		return nil, err
	}
	points := make([]solver.Cell, count)
	var best []*solver.Cell
	for i := range points {
		isBest, err := g.fillPoint(&points[i], i)
		if err != nil {
			return nil, err
		}
		if isBest {
			best = append(best, &points[i])
		}
	}
	if err := s.check(points); err != nil {
		return nil, err
	}
	if err := g.fillBestLambda(best, bestLambda); err != nil {
		return nil, err
	}
	g.cells = slices.Compact(slices.SortedFunc(slices.Values(points), compareCells))
	g.cellOf = make([]int, count)
	for i, point := range points {
		g.cellOf[i], _ = slices.BinarySearchFunc(g.cells, point, compareCells)
	}
	g.limits = sync.OnceValue(func() []solver.Result {
		limits := make([]solver.Result, len(g.cells))
		for i, cell := range g.cells {
			limits[i] = s.limits(cell)
		}
		return limits
	})
	return g, nil
}

func (g *grid) countPoints() (int, error) {
	count := 1.0
	for _, axis := range g.axes {
		count *= float64(axis.Len())
	}
	if count > MaxCells {
		longest := slices.MaxFunc(g.axes[:], func(a, b Axis) int { return cmp.Compare(a.Len(), b.Len()) })
		return 0, fieldError(longest.Name, "the sweeps make %s cells, and the most is %d", formatNumber(count), MaxCells)
	}
	return int(count), nil
}

// fillPoint sets c to a point of the grid, and reports whether its λ is "opt".
func (g *grid) fillPoint(c *solver.Cell, point int) (isBest bool, err error) {
	var at [axisCount]int
	for a := axisCount - 1; a >= 0; a-- {
		point, at[a] = point/g.axes[a].Len(), point%g.axes[a].Len()
	}
	s := &g.spec
	c.D, c.Activation, c.Noise = s.D[at[axisD]], s.Activations[at[axisActivation]], s.Noise[at[axisNoise]]
	if c.D < 1 || c.D > solver.MaxSize {
		return false, fieldError("d", "must be from 1 to %d, not %d", solver.MaxSize, c.D)
	}
	if c.Samples, err = size(s.Samples, s.Psi2, "psi2", at[axisSamples], c.D); err != nil {
		return false, err
	}
	if c.Features, err = size(s.Features, s.Psi1, "psi1", at[axisFeatures], c.D); err != nil {
		return false, err
	}
	if at[axisLambda] == len(s.Lambda) {
		return true, nil
	}
	c.Lambda = s.Lambda[at[axisLambda]]
	return false, nil
}

// size is sizes[i], or where the sweep was given as ratios, ratios[i]·d rounded.
func size(sizes []int, ratios []float64, flag string, i, d int) (int, error) {
	if sizes != nil {
		return sizes[i], nil
	}
	rounded := math.Round(ratios[i] * float64(d))
	if rounded < 1 || rounded > solver.MaxSize {
		return 0, fieldError(flag, "%v times d = %d must round to a size from 1 to %d", ratios[i], d, solver.MaxSize)
	}
	return int(rounded), nil
}

func (s Spec) check(cells []solver.Cell) error {
	if s.Replicates < 1 || s.Replicates > MaxReplicates {
		return fieldError("replicates", "must be from 1 to %d, not %d", MaxReplicates, s.Replicates)
	}
	if len(s.Metrics) == 0 {
		return fieldError("metrics", "has no value")
	}
	for _, m := range s.Metrics {
		if !slices.Contains(choosable, m) {
			return fieldError("metrics", "unknown metric %q: choose from %s", m, join(choosable))
		}
	}
	return s.experiment(cells).Validate()
}

func (g *grid) fillBestLambda(points []*solver.Cell, given []float64) error {
	if given != nil && len(given) != len(points) {
		return fieldError("lambda", "%d best penalties are stored for %d cells", len(given), len(points))
	}
	for i, c := range points {
		var err error
		if given != nil {
			c.Lambda = given[i]
		} else if c.Lambda, err = g.spec.model(*c).BestLambda(); err != nil {
			return err
		}
		if c.Lambda > solver.MaxMagnitude {
			return fieldError("lambda", "opt is infinite for %v with signal %v: no feature can fit the truth, "+
				"so the best prediction is a constant; give the penalty as a number", c.Activation, g.spec.Signal)
		}
		g.bestLambda = append(g.bestLambda, c.Lambda)
	}
	return nil
}

func (s Spec) experiment(cells []solver.Cell) solver.Experiment {
	return solver.Experiment{
		Cells: cells, Design: s.Design, Signal: s.Signal, Nonlinear: s.Nonlinear, Intercept: s.Intercept,
		Seed: s.Seed, Level: s.Level, Metrics: s.Metrics, TestPoints: s.TestPoints,
	}
}

// model is the limit that c stands for, at the ratios of its rounded sizes.
func (s Spec) model(c solver.Cell) theory.Model {
	return theory.Model{
		Activation: c.Activation, Lambda: c.Lambda, Noise: c.Noise,
		Psi1: float64(c.Features) / float64(c.D), Psi2: float64(c.Samples) / float64(c.D),
		Signal: s.Signal, Nonlinear: s.Nonlinear, Intercept: s.Intercept,
	}
}

func compareCells(a, b solver.Cell) int {
	return cmp.Or(
		cmp.Compare(a.D, b.D), cmp.Compare(a.Samples, b.Samples), cmp.Compare(a.Features, b.Features),
		compareActivations(a.Activation, b.Activation), cmp.Compare(a.Lambda, b.Lambda), cmp.Compare(a.Noise, b.Noise),
	)
}

// DescribeCell names a cell in a message, as in "d 100, n 300, features 600, relu,
// lambda 0.001, noise 0.2".
func DescribeCell(c solver.Cell) string {
	return fmt.Sprintf("d %d, n %d, features %d, %v, lambda %.6g, noise %.6g", c.D, c.Samples, c.Features, c.Activation, c.Lambda, c.Noise)
}
