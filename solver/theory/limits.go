package theory

import "math"

// Limits are what a study's metrics of the same names converge to. None is NaN.
// Risk and NL2 are +Inf where Psi1 = Psi2 is finite and Lambda is 0.
type Limits struct {
	// Risk is the mean squared error against the truth, without the noise.
	Risk float64
	// PPV is the mean posterior predictive variance, Baek et al.'s S².
	PPV float64
	// TrainError is the training error with the penalty.
	TrainError float64
	// NL2 is n times the squared standard error of a coefficient: Risk + Noise.
	NL2 float64
}

// Limits evaluates the model. It fails only if [Model.Validate] does.
func (m Model) Limits() (Limits, error) {
	if err := m.Validate(); err != nil {
		return Limits{}, err
	}
	limits, _ := m.evaluate()
	return limits, nil
}

// evaluate gives the limits of a valid model, and PPV − Noise free of cancellation.
func (m Model) evaluate() (limits Limits, excessPPV float64) {
	unlearnable := m.unlearnable()
	learnableRisk, q, m2 := m.learnable(unlearnable + m.Noise)
	risk, excessPPV := learnableRisk+unlearnable, m.Signal*q+unlearnable
	ppv := excessPPV + m.Noise
	return Limits{Risk: risk, PPV: ppv, TrainError: m2 * ppv, NL2: risk + m.Noise}, excessPPV
}

// learnable gives the risk on the linear part of the truth, which the variance
// disturbance hides, with the state's q and m₂.
func (m Model) learnable(disturbance float64) (risk, q, m2 float64) {
	s := m.system()
	penalty := m.Lambda / momentsOf(m.Activation).residual
	if math.IsInf(s.psi, 1) {
		// Both ratios are infinite, so t = 1/λ̄ and only shrinkage is left.
		q = 1
		if s.zeta2 > 0 {
			q = 1 / (1 + s.zeta2/penalty)
		}
		return m.Signal * q * q, q, 1
	}
	x := s.solve(penalty)
	if m.Signal == 0 && disturbance == 0 {
		return 0, x.q, x.m2
	}
	bias, variance, delta := s.riskTerms(x)
	if delta == 0 {
		return math.Inf(1), x.q, x.m2
	}
	return m.Signal*(bias/delta) + disturbance*(variance/delta), x.q, x.m2
}
