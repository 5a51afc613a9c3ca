package tabular

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/tabular/internal/design"
	"github.com/randfeat/randfeat/solver/tabular/internal/engine"
)

// Result is a fitted table.
type Result struct {
	Model *Model
	// Slopes says what the coefficients estimate.
	Slopes SlopeKind
	// Coefficients has an entry for each input that the fit kept, in order. It is
	// empty with NoSlopes.
	Coefficients []Coefficient
	Warnings     []Warning

	// DistinctRows counts identical rows once, and Inputs is d, the columns kept.
	DistinctRows, Inputs int
	// Path is the curve that λ was chosen on, or nil if it was given.
	Path []PathPoint
	// TrainError is yᵀr/n, which includes the penalty, and Variance is the s² that
	// scales the PPV.
	TrainError, Variance float64
	// DOF is the residual degrees of freedom, tr(I − H).
	DOF float64
	// HeldOutRMSE is the error when each row is left out with its duplicates.
	// OLSHeldOutRMSE is the same for least squares, or NaN where that has no fit.
	HeldOutRMSE, OLSHeldOutRMSE float64
	// ErrorEstimate estimates the relative rounding error of the results.
	ErrorEstimate float64

	inference *inference
}

// Fit fits data on the backend b.
func Fit(ctx context.Context, b kernels.Backend, data Data, o Options) (*Result, error) {
	t, err := prepare(ctx, data, o)
	if err != nil {
		return nil, err
	}
	run, err := t.fitTarget(ctx, b, t.slopeTerms())
	if err != nil {
		return nil, err
	}
	model, err := t.model(run)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Model: model, Slopes: t.slopes, DistinctRows: t.groups.Len(), Inputs: len(t.columns),
		Path:       run.path(run.heldOut),
		TrainError: run.penalisedError() / float64(t.rows), Variance: t.variance(run.fitted), DOF: run.DOF,
		HeldOutRMSE: run.rootMeanSquare(), OLSHeldOutRMSE: math.NaN(), ErrorEstimate: run.Error,
		inference: t.infer(run.fitted),
	}
	if run.lambda == 0 && run.engine.Dual() {
		result.TrainError, result.Variance, result.DOF = 0, 0, 0 // the fit interpolates
	}
	if t.hasOLS {
		result.OLSHeldOutRMSE = t.holdOutOLS(run.response).rootMeanSquare()
	}
	result.Coefficients = result.inference.coefficients()
	for j := range result.Coefficients {
		_, result.Coefficients[j].InputSD = design.Moments(mat.Col(nil, t.columns[j].Index, data.X))
	}
	result.Warnings = append(t.designWarnings(), t.fitWarnings(result)...)
	t.options.Progress(1)
	return result, nil
}

// targetFit is the fit of a table's own target.
type targetFit struct {
	fitted
	penalty
	heldOut
	weights *mat.Dense
	engine  *engine.Engine
}

// fitTarget fits as the options say. It prepares slopes if terms is not nil.
func (t *table) fitTarget(ctx context.Context, b kernels.Backend, terms *engine.SlopeTerms) (*targetFit, error) {
	weights, err := t.weights()
	if err != nil {
		return nil, err
	}
	problem := t.problem(weights, *t.options.Activation)
	problem.Slopes, problem.Progress = terms, t.options.Progress
	return t.solve(ctx, b, problem, t.options.Lambda)
}

// solve fits the target with the given penalty, or with the best if that is nil.
func (t *table) solve(ctx context.Context, b kernels.Backend, problem engine.Problem, lambda *float64) (*targetFit, error) {
	e, err := engine.New(ctx, b, problem)
	if err != nil {
		return nil, err
	}
	run := &targetFit{weights: problem.Weights, engine: e}
	run.response = t.merge(t.data.Y)
	if run.penalty, err = t.findPenalty(e, run.response, lambda); err != nil {
		return nil, err
	}
	if run.Smoother, err = t.smoother(e, run.lambda); err != nil {
		return nil, err
	}
	solutions, err := e.Solve([][]float64{run.rest})
	if err != nil {
		return nil, err
	}
	run.Solution = solutions[0]
	run.heldOut = t.holdOut(run.response, run.Residual, run.Slack)
	return run, nil
}

// smoother factors the problem at λ, and refuses a λ that leaves no correct digit.
func (t *table) smoother(e *engine.Engine, lambda float64) (*engine.Smoother, error) {
	s, err := e.Factor(t.kappa(lambda))
	switch {
	case lambda == 0 && e.Dual() && t.groups.Len() < t.rows:
		return nil, fieldError("lambda", "0 cannot interpolate duplicate rows: give a positive value")
	case lambda == 0 && t.groups.Len() == t.options.Features:
		return nil, fieldError("lambda", "0 with as many features as rows gives every prediction a variance of 0: give a positive value, or another width")
	case errors.Is(err, engine.ErrSingular):
		return nil, fieldError("lambda", "%g is too small for these data, as rounding would leave no correct digit: give a larger value", lambda)
	}
	return s, err
}
