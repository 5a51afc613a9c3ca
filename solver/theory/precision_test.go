package theory

import (
	"math"
	"math/big"
	"testing"

	"github.com/randfeat/randfeat/kernels"
)

// The smooth activations' moments were integrated to 40 digits with mpmath.
func TestMoments(t *testing.T) {
	const meanAbs, varianceAbs = math.Sqrt2 / math.SqrtPi, 1 - 2/math.Pi
	want := map[kernels.Activation]struct{ mean, slope, residual float64 }{
		kernels.ReLU:      {meanAbs / 2, 0.5, varianceAbs / 4},
		kernels.LeakyReLU: {0.475 * meanAbs, 0.525, 0.475 * 0.475 * varianceAbs},
		kernels.Abs:       {meanAbs, 0, varianceAbs},
		kernels.Swish:     {0.206620964141907037, 0.5, 0.0630832969944209225},
		kernels.Softplus:  {0.806059183347439785, 0.5, 0.0215145018005587318},
		kernels.Tanh:      {0, 0.605705509602158826, 0.0274153260354302572},
		kernels.Sigmoid:   {0.5, 0.206620964141907037, 0.000686813035161729042},
		kernels.GELU:      {0.282094791773878143, 0.5, 0.095644011024351007},
	}
	for _, a := range kernels.Activations() {
		m, got, want := Model{Activation: a}, momentsOf(a), want[a]
		near(t, "μ₀", m, got.mean, want.mean, 1e-14)
		near(t, "μ*²", m, got.residual, want.residual, 1e-14)
		near(t, "ζ²", m, got.zeta2, want.slope*want.slope/want.residual, 1e-14)
	}
}

// wide is a number with enough bits to absorb the cancellation in the published formulas.
type wide struct{ *big.Float }

const wideBits = 400

func widen(x float64) wide       { return wide{big.NewFloat(x).SetPrec(wideBits)} }
func (a wide) add(b wide) wide   { return wide{new(big.Float).Add(a.Float, b.Float)} }
func (a wide) sub(b wide) wide   { return wide{new(big.Float).Sub(a.Float, b.Float)} }
func (a wide) mul(b wide) wide   { return wide{new(big.Float).Mul(a.Float, b.Float)} }
func (a wide) div(b wide) wide   { return wide{new(big.Float).Quo(a.Float, b.Float)} }
func (a wide) by(x float64) wide { return a.mul(widen(x)) }

func (a wide) narrow() float64 {
	x, _ := a.Float64()
	return x
}

// polynomial evaluates coefficients, highest power first, at x.
func polynomial(x wide, coefficients ...wide) wide {
	sum := widen(0)
	for _, c := range coefficients {
		sum = sum.mul(x).add(c)
	}
	return sum
}

// published evaluates a model of finite ratios from the quartic in χ and Mei and
// Montanari's polynomials ℰ₀, ℰ₁ and ℰ₂, sharing only the moments with the package.
func published(m Model) (risk, ppv, trainError wide) {
	mu, one, zero := momentsOf(m.Activation), widen(1), widen(0)
	p1, p2, z := widen(m.Psi1), widen(m.Psi2), widen(mu.zeta2)
	both, sum, z2, z3 := p1.mul(p2), p1.add(p2), z.mul(z), z.mul(z).mul(z)

	gamma := func(t wide) wide { return t.add(z.mul(t).div(one.add(z.mul(t)))) }
	ridge, psi := both.by(m.Lambda).div(widen(mu.residual)), widen(min(m.Psi1, m.Psi2))
	t, step := zero, psi
	for range wideBits / 2 {
		step = step.by(0.5)
		next := t.add(step)
		if g := gamma(next); g.Cmp(psi.Float) < 0 && p1.sub(g).mul(p2.sub(g)).Cmp(ridge.mul(next).Float) > 0 {
			t = next
		}
	}

	chi := t.by(-1)
	e0 := polynomial(chi, z3.by(-1), z2.by(3),
		both.sub(sum).add(one).mul(z3).sub(z2.by(2)).sub(z.by(3)),
		sum.sub(both.by(3)).add(one).mul(z2).add(z.by(2)).add(one),
		both.mul(z).by(3), both.by(-1))
	e1 := polynomial(chi, p2.mul(z2), p2.mul(z).by(-1), both.mul(z), both.by(-1))
	e2 := polynomial(chi, z3, z2.by(-3),
		p1.sub(one).mul(z3).add(z2.by(2)).add(z.by(3)),
		p1.add(one).mul(z2).add(z.by(2)).add(one).by(-1), zero, zero)

	disturbance := widen(m.Nonlinear).add(widen(m.Noise))
	risk = e1.by(m.Signal).add(e2.mul(disturbance)).div(e0).add(widen(m.Nonlinear))
	ppv = widen(m.Signal).div(one.sub(chi.mul(z))).add(disturbance)
	return risk, ppv, ppv.mul(p2.sub(gamma(t))).div(p2)
}

// eachExtreme visits the corners and the interpolation point of the supported
// range, with the least, a middling and the greatest ζ².
func eachExtreme(visit func(Model)) {
	ratios := []float64{1e-3, 1, 1 + 1e-9, 3, 1e8}
	for _, a := range []kernels.Activation{kernels.Abs, kernels.ReLU, kernels.Sigmoid} {
		for _, psi1 := range ratios {
			for _, psi2 := range ratios {
				visit(Model{Activation: a, Psi1: psi1, Psi2: psi2, Signal: 1})
				visit(Model{Activation: a, Psi1: psi1, Psi2: psi2, Signal: 0.01, Nonlinear: 1, Noise: 3})
			}
		}
	}
}

func TestLimitsKeepTheirDigitsAtTheExtremes(t *testing.T) {
	eachExtreme(func(m Model) {
		for _, m.Lambda = range []float64{0, 1e-20, 1e-8, 0.01, 1e8} {
			got := mustPoint(t, m)
			risk, ppv, trainError := published(m)
			want := []float64{risk.narrow(), ppv.narrow(), trainError.narrow(), risk.narrow() + m.Noise}
			if m.Lambda == 0 && m.Psi1 >= m.Psi2 {
				want[2] = 0 // bisection stops just short of an exact zero or pole
			}
			if m.Lambda == 0 && m.Psi1 == m.Psi2 {
				want[0], want[3] = inf, inf
			}
			checkLimits(t, m, want, 1e-14)
			near(t, "ratio", m, got.Ratio, want[0]/ppv.sub(widen(m.Noise)).narrow(), 1e-14)
		}
	})
}

// A step of one part in ten million either way must raise the risk. In float64
// the three risks would be equal.
func TestBestLambdaKeepsItsDigitsAtTheExtremes(t *testing.T) {
	eachExtreme(func(m Model) {
		best := atBestLambda(t, m).Model
		if m.Activation == kernels.Abs {
			near(t, "best λ", m, best.Lambda, inf, 0)
			return
		}
		neighbours := []float64{best.Lambda * (1 - 1e-7), best.Lambda * (1 + 1e-7)}
		if best.Lambda == 0 {
			neighbours = []float64{1e-25}
		}
		least, _, _ := published(best)
		for _, m.Lambda = range neighbours {
			if risk, _, _ := published(m); risk.Cmp(least.Float) <= 0 {
				t.Errorf("%+v has less risk than at the best λ, %.17g", m, best.Lambda)
			}
		}
	})
}
