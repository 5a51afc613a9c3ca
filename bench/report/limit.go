package report

import (
	"math"
	"slices"

	"github.com/randfeat/randfeat/solver"
	"github.com/randfeat/randfeat/solver/theory"
)

// curvePoints is about how many points draw a limit smoothly.
const curvePoints = 120

// limitCurve is the limits along a series, between its cells too.
type limitCurve struct {
	x      []float64
	limits []theory.Limits
	// peak is where N = n, or NaN if the series does not pass it.
	peak float64
}

func (c limitCurve) values(m metric) []float64 {
	values := make([]float64, len(c.limits))
	for i, l := range c.limits {
		values[i] = m.limit(l)
	}
	return values
}

func (r *report) limitCurve(s series) limitCurve {
	curve := limitCurve{peak: math.NaN()}
	for i := 1; i < s.ordered; i++ {
		from, to, x0, x1 := r.Cells[s.cells[i-1]], r.Cells[s.cells[i]], s.x[i-1], s.x[i]
		shares := steps(x0, x1, max(1, curvePoints/(s.ordered-1)), r.view.axis.Log)
		before, after := from.Features-from.Samples, to.Features-to.Samples
		if before != after && before*after <= 0 {
			crossing := float64(before) / float64(before-after)
			curve.peak = x0 + crossing*(x1-x0)
			// A point close on each side carries an infinite peak to the top of the panel.
			shares = append(shares, max(0, crossing-1e-3), crossing, min(1, crossing+1e-3))
		}
		slices.Sort(shares)
		for _, t := range slices.Compact(shares) {
			if t > 0 || i == 1 {
				curve.x = append(curve.x, x0+t*(x1-x0))
				curve.limits = append(curve.limits, r.limitsBetween(from, to, t, s.bestLambda))
			}
		}
	}
	return curve
}

// steps divides the way from x0 to x1 into n steps that look even, as shares from 0 to 1.
func steps(x0, x1 float64, n int, log bool) []float64 {
	shares := make([]float64, n+1)
	for k := range shares {
		shares[k] = float64(k) / float64(n)
		if log && x0 > 0 && x1 > x0 && k < n {
			shares[k] = x0 * (math.Pow(x1/x0, shares[k]) - 1) / (x1 - x0)
		}
	}
	return shares
}

// limitsBetween is the limits a share t of the way between two cells of a series. Every
// size and variance is linear in the swept value, so this is the model at that value.
func (r *report) limitsBetween(a, b solver.Cell, t float64, bestLambda bool) theory.Limits {
	mix := func(from, to float64) float64 { return from + t*(to-from) }
	d := mix(float64(a.D), float64(b.D))
	m := theory.Model{
		Activation: a.Activation, Lambda: mix(a.Lambda, b.Lambda), Noise: mix(a.Noise, b.Noise),
		Psi1: mix(float64(a.Features), float64(b.Features)) / d, Psi2: mix(float64(a.Samples), float64(b.Samples)) / d,
		Signal: r.Spec.Signal, Nonlinear: r.Spec.Nonlinear, Intercept: r.Spec.Intercept,
	}
	var err error
	if bestLambda {
		m.Lambda, err = m.BestLambda()
	}
	limits, limitErr := m.Limits()
	if nan := math.NaN(); err != nil || limitErr != nil {
		return theory.Limits{Risk: nan, PPV: nan, TrainError: nan, NL2: nan}
	}
	return limits
}
