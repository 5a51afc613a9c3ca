package solver

import "math"

// Metric is a quantity measured on each cell of each replicate. Its value is its
// column name.
type Metric string

// The metrics.
const (
	// TrainError is the penalised training error, the empirical Bayes variance.
	TrainError Metric = "train_error"
	// Risk is the exact mean squared error of the fit against the truth.
	Risk Metric = "risk"
	// PPV is the exact mean of the posterior predictive variance.
	PPV Metric = "ppv"
	// NL2 is n times the squared standard error of a coefficient.
	NL2 Metric = "nl2"
	// CICoverage is the share of the d intervals that hold their coefficient.
	CICoverage Metric = "ci_coverage"
	// PredCoverage is the chance that the predictive interval holds a new y.
	PredCoverage Metric = "pred_coverage"
	// Pivot is the first coefficient's error over its standard error.
	Pivot Metric = "pivot"
)

var allMetrics = [...]Metric{TrainError, Risk, PPV, NL2, CICoverage, PredCoverage, Pivot}

// Status says whether a result can be used, or else why not.
type Status string

// The statuses.
const (
	OK Status = "ok"
	// Singular means that the Gram matrix was not positive definite in float64.
	Singular Status = "singular"
	// Inaccurate means that the error estimate exceeds [MaxError].
	Inaccurate Status = "inaccurate"
	// Degenerate means that a metric has no meaning here, as PPV at N = n and
	// λ = 0, or came out infinite, NaN or of the wrong sign.
	Degenerate Status = "degenerate"
	// Unconverged means that the series for the features' second moments did not
	// converge, which can happen with a smooth activation at very small d.
	Unconverged Status = "unconverged"
)

// MaxError is the largest error estimate of a result whose status is OK.
const MaxError = 1e-3

// Result is one cell of one replicate. A metric is NaN if it was not asked for,
// or if Status is not OK.
type Result struct {
	Status Status
	// ErrorEstimate estimates the relative rounding error of the metrics. It is
	// NaN where there was no fit.
	ErrorEstimate float64

	TrainError, Risk, PPV, NL2, CICoverage, PredCoverage, Pivot float64
}

// Value is the field that holds m, or NaN for an unknown metric.
func (r Result) Value(m Metric) float64 {
	switch m {
	case TrainError:
		return r.TrainError
	case Risk:
		return r.Risk
	case PPV:
		return r.PPV
	case NL2:
		return r.NL2
	case CICoverage:
		return r.CICoverage
	case PredCoverage:
		return r.PredCoverage
	case Pivot:
		return r.Pivot
	}
	return math.NaN()
}

func blankResult(status Status, errorEstimate float64) Result {
	nan := math.NaN()
	return Result{status, errorEstimate, nan, nan, nan, nan, nan, nan, nan}
}

// require marks r degenerate unless a condition on its metrics holds.
func (r *Result) require(holds bool) {
	if !holds && r.Status == OK {
		r.Status = Degenerate
	}
}

// settle gives r its final status, and blanks the metrics of a failure.
func (r *Result) settle() {
	r.require(!math.IsInf(r.Risk, 0) && !math.IsInf(r.PPV, 0) && !math.IsInf(r.NL2, 0))
	switch {
	case r.Status == Singular:
		r.ErrorEstimate = math.NaN()
	case r.Status != Unconverged && !(r.ErrorEstimate <= MaxError):
		r.Status = Inaccurate
	}
	if r.Status != OK {
		*r = blankResult(r.Status, r.ErrorEstimate)
	}
}
