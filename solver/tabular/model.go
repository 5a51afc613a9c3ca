package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/tabular/internal/engine"
)

// Model predicts new rows. It comes from [Fit] or [ReadModel], works on any
// backend, and is safe for concurrent use with different backends.
type Model struct {
	header    header
	posterior engine.Posterior
	// scores are the held-out |e|/√(1 + q), in increasing order.
	scores []float64
}

// Description says how a model was fitted, and what it takes as input.
type Description struct {
	Method     Method             `json:"method"`
	Activation kernels.Activation `json:"activation"`
	Features   int                `json:"features"`
	Lambda     float64            `json:"lambda"`
	Seed       uint64             `json:"seed"`
	Level      float64            `json:"level"`
	Rows       int                `json:"rows"`
	// Target, Names and Encoding are those of the [Data].
	Target   string   `json:"target"`
	Names    []string `json:"names"`
	Encoding []Input  `json:"encoding,omitempty"`
}

// Describe returns a copy of the model's description.
func (m *Model) Describe() Description { return m.header.clone() }

func (d Description) clone() Description {
	d.Names, d.Encoding = slices.Clone(d.Names), slices.Clone(d.Encoding)
	for i := range d.Encoding {
		d.Encoding[i].Levels = slices.Clone(d.Encoding[i].Levels)
	}
	return d
}

func (t *table) model(run *targetFit) (*Model, error) {
	posterior, err := run.engine.Posterior()
	if err != nil {
		return nil, err
	}
	d, fixed := len(t.columns), max(t.fixed, 1)
	posterior.Alpha = run.Alpha
	posterior.Linear, posterior.Coordinates = make([]float64, fixed), mat.NewDense(d+1, fixed, nil)
	copy(posterior.Linear, run.linear)
	for k := range t.fixed {
		// The basis puts the intercept first, and the engine puts it last.
		posterior.Coordinates.SetRow((k+d)%(d+1), t.basis.Inverse.RawRowView(k)[:fixed])
	}
	o, scores := t.options, run.scores()
	description := Description{
		Method: o.Method, Activation: *o.Activation, Features: o.Features, Lambda: run.lambda, Seed: o.Seed,
		Level: o.Level, Rows: t.rows, Target: t.data.Target, Names: t.data.Names, Encoding: t.data.Encoding,
	}
	h := header{
		Description: description.clone(), Columns: t.columns, dropped: t.dropped,
		Offset: run.offset, Variance: t.variance(run.fitted), Ridge: run.Ridge,
		Dual: posterior.Dual, Fixed: fixed, Order: posterior.Factor.RawMatrix().Cols, Scores: len(scores),
	}
	if len(scores) > 0 {
		h.MaxLeverage = floats.Max(run.leverages)
	}
	return &Model{h, posterior, scores}, nil
}

// IntervalKind is a way to make a predictive interval.
type IntervalKind string

// The kinds of predictive interval.
const (
	// Calibrated takes its width from a quantile of the held-out errors.
	Calibrated IntervalKind = "calibrated"
	// Bayesian is the mean ± z·√PPV.
	Bayesian IntervalKind = "bayesian"
)

// PredictOptions says how to predict. The zero value gives calibrated intervals at
// the level that the model was fitted with.
type PredictOptions struct {
	Interval IntervalKind
	Level    float64
	// RowNumbers, if set, numbers each row in messages, in place of 1, 2, ….
	RowNumbers []int
	// Progress, if set, is told the share of the work done, from 0 to 1.
	Progress func(done float64)
}

func (o PredictOptions) rowNumber(i int) int {
	if o.RowNumbers == nil {
		return i + 1
	}
	return o.RowNumbers[i]
}

// Prediction is the forecast for one row.
type Prediction struct {
	Mean float64
	// PPV is the posterior predictive variance, noise included.
	PPV          float64
	Lower, Upper float64
	// Extrapolates means that no evidence stands behind the row's interval: it has
	// more leverage than any held-out training row had, or a column that the fit
	// dropped is not what it always was in training.
	Extrapolates bool
}

// Predict forecasts each row of x, whose columns are those of the data fitted.
// On the CPU, a row's result does not depend on the other rows, to the last bit.
func (m *Model) Predict(ctx context.Context, b kernels.Backend, x mat.Matrix, o PredictOptions) ([]Prediction, []Warning, error) {
	h := m.header
	if err := h.checkRows(x, o); err != nil {
		return nil, nil, err
	}
	multiplier, warnings, err := m.multiplier(cmp.Or(o.Interval, Calibrated), cmp.Or(o.Level, h.Level))
	if err != nil {
		return nil, nil, err
	}

	rows, _ := x.Dims()
	predictions := make([]Prediction, rows)
	read := func(i int, z []float64) { standardise(z, x, i, h.Columns) }
	write := func(i int, mean, leverage float64) {
		mean += h.Offset
		half := multiplier * math.Sqrt(1+leverage)
		predictions[i] = Prediction{mean, h.Variance * (1 + leverage), mean - half, mean + half, leverage > h.MaxLeverage}
		if o.Progress != nil {
			o.Progress(float64(i+1) / float64(rows))
		}
	}
	if err := m.posterior.Predict(ctx, b, rows, read, write); err != nil {
		return nil, nil, err
	}
	for i, p := range predictions {
		if sum := p.Mean + p.PPV; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, nil, fmt.Errorf("row %d lies so far from the data that its prediction overflows", o.rowNumber(i))
		}
	}
	warnings = append(warnings, extrapolationWarning(predictions, o)...)
	return predictions, append(warnings, h.markDepartures(predictions, x, o)...), nil
}

func (h header) checkRows(x mat.Matrix, o PredictOptions) error {
	if x == nil {
		return errors.New("there are no inputs")
	}
	switch rows, cols := x.Dims(); {
	case cols != len(h.Names):
		return fmt.Errorf("the model takes %d columns, not %d", len(h.Names), cols)
	case o.RowNumbers != nil && len(o.RowNumbers) != rows:
		return fmt.Errorf("there are %d row numbers for %d rows", len(o.RowNumbers), rows)
	}
	return checkColumns(x, h.Names)
}

// multiplier is an interval's half-width over √(1 + uᵀVu).
func (m *Model) multiplier(kind IntervalKind, level float64) (float64, []Warning, error) {
	if err := checkLevel(level); err != nil {
		return 0, nil, err
	}
	switch kind {
	case Bayesian:
		return critical(distuv.UnitNormal, level) * math.Sqrt(m.header.Variance), nil, nil
	case Calibrated:
		q, warnings := m.quantile(level)
		return q, warnings, nil
	}
	return 0, nil, fieldError("interval", "unknown interval %q: choose %s or %s", kind, Calibrated, Bayesian)
}

// quantile is Q, the ⌈level·(n + 1)⌉-th smallest score. If there are too few, it is
// the larger of the top score and Student's multiple of s.
func (m *Model) quantile(level float64) (float64, []Warning) {
	count := len(m.scores)
	if rank := int(math.Ceil(level * float64(count+1))); rank <= count {
		return m.scores[rank-1], nil
	}
	q := critical(student(float64(max(1, count-1))), level) * math.Sqrt(m.header.Variance)
	if count > 0 {
		q = max(q, m.scores[count-1])
	}
	return q, []Warning{fewRowsWarning(count, level)}
}
