package solver

import (
	"math"

	"github.com/randfeat/randfeat/solver/internal/ridge"
)

// cacheTolerance is the most relative error that cached dual moments may add. A
// result that they could harm more is computed again without them.
const cacheTolerance = 1e-9

// outcome is the part of a reading that belongs to one cell.
type outcome struct {
	reading
	*block
	kappa float64
	// index is the cell's row among the block's solutions.
	index int
	// The rows of the record's stage, fits and solution.
	ofStage, ofFit, ofSolution []float64
}

// conclude turns one replicate's reading of a block into its cells' results.
func (j *job) conclude(b *block, slot int, r reading) {
	o := outcome{reading: r, block: b, ofStage: r.row(r.stage, 0)}
	converged := !b.wants.integrals() || j.family.expansion.converged(o.ofStage[stageLargestRho], o.ofStage[stageLargestNorm])
	for i, f := range b.fits {
		o.kappa, o.ofFit = f.kappa, r.row(r.fits, i)
		for _, c := range f.cells {
			at := j.resultIndex(slot, c)
			result := &j.results[at]
			if j.careful {
				if !j.doubted[at] {
					continue
				}
				*result = blankResult(OK, 0)
			}
			o.index = i*b.noises.len() + c.noise - b.noises.lo
			o.ofSolution = r.row(r.solution, o.index)
			doubted := j.measure(result, o, j.family.noises[c.noise])
			switch {
			case !converged && result.Status != Singular:
				result.Status = Unconverged
			case doubted:
				j.doubted[at] = true
			}
		}
	}
}

// measure fills in the metrics that o's block wants, and reports whether they should
// be computed again by the careful route.
func (j *job) measure(result *Result, o outcome, noise float64) (doubted bool) {
	spectrum := ridge.Spectrum{Order: o.order, Trace: o.ofStage[stageGramTrace], SumSquares: o.ofStage[stageGramSquares]}
	solveError := spectrum.SolveError(o.kappa, o.ofFit[fitInverseSquares])
	if result.Status == Singular || o.ofFit[fitFailed] != 0 || !finite(solveError) {
		result.Status = Singular
		return false
	}

	scale, estimate := j.measureFit(result, o, solveError)
	var cacheError float64
	if o.wants.risk {
		power := j.truthPower(o.ofStage)
		result.Risk = power - 2*o.ofSolution[solutionCross] + o.ofSolution[solutionMoment] + square(o.ofSolution[solutionCentre])
		result.require(result.Risk > 0)
		estimate += ridge.Epsilon * (power + o.ofSolution[solutionAlpha]*o.ofStage[stageMomentTrace]) / math.Abs(result.Risk)
		cacheError += o.ofSolution[solutionResidual] / math.Abs(result.Risk)
	}
	if o.wants.ppv {
		spread := o.spread(o.ofStage[stageMomentTrace], o.ofFit[fitMomentTrace]+o.ofFit[fitCentreForm])
		result.PPV = scale * spread
		result.require(result.PPV > 0)
		if o.dual {
			estimate += ridge.Epsilon * (o.kappa + o.ofStage[stageMomentTrace]) / math.Abs(spread)
		}
		cacheError += math.Sqrt(o.ofFit[fitInverseSquares]) / math.Abs(spread)
	}
	if o.wants.predictive {
		result.PredCoverage = o.predictiveCoverage(scale, noise, j.plan.quantile)
		result.require(finite(result.PredCoverage))
	}
	if o.dual && o.cached {
		cacheError *= ridge.Epsilon * math.Sqrt(o.ofStage[stageMomentSquares])
		estimate += cacheError
		doubted = !(cacheError <= cacheTolerance) && solveError <= MaxError
	}
	result.ErrorEstimate = max(result.ErrorEstimate, estimate)
	return doubted
}

// measureFit fills in the metrics that need no new x. It returns the factor that turns
// a spread into a predictive variance, and the error estimate so far.
func (j *job) measureFit(result *Result, o outcome, solveError float64) (scale, estimate float64) {
	n, residual := float64(j.family.samples), o.ofSolution[solutionResidual]
	freedom, estimate := o.ofFit[fitInverseTrace], solveError
	switch {
	case o.dual:
		scale = o.ofSolution[solutionTarget] / n
		result.TrainError = o.kappa * scale
	case o.width == j.family.samples:
		return result.TrainError, estimate // from the dual form, which is exact as κ → 0
	default:
		scale = (residual + o.kappa*o.ofSolution[solutionAlpha]) / n
		result.TrainError = scale
		freedom = n - float64(o.width) + o.kappa*freedom
		estimate += residualError(solveError, o.ofSolution[solutionTarget], residual)
	}
	result.require(scale > 0 && finite(scale) && residual > 0 && finite(residual))
	if o.wants.nl2 {
		result.NL2 = n * (residual / freedom) / freedom
	}
	if o.wants.intervals {
		result.CICoverage, result.Pivot = intervalCoverage(
			o.row(o.estimates, o.index), o.row(o.beta, 0), freedom, math.Sqrt(residual), j.plan.quantile)
		result.require(finite(result.Pivot))
	}
	return scale, estimate
}

// spread is the predictive variance over its scale, given ‖a‖² and the quadratic form
// of the inverse Gram matrix, either at one x or as means over x.
func (o outcome) spread(norm, form float64) float64 {
	if o.dual {
		return o.kappa + norm - form
	}
	return 1 + form
}

// truthPower is E f(x)².
func (j *job) truthPower(ofStage []float64) float64 {
	e, d := &j.plan.experiment, float64(j.family.d)
	quadratic := ofStage[stageQuadraticSquares]
	if e.Design == Sphere {
		quadratic = d / (d + 2) * (quadratic - 2*square(ofStage[stageQuadraticTrace])/d)
	}
	return square(e.Intercept) + e.Signal + quadratic
}

func square(x float64) float64 { return x * x }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
