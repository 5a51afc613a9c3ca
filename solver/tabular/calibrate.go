package tabular

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/tabular/internal/engine"
)

// Defaults and limits of a calibration.
const (
	DefaultReplicates = 400
	MaxReplicates     = 1_000_000
	// Tolerance is how far under the level a coverage may be.
	Tolerance = 0.02
)

const (
	minCalibrationRows = 20
	// A batch of planted targets, refitted together, has at most so many targets and values.
	batchTargets = 2048
	batchValues  = 1 << 24
)

// CalibrationOptions says what to check. Options is the fit under test.
type CalibrationOptions struct {
	Options
	// Replicates is the number of targets drawn from each truth, or DefaultReplicates if 0.
	Replicates int
	// Groups, if set, labels each row. Rows with one label stay in one fold, as
	// duplicates otherwise do.
	Groups []string
}

// Coverage is how often an interval held its target.
type Coverage struct {
	Covered, Trials int
	// Rate is Covered/Trials, and Lower and Upper are its 95% Wilson interval.
	Rate, Lower, Upper float64
	// Pass is false if Upper is more than Tolerance under the level.
	Pass bool
}

func newCoverage(covered, trials int, level float64) Coverage {
	n, z := float64(trials), distuv.UnitNormal.Quantile(0.975)
	rate := float64(covered) / n
	centre := (rate + z*z/(2*n)) / (1 + z*z/n)
	half := z * math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n)) / (1 + z*z/n)
	upper := min(1, centre+half)
	return Coverage{covered, trials, rate, max(0, centre-half), upper, upper >= level-Tolerance}
}

// SlopeCheck is one coefficient's coverage under one truth.
type SlopeCheck struct {
	Truth Truth
	Name  string
	Coverage
	// LengthRatio is the interval's mean length over that of OLS's, or NaN without OLS.
	LengthRatio float64
}

// Calibration is the coverage measured on one table. A pass speaks for the planted
// truths only.
type Calibration struct {
	// Kind says which slopes were checked. Slopes is ordered by truth and then by
	// column, and is empty with NoSlopes.
	Kind   SlopeKind
	Slopes []SlopeCheck
	// Calibrated and Bayesian are the predictive intervals' coverage of the real
	// target, and RMSE the mean's error, when each of Folds folds is held out.
	Calibrated, Bayesian Coverage
	RMSE                 float64
	Folds                int
	// Warnings are those of [Fit] that depend on the inputs alone.
	Warnings []Warning
}

// SlopesPass reports whether no slope failed.
func (c *Calibration) SlopesPass() bool {
	return !slices.ContainsFunc(c.Slopes, func(s SlopeCheck) bool { return !s.Pass })
}

// Calibrate holds data's inputs fixed, plants each [Truth], refits (choosing λ again,
// unless it is fixed) and counts how often each slope's interval holds the true
// average slope. It checks predictive intervals by ten-fold refitting on the real target.
func Calibrate(ctx context.Context, b kernels.Backend, data Data, o CalibrationOptions) (*Calibration, error) {
	replicates := cmp.Or(o.Replicates, DefaultReplicates)
	if replicates < 1 || replicates > MaxReplicates {
		return nil, fieldError("replicates", "must be from 1 to %d, not %d", MaxReplicates, replicates)
	}
	t, err := prepare(ctx, data, o.Options)
	if err != nil {
		return nil, err
	}
	if t.rows < minCalibrationRows {
		return nil, fmt.Errorf("a calibration needs at least %d rows, and there are %d", minCalibrationRows, t.rows)
	}
	folds, err := t.folds(o.Groups)
	if err != nil {
		return nil, err
	}
	c := &Calibration{Kind: t.slopes, Folds: len(folds), Warnings: t.designWarnings()}
	const foldShare = 0.4 // of the time, roughly
	progress := t.options.Progress
	if err := t.checkPredictions(ctx, b, folds, c, func(done float64) { progress(foldShare * done) }); err != nil {
		return nil, err
	}
	if t.slopes != NoSlopes {
		c.Slopes, err = t.checkSlopes(ctx, b, replicates, func(done float64) { progress(foldShare + (1-foldShare)*done) })
		if err != nil {
			return nil, err
		}
	}
	progress(1)
	return c, nil
}

// tally sums one coefficient's outcomes under one truth.
type tally struct {
	covered           int
	length, olsLength float64
}

func (t *table) checkSlopes(ctx context.Context, b kernels.Backend, replicates int, progress func(float64)) ([]SlopeCheck, error) {
	planter, err := t.planter(ctx, b)
	if err != nil {
		return nil, err
	}
	total, d := len(truths)*replicates, len(t.columns)
	batch := max(1, min(total, batchTargets, batchValues/t.groups.Len()))
	refit, err := t.refitter(ctx, b, batch)
	if err != nil {
		return nil, err
	}
	tallies, done := make([]tally, len(truths)*d), 0
	for from := 0; from < total; from += batch {
		responses := make([]response, min(batch, total-from))
		slopes := make([][]float64, len(responses))
		for k := range responses {
			var y []float64
			y, slopes[k] = planter.draw(truths[(from+k)/replicates], (from+k)%replicates)
			responses[k] = t.merge(y)
		}
		err := refit(responses, func(k int, f fitted) {
			truth := (from + k) / replicates
			for j, c := range t.infer(f).coefficients() {
				tallies[truth*d+j].add(c, slopes[k][j]/t.columns[j].Scale)
			}
			done++
			progress(float64(done) / float64(total))
		})
		if err != nil {
			return nil, err
		}
	}
	checks := make([]SlopeCheck, len(tallies))
	for i, sum := range tallies {
		coverage := newCoverage(sum.covered, replicates, t.options.Level)
		checks[i] = SlopeCheck{truths[i/d], t.data.Names[t.columns[i%d].Index], coverage, sum.length / sum.olsLength}
	}
	return checks, nil
}

func (s *tally) add(c Coefficient, truth float64) {
	if c.Lower <= truth && truth <= c.Upper {
		s.covered++
	}
	s.length += c.Upper - c.Lower
	s.olsLength += c.OLS.Upper - c.OLS.Lower
}

// refitFunc fits a batch of responses, and visits each with its index, in any order.
type refitFunc func(responses []response, visit func(int, fitted)) error

// refitter shares the features and their Gram matrix among all responses, the
// search among those of a batch, and the factorisation among those that choose one λ.
func (t *table) refitter(ctx context.Context, b kernels.Backend, batch int) (refitFunc, error) {
	if t.slopes == OLSSlopes {
		return func(responses []response, visit func(int, fitted)) error {
			for k, r := range responses {
				visit(k, fitted{response: r})
			}
			return ctx.Err()
		}, nil
	}
	weights, err := t.weights()
	if err != nil {
		return nil, err
	}
	problem := t.problem(weights, *t.options.Activation)
	problem.Slopes, problem.Responses = t.slopeTerms(), batch
	e, err := engine.New(ctx, b, problem)
	return func(responses []response, visit func(int, fitted)) error {
		lambdas, err := t.penalties(e, responses)
		if err != nil {
			return err
		}
		for _, lambda := range slices.Compact(slices.Sorted(slices.Values(lambdas))) {
			if err := t.refitAt(e, lambda, lambdas, responses, visit); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// penalties gives each response's λ.
func (t *table) penalties(e *engine.Engine, responses []response) ([]float64, error) {
	if t.options.Lambda != nil {
		return slices.Repeat([]float64{*t.options.Lambda}, len(responses)), nil
	}
	trials, err := t.scan(e, responses)
	if err != nil {
		return nil, err
	}
	lambdas := make([]float64, len(responses))
	for k := range responses {
		best, err := choose(trials, k)
		if err != nil {
			return nil, err
		}
		lambdas[k] = lambdaGrid[best]
	}
	return lambdas, nil
}

// refitAt fits those responses whose penalty is lambda.
func (t *table) refitAt(e *engine.Engine, lambda float64, lambdas []float64, responses []response, visit func(int, fitted)) error {
	var members []int
	var targets [][]float64
	for k, r := range responses {
		if lambdas[k] == lambda {
			members, targets = append(members, k), append(targets, r.rest)
		}
	}
	smoother, err := t.smoother(e, lambda)
	if err != nil {
		return err
	}
	solutions, err := e.Solve(targets)
	if err != nil {
		return err
	}
	for i, k := range members {
		visit(k, fitted{responses[k], solutions[i], smoother})
	}
	return nil
}
