package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/randfeat/randfeat/bench/figure"
	"github.com/randfeat/randfeat/solver"
)

// exampleCells chooses up to three cells whose replicates are shown: the ends of the first
// series, and between them the cell nearest N = n or else the middle one.
func (r *report) exampleCells() []int {
	unusable := func(cell int) bool { return r.statistic(cell, solver.TrainError).Count == 0 }
	var cells []int
	if len(r.view.panels) > 0 {
		cells = slices.DeleteFunc(slices.Compact(slices.Clone(r.view.panels[0].series[0].cells)), unusable)
	}
	if len(cells) == 0 {
		cells = slices.DeleteFunc(evenly(len(r.Cells), len(r.Cells)), unusable)
	}
	if len(cells) > 3 {
		distance := func(cell int) float64 {
			return math.Abs(math.Log(float64(r.Cells[cell].Features) / float64(r.Cells[cell].Samples)))
		}
		last := len(cells) - 1
		candidates := append([]int{cells[len(cells)/2]}, cells[1:last]...)
		cells = []int{cells[0], slices.MinFunc(candidates, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) }), cells[last]}
	}
	return cells
}

func (r *report) examplesNote(cells []int) string {
	if len(cells) == len(r.Cells) {
		return ""
	}
	return fmt.Sprintf(" This shows %d of the %s.", len(cells), count(len(r.Cells), "cell"))
}

// cellLabels names each cell by what sets it apart from the others, and returns what they
// share with each other but not with the whole study.
func (r *report) cellLabels(cells []int) (labels []string, shared string) {
	chosen := make([]solver.Cell, len(cells))
	for i, cell := range cells {
		chosen[i] = r.Cells[cell]
	}
	parts := make([][]string, len(cells))
	var common []string
	for _, column := range cellColumns {
		switch {
		case column.varies(chosen):
			for i, c := range chosen {
				parts[i] = append(parts[i], column.setting(c))
			}
		case column.varies(r.Cells):
			common = append(common, column.setting(chosen[0]))
		}
	}
	for _, p := range parts {
		labels = append(labels, strings.Join(p, ", "))
	}
	return labels, strings.Join(common, ", ")
}

// distributed lists the metrics whose distributions are shown. The training error stands
// in where the study has none of the main ones.
func (r *report) distributed(also ...solver.Metric) []metric {
	chosen := func(wanted ...solver.Metric) []metric {
		return slices.DeleteFunc(slices.Clone(metrics), func(m metric) bool {
			return !slices.Contains(wanted, m.Metric) || !slices.Contains(r.Metrics, m.Metric)
		})
	}
	if main := chosen(append(also, solver.Risk, solver.PPV, solver.NL2, solver.PredCoverage)...); len(main) > 0 {
		return main
	}
	return chosen(solver.TrainError)
}

func (r *report) histogramChart(cells []int) *chart {
	labels, shared := r.cellLabels(cells)
	c := &chart{name: "histograms", caption: "Each metric over the good replicates, with its limit." + r.examplesNote(cells), figure: figure.Figure{Title: shared}}
	if len(cells) > 1 {
		c.figure.Columns, c.figure.PanelHeight = len(cells), 150
	}
	for _, m := range r.distributed() {
		for i, cell := range cells {
			layers := []figure.Layer{figure.Histogram{Color: figure.Color(i + 1), Values: r.Values(cell, m.Metric)}}
			if m.limit != nil {
				layers = append(layers, figure.VLine{Label: limitLabel, X: r.statistic(cell, m.Metric).Theory})
			}
			c.figure.Panels = append(c.figure.Panels, figure.Panel{
				Title: labels[i], X: figure.Axis{Label: m.label}, Y: figure.Axis{Label: "density"}, Layers: layers,
			})
		}
	}
	return c
}

func (r *report) qqChart(cells []int) *chart {
	labels, shared := r.cellLabels(cells)
	c := &chart{name: "qq", caption: "Normal QQ plots. Points on the dashed line mean a normal distribution." + r.examplesNote(cells), figure: figure.Figure{Title: shared}}
	if len(r.Replicates) > figure.MaxUnthinned {
		c.caption += " The middle of each sample is thinned, and its tails are kept."
	}
	for _, m := range r.distributed(solver.Pivot) {
		p := figure.Panel{X: figure.Axis{Label: "standard normal quantile"}, Y: figure.Axis{Label: m.label + ", standardised"}}
		if m.Metric == solver.Pivot {
			p.Y.Label = m.label
			c.caption += " The pivot is not standardised: in the limit it is standard normal."
		}
		for i, cell := range cells {
			p.Layers = append(p.Layers, figure.QQ{
				Label: labels[i], Color: figure.Color(i + 1), Values: r.Values(cell, m.Metric), Standardize: m.Metric != solver.Pivot,
			})
		}
		c.figure.Panels = append(c.figure.Panels, p)
	}
	return c
}

var nominalLevels = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99}

// calibrationChart shows, from the pivots, how often an interval of any level would have covered.
func (r *report) calibrationChart(cells []int) *chart {
	labels, shared := r.cellLabels(cells)
	p := figure.Panel{
		Title: shared,
		X:     figure.Axis{Label: "nominal level"}, Y: figure.Axis{Label: "coverage of the first coefficient"},
		Layers: []figure.Layer{figure.Line{Label: "nominal", Color: figure.Grey, Dash: figure.Dashed, X: []float64{0, 1}, Y: []float64{0, 1}}},
	}
	for i, cell := range cells {
		points := coverageByLevel(r.Values(cell, solver.Pivot))
		points.Label, points.Color = cmp.Or(labels[i], "measured"), figure.Color(i+1)
		p.Layers = append(p.Layers, points)
	}
	return &chart{
		name:    "coverage_by_level",
		caption: "How often the first coefficient's interval would have covered at each level, with Wilson intervals of two standard errors." + r.examplesNote(cells),
		figure:  figure.Figure{Panels: []figure.Panel{p}},
	}
}

func coverageByLevel(pivots []float64) figure.Points {
	points := figure.Points{X: nominalLevels, Joined: true}
	n := float64(len(pivots))
	for _, level := range nominalLevels {
		z, covered := math.Sqrt2*math.Erfinv(level), 0.0
		for _, pivot := range pivots {
			if math.Abs(pivot) <= z {
				covered++
			}
		}
		const z2 = barWidth * barWidth
		middle, half := (covered+z2/2)/(n+z2), barWidth*math.Sqrt(covered*(n-covered)/n+z2/4)/(n+z2)
		points.Y, points.Low, points.High = append(points.Y, covered/n), append(points.Low, middle-half), append(points.High, middle+half)
	}
	return points
}
