package papers

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/randfeat/randfeat/bench/figure"
	"github.com/randfeat/randfeat/bench/papers/internal/sample"
)

// ladder is the dimensions given, ascending. A single one is halved while that
// leaves 25 or more, and at least once.
func ladder(dimensions []int) []int {
	const lowest, defaultTop = 25, 400
	rungs := slices.Compact(slices.Sorted(slices.Values(dimensions)))
	if len(rungs) == 0 {
		rungs = []int{defaultTop}
	}
	if len(rungs) > 1 {
		return rungs
	}
	for d := rungs[0] / 2; d >= lowest || len(rungs) == 1 && d >= 2; d /= 2 {
		rungs = slices.Insert(rungs, 0, d)
	}
	return rungs
}

// track is one width's spread on each rung of the ladder.
type track []spread

func (t track) dimensions() []float64 {
	return each(t, func(c spread) float64 { return float64(c.cell.D) })
}

func (t track) slope(of func(spread) []float64, level float64) sample.Estimate {
	return sample.ScalingExponent(t.dimensions(), each(t, of), level)
}

func each[T any](t track, of func(spread) T) []T {
	values := make([]T, len(t))
	for i, c := range t {
		values[i] = of(c)
	}
	return values
}

func fluctuations(j *job) error {
	var tracks [len(spreadWidths)]track
	var top []spread
	for _, d := range ladder(j.D) {
		// Under one seed the rungs would share their draws, and the slope's interval
		// needs them independent. A rung keeps its seed when the ladder is extended.
		spec := j.spreadSpec(1000)
		spec.D, spec.Seed = []int{d}, j.Seed+uint64(d)<<32
		s, err := j.simulate(spec)
		if err != nil {
			return err
		}
		top = s.spreads()
		for w, c := range top {
			tracks[w] = append(tracks[w], c)
		}
	}
	j.tabulateTracks(tracks[:])
	j.drawTracks(tracks[:])
	j.claimSlopes(tracks[:])
	j.claimSpreads(top)
	return nil
}

// claimSlopes holds each slope against the conjectured −1, and against the −1/2
// of an ordinary average. The top step shows whether the slope is still changing.
func (j *job) claimSlopes(tracks []track) {
	var slopes []finding
	for _, metric := range spreadMetrics {
		for _, t := range tracks {
			slope, verdict := t.slope(metric.of, j.Level), Undecided
			if !math.IsNaN(slope.Lower) && (!slope.Covers(-1) || !slope.Covers(-0.5)) {
				verdict = exactly(slope.Covers(-1))
			}
			slopes = append(slopes, found(verdict, "%s at %s: slope %s; over the top step %s",
				metric.name, t[0].width, show(slope), show(t[len(t)-2:].slope(metric.of, j.Level))))
		}
	}
	d := tracks[0].dimensions()
	j.claim(fmt.Sprintf("Both fluctuate on the order 1/d (log SD has slope −1 on log d, from d = %.0f to %.0f).", d[0], d[len(d)-1]), slopes...)
}

// tabulateTracks makes a row for each width and d. A slope belongs to its whole
// track, and is repeated along it.
func (j *job) tabulateTracks(tracks []track) {
	for _, t := range tracks {
		var slopes [len(spreadMetrics)]sample.Estimate
		for m, metric := range spreadMetrics {
			slopes[m] = t.slope(metric.of, j.Level)
		}
		for _, c := range t {
			j.Columns = []string{"d", "n", "features", "activation", "lambda", "noise", "count"}
			row := []any{c.cell.D, c.cell.Samples, c.cell.Features, c.cell.Activation, c.cell.Lambda, c.cell.Noise, len(c.risk)}
			add := func(name string, value float64) { j.Columns, row = append(j.Columns, name), append(row, value) }
			addEstimate := func(name string, e sample.Estimate) {
				add(name, e.Value)
				add(name+"_lower", e.Lower)
				add(name+"_upper", e.Upper)
			}
			add("risk_mean", stat.Mean(c.risk, nil))
			add("ppv_mean", stat.Mean(c.ppv, nil)+c.cell.Noise)
			for m, metric := range spreadMetrics {
				addEstimate(metric.name+"_sd", sample.SD(metric.of(c), j.Level))
				addEstimate(metric.name+"_slope", slopes[m])
				add(metric.name+"_skewness", skewness(metric.of(c)))
				add(metric.name+"_normal_p", sample.NormalP(metric.of(c)))
			}
			addEstimate("variance_ratio", c.varianceRatio)
			add("overlap", c.overlap)
			j.Rows = append(j.Rows, row)
		}
	}
}

func (j *job) drawTracks(tracks []track) {
	d := tracks[0].dimensions()
	panel := func(y figure.Axis, of func(spread) sample.Estimate, under ...figure.Layer) {
		p := figure.Panel{X: figure.Axis{Label: "input dimension d", Log: true, Ticks: d}, Y: y, Layers: under}
		for _, t := range tracks {
			points := figure.Points{Label: t[0].width, X: d, Joined: true}
			for _, e := range each(t, of) {
				points.Y, points.Low, points.High = append(points.Y, e.Value), append(points.Low, e.Lower), append(points.High, e.Upper)
			}
			p.Layers = append(p.Layers, points)
		}
		j.Figure.Panels = append(j.Figure.Panels, p)
	}
	alone := func(x float64) sample.Estimate {
		return sample.Estimate{Value: x, Lower: math.NaN(), Upper: math.NaN()}
	}

	for _, metric := range spreadMetrics {
		start := stat.StdDev(metric.of(tracks[wide][0]), nil)
		guide := func(label string, dash figure.Dash, slope float64) figure.Line {
			end := d[len(d)-1]
			return figure.Line{Label: label, Color: figure.Black, Dash: dash, X: []float64{d[0], end}, Y: []float64{start, start * math.Pow(end/d[0], slope)}}
		}
		panel(figure.Axis{Label: "SD of " + metric.label, Log: true},
			func(c spread) sample.Estimate { return sample.SD(metric.of(c), j.Level) },
			guide("slope −1/2", figure.Dashed, -0.5), guide("slope −1, as conjectured", figure.Dotted, -1))
	}
	panel(figure.Axis{Label: "Var PPV / Var risk", Log: true}, func(c spread) sample.Estimate { return c.varianceRatio }, figure.HLine{Y: 1})
	for _, metric := range spreadMetrics {
		panel(figure.Axis{Label: "skewness of " + metric.label},
			func(c spread) sample.Estimate { return alone(skewness(metric.of(c))) }, figure.HLine{Y: 0})
	}
	panel(figure.Axis{Label: "overlap of risk and PPV − noise"}, func(c spread) sample.Estimate { return alone(c.overlap) })
	j.Figure.Title = fmt.Sprintf("n = 3d, λ = %v, with intervals of level %v", tracks[0][0].cell.Lambda, j.Level)
	j.Figure.Columns, j.Figure.PanelWidth = 3, 200
}
