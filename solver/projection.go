package solver

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
)

// projection is the distribution of s = u·x for a unit vector u, as a quadrature
// rule, with its orthonormal polynomials.
type projection struct {
	design         Design
	d              int
	nodes, weights []float64
}

// reach is how far the rules go. An orthonormal polynomial times the density is
// below exp(−s²/4), which is 5e-19 here.
const reach = 13

// splitProjection is a Gauss–Legendre rule on each side of 0, so it suits a kink
// there. On the sphere it integrates over the angle, in which the density is smooth.
func splitProjection(design Design, d int) projection {
	const half = 192
	p := projection{design: design, d: d, nodes: make([]float64, 2*half), weights: make([]float64, 2*half)}
	radius, end := math.Sqrt(float64(d)), float64(reach)
	if design == Sphere {
		end = math.Asin(min(1, reach/radius))
	}
	quad.Legendre{}.FixedLocations(p.nodes[:half], p.weights[:half], 0, end)
	for i, t := range p.nodes[:half] {
		s, logDensity := t, -t*t/2
		if design == Sphere {
			sin := math.Sin(t)
			s, logDensity = radius*sin, float64(d-2)/2*math.Log1p(-sin*sin)
		}
		p.weights[i] *= math.Exp(logDensity)
		p.nodes[i], p.nodes[half+i], p.weights[half+i] = s, -s, p.weights[i]
	}
	return p.normalised()
}

// evenProjection is the trapezoid rule for the standard normal. It integrates σ(ts)
// against polynomials below the given degree, for a smooth σ and t up to scale,
// with far fewer nodes than a Gauss rule needs.
//
// The rule's error is the integrand's Fourier transform at 2π/step. A Hermite
// function's ends near √degree + 10. That of σ(ts) decays as exp(−πω/2t), because
// no activation has a pole nearer to the real line than tanh's at iπ/2.
func evenProjection(degree int, scale float64) projection {
	step := 2 * math.Pi / (math.Sqrt(float64(degree)) + 10 + 26*scale)
	p := projection{design: Gaussian}
	for i, last := -int(reach/step), int(reach/step); i <= last; i++ {
		s := float64(i) * step
		p.nodes, p.weights = append(p.nodes, s), append(p.weights, math.Exp(-s*s/2))
	}
	return p.normalised()
}

func (p projection) normalised() projection {
	var total float64
	for _, w := range p.weights {
		total += w
	}
	for i := range p.weights {
		p.weights[i] /= total
	}
	return p
}

// link is the b of the recurrence s·qₘ = bₘ₊₁qₘ₊₁ + bₘqₘ₋₁, for m ≥ 1.
func (p projection) link(m int) float64 {
	d, k := float64(p.d), float64(m)
	if p.design == Gaussian || m == 1 {
		return math.Sqrt(k)
	}
	return math.Sqrt(d * k * (k + d - 3) / ((2*k + d - 2) * (2*k + d - 4)))
}

// weightedPolynomials gives, for each degree m below count, the row whose inner
// product with g at the nodes is E g(s)qₘ(s).
func (p projection) weightedPolynomials(count int) [][]float64 {
	rows := [][]float64{p.weights}
	for m := 1; m < count; m++ {
		row, link := make([]float64, len(p.nodes)), p.link(m)
		for i, s := range p.nodes {
			row[i] = s * rows[m-1][i] / link
		}
		if m > 1 {
			back := p.link(m-1) / link
			for i := range row {
				row[i] -= back * rows[m-2][i]
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// at evaluates g at the nodes.
func (p projection) at(g func(s float64) float64) []float64 {
	values := make([]float64, len(p.nodes))
	for i, s := range p.nodes {
		values[i] = g(s)
	}
	return values
}
