package tabular

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver"
)

// Method is a way to fit a table and to make intervals for its slopes.
type Method string

// The methods.
const (
	// Default standardises the inputs, leaves the linear part unpenalised, and
	// assumes nothing about the inputs' distribution. It extends the papers, and is
	// supported by simulation only.
	Default Method = "default"
	// KnownCovariance gives Shen and Bellec's intervals, for Gaussian inputs with
	// a known covariance. Inputs are centred and divided by their known standard
	// deviations, and the fit has biases and an intercept. It allows d > n.
	KnownCovariance Method = "covariance"
	// Raw is the papers' model to the letter: no centring, scaling, bias or intercept.
	Raw Method = "raw"
)

// Defaults and limits.
const (
	DefaultFeatures = 2000
	DefaultLevel    = 0.95
	// MaxFeatures bounds the width N.
	MaxFeatures = 100_000
	// MaxWeights bounds N·d.
	MaxWeights = 100_000_000
	// MaxMagnitude bounds every number in a table, so that its square is finite.
	MaxMagnitude = 1e100
)

// Options says how to fit. The zero Options is the default method with seed 0.
type Options struct {
	// Method is Default if empty.
	Method Method
	// Features is the width N. If 0, it is the rows of Weights, or DefaultFeatures.
	Features int
	// Activation is GELU if nil, or ReLU for Raw.
	Activation *kernels.Activation
	// Lambda fixes the penalty: nNλ/d is added to the Gram matrix. If nil, it is
	// chosen by held-out error. Only Raw allows 0.
	Lambda *float64
	// Seed addresses every random draw.
	Seed uint64
	// Level is the intervals' nominal coverage, or DefaultLevel if 0.
	Level float64

	// Weights (N×d) and Bias (N) replace the random draws. They act on the inputs
	// as the method standardises them. Weights has a column for every input, or
	// for every input that the fit keeps.
	Weights mat.Matrix
	Bias    []float64
	// Covariance is the inputs' covariance (d×d, in their own units), for
	// KnownCovariance and Raw. If nil, it is the identity.
	Covariance mat.Matrix

	// Progress, if set, is told the share of the work done, from 0 to 1.
	Progress func(done float64)
}

// Validate returns a [*solver.FieldError] for the first option that no table
// could be fitted with.
func (o Options) Validate() error {
	_, err := o.resolve()
	return err
}

// resolve validates o and fills in its defaults.
func (o Options) resolve() (Options, error) {
	if o.Method == "" {
		o.Method = Default
	}
	if o.Level == 0 {
		o.Level = DefaultLevel
	}
	if o.Activation == nil && o.Method == Raw {
		o.Activation = new(kernels.ReLU)
	} else if o.Activation == nil {
		o.Activation = new(kernels.GELU)
	}
	if o.Progress == nil {
		o.Progress = func(float64) {}
	}
	if o.Features == 0 {
		o.Features = o.impliedFeatures()
	}

	switch {
	case o.Method != Default && o.Method != KnownCovariance && o.Method != Raw:
		return o, fieldError("method", "unknown method %q", o.Method)
	case !o.Activation.Valid():
		return o, fieldError("activation", "unknown activation %v", *o.Activation)
	case o.Features < 1 || o.Features > MaxFeatures:
		return o, fieldError("features", "must be from 1 to %d, not %d", MaxFeatures, o.Features)
	case o.Lambda != nil && !(*o.Lambda >= 0 && *o.Lambda <= solver.MaxMagnitude):
		return o, fieldError("lambda", "must be a number from 0 to %g, not %v", solver.MaxMagnitude, *o.Lambda)
	case o.Lambda != nil && *o.Lambda == 0 && o.Method != Raw:
		return o, fieldError("lambda", "only the raw method allows 0")
	case o.Covariance != nil && o.Method == Default:
		return o, fieldError("covariance", "the default method takes no covariance")
	}
	if err := checkLevel(o.Level); err != nil {
		return o, err
	}
	return o, o.checkDraws()
}

func (o Options) impliedFeatures() int {
	switch {
	case o.Weights != nil:
		rows, _ := o.Weights.Dims()
		return rows
	case o.Bias != nil:
		return len(o.Bias)
	}
	return DefaultFeatures
}

func (o Options) checkDraws() error {
	if o.Weights != nil {
		if rows, _ := o.Weights.Dims(); rows != o.Features {
			return fieldError("weights", "has %d rows, but there are %d features", rows, o.Features)
		}
		if err := checkMatrix(o.Weights); err != nil {
			return fieldError("weights", "%v", err)
		}
	}
	switch {
	case o.Bias == nil:
		return nil
	case o.Method == Raw:
		return fieldError("bias", "the raw method has no bias")
	case len(o.Bias) != o.Features:
		return fieldError("bias", "has %d values, but there are %d features", len(o.Bias), o.Features)
	}
	if err := checkVector(o.Bias); err != nil {
		return fieldError("bias", "%v", err)
	}
	return nil
}

func checkLevel(level float64) error {
	if !(level > 0 && level < 1) {
		return fieldError("level", "must lie strictly between 0 and 1, not %v", level)
	}
	return nil
}

func fieldError(field, format string, args ...any) error {
	return &solver.FieldError{Field: field, Reason: fmt.Sprintf(format, args...)}
}

func inRange(v float64) bool { return math.Abs(v) <= MaxMagnitude }

func findOutOfRange(m mat.Matrix) (row, col int, found bool) {
	rows, cols := m.Dims()
	for i := range rows {
		for j := range cols {
			if !inRange(m.At(i, j)) {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

func checkMatrix(m mat.Matrix) error {
	if i, j, found := findOutOfRange(m); found {
		return fmt.Errorf("row %d, column %d is %v, not a number within ±%g", i+1, j+1, m.At(i, j), MaxMagnitude)
	}
	return nil
}

func checkVector(values []float64) error {
	for i, v := range values {
		if !inRange(v) {
			return fmt.Errorf("value %d is %v, not a number within ±%g", i+1, v, MaxMagnitude)
		}
	}
	return nil
}
