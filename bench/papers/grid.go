package papers

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/randfeat/randfeat/bench/curves"
	"github.com/randfeat/randfeat/bench/figure"
	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/theory"
)

// sweep is the values of a swept flag, with the text that gives them.
type sweep struct {
	values []float64
	text   string
}

func list(values ...float64) sweep {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = typed(v)
	}
	return sweep{values, strings.Join(words, ",")}
}

func span(low, high float64, count int) sweep {
	return sweep{floats.Span(make([]float64, count), low, high), fmt.Sprintf("%v:%v:%d", low, high, count)}
}

func logSpan(low, high float64, count int) sweep {
	values := floats.LogSpan(make([]float64, count), low, high)
	for i, v := range values { // so that a decade is 10 and not 10.000000000000002
		values[i], _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 14, 64), 64)
	}
	return sweep{values, "log:" + span(low, high, count).text}
}

func (s sweep) andInfinity() sweep {
	return sweep{append(slices.Clip(s.values), math.Inf(1)), s.text + ",inf"}
}

func typed(x float64) string {
	if math.IsInf(x, 1) {
		return "inf"
	}
	return fmt.Sprint(x)
}

// bestLambda is the sweep of penalties that holds only the best.
var bestLambda = sweep{text: "opt"}

// grid is a theory grid with no intercept, and by default ReLU alone.
type grid struct {
	psi1, psi2, lambda, noise sweep
	activations               []kernels.Activation
	signal, nonlinear         float64
}

// limits evaluates a grid, and records its command.
func (j *job) limits(g grid) (points, error) {
	if g.activations == nil {
		g.activations = []kernels.Activation{kernels.ReLU}
	}
	// The command sorts by name, and the rows are to be its rows.
	g.activations = slices.SortedFunc(slices.Values(g.activations), func(a, b kernels.Activation) int {
		return strings.Compare(a.String(), b.String())
	})
	names := make([]string, len(g.activations))
	for i, a := range g.activations {
		names[i] = a.String()
	}
	j.Commands = append(j.Commands, fmt.Sprintf(
		"randfeat theory --psi1 %s --psi2 %s --activation %s --lambda %s --noise %s --signal %v --nonlinear %v",
		g.psi1.text, g.psi2.text, strings.Join(names, ","), g.lambda.text, g.noise.text, g.signal, g.nonlinear))
	return theory.Grid{
		Psi1: g.psi1.values, Psi2: g.psi2.values, Activations: g.activations, Noise: g.noise.values,
		Lambda: g.lambda.values, BestLambda: g.lambda.text == bestLambda.text, Signal: g.signal, Nonlinear: g.nonlinear,
	}.Points()
}

// tabulate is limits for a figure whose data is its grids.
func (j *job) tabulate(g grid) (points, error) {
	all, err := j.limits(g)
	j.Columns = curves.Columns()
	for _, p := range all {
		j.Rows = append(j.Rows, curves.Row(p))
	}
	return all, err
}

// points are a grid's, or some of them in the same order.
type points []theory.Point

// coordinate is a number that each point has.
type coordinate func(theory.Point) float64

func psi1Of(p theory.Point) float64          { return p.Model.Psi1 }
func psi2Of(p theory.Point) float64          { return p.Model.Psi2 }
func relativeWidthOf(p theory.Point) float64 { return p.Model.Psi1 / p.Model.Psi2 }
func lambdaOf(p theory.Point) float64        { return p.Model.Lambda }
func noiseOf(p theory.Point) float64         { return p.Model.Noise }
func activationOf(p theory.Point) float64    { return float64(p.Model.Activation) }
func riskOf(p theory.Point) float64          { return p.Risk }
func ppvOf(p theory.Point) float64           { return p.PPV }
func ratioOf(p theory.Point) float64         { return p.Ratio }
func vOf(p theory.Point) float64             { return p.V }

func (ps points) where(c coordinate, value float64) points {
	return slices.DeleteFunc(slices.Clone(ps), func(p theory.Point) bool { return c(p) != value })
}

func (ps points) values(c coordinate) []float64 {
	values := make([]float64, len(ps))
	for i, p := range ps {
		values[i] = c(p)
	}
	return values
}

func (ps points) last() theory.Point { return ps[len(ps)-1] }

func (ps points) line(label string, x, y coordinate) figure.Line {
	return figure.Line{Label: label, X: ps.values(x), Y: ps.values(y)}
}
