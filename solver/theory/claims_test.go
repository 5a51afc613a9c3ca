package theory

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/randfeat/randfeat/kernels"
)

func TestRiskAndIntervalsPeakAtInterpolationAndPPVDoesNot(t *testing.T) {
	for _, lambda := range []float64{0, 1e-6, 1e-4} {
		m := Model{Psi2: 3, Lambda: lambda, Signal: 1, Noise: 0.2}
		var risk, nl2, ppv []float64
		for _, m.Psi1 = range []float64{0.5, 1, 2, 2.5, 3, 3.5, 4, 6, 30} {
			p := mustPoint(t, m)
			risk, nl2, ppv = append(risk, p.Risk), append(nl2, p.NL2), append(ppv, p.PPV)
		}
		if floats.MaxIdx(risk) != 4 || floats.MaxIdx(nl2) != 4 {
			t.Errorf("λ %v: no peak at N = n in risk %v or nl2 %v", lambda, risk, nl2)
		}
		for i := 1; i < len(ppv); i++ {
			if ppv[i] > ppv[i-1] {
				t.Errorf("λ %v: ppv rises with width: %v", lambda, ppv)
			}
		}
	}
}

func TestPPVRisesWithThePenalty(t *testing.T) {
	eachRandomModel(400, 2, func(m Model) {
		before := mustPoint(t, m).PPV
		m.Lambda *= 2
		if after := mustPoint(t, m).PPV; after < before {
			t.Errorf("%+v: ppv fell from %v to %v", m, before, after)
		}
	})
}

func TestCriticalSNRDecidesWhetherWideRiskMatchesPPV(t *testing.T) {
	eachRandomModel(200, 1, func(m Model) {
		m.Psi1 = inf
		critical := mustPoint(t, m).CriticalSNR
		if critical == 0 {
			return
		}
		for _, share := range []float64{0.01, 0.5, 0.999, 1.001, 2, 100} {
			m.Signal = share * critical * (m.Nonlinear + m.Noise)
			p := atBestLambda(t, m)
			if share < 1 {
				near(t, "risk", m, p.Risk, p.PPV-m.Noise, 1e-12)
			} else if !(p.Risk < p.PPV-m.Noise && p.Ratio < 1) {
				t.Errorf("%+v: above the critical SNR risk is not below ppv − noise", p)
			}
			if (p.Model.Lambda > 0) != (share < 1) {
				t.Errorf("%+v: wrong best λ at %v of the critical SNR", p, share)
			}
		}
	})
}

func TestRiskMatchesPPVAsTheSampleGrows(t *testing.T) {
	for _, noise := range []float64{0.2, 5} {
		m := Model{Psi1: 3, Signal: 1, Noise: noise}
		for _, m.Psi2 = range []float64{1e4, 1e6, 1e8, inf} {
			// The gap closes as 1/ψ₂, with a constant of about 20 and 300 at these noises.
			near(t, "ratio", m, atBestLambda(t, m).Ratio, 1, 400/m.Psi2+1e-15)
		}
	}
}

func TestAnActivationWithNoLinearPartGivesVOfOne(t *testing.T) {
	eachRandomModel(100, 3, func(m Model) {
		m.Activation = kernels.Abs
		near(t, "R", m, mustPoint(t, m).R, 1, 1e-14)
		m.Psi1 = inf
		near(t, "V", m, mustPoint(t, m).V, 1, 1e-14)
	})
}

// The claim is true from d/n = 0.06 up. Below that another of the six can win, by
// less than one part in 10⁴, where λ = 0.001 is near its own best penalty.
func TestReLUGivesTheShortestWideIntervals(t *testing.T) {
	m := Model{Psi1: inf, Lambda: 0.001, Signal: 2, Noise: 1}
	for _, dOverN := range floats.LogSpan(make([]float64, 121), 1e-3, 1e3) {
		m.Psi2, m.Activation = 1/dOverN, kernels.ReLU
		relu := mustPoint(t, m).V
		for _, m.Activation = range []kernels.Activation{kernels.LeakyReLU, kernels.Swish, kernels.Softplus, kernels.Tanh, kernels.Sigmoid} {
			v := mustPoint(t, m).V
			if dOverN >= 0.06 && v <= relu || v < relu*(1-1e-4) {
				t.Errorf("d/n %v: %v has V %v, and relu %v", dOverN, m.Activation, v, relu)
			}
		}
	}
}
