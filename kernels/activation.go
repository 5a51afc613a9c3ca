package kernels

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Activation is the nonlinearity σ of a random feature σ(w·x).
type Activation uint8

// The activations. At the kink, the slope of ReLU and Abs is 0 and that of
// LeakyReLU is [LeakySlope].
const (
	ReLU Activation = iota
	LeakyReLU
	Abs
	Swish
	Softplus
	Tanh
	Sigmoid
	GELU
)

// LeakySlope is the slope of LeakyReLU below zero.
const LeakySlope = 0.05

var activationNames = [...]string{"relu", "leaky-relu", "abs", "swish", "softplus", "tanh", "sigmoid", "gelu"}

// Activations lists every activation.
func Activations() []Activation {
	return []Activation{ReLU, LeakyReLU, Abs, Swish, Softplus, Tanh, Sigmoid, GELU}
}

// ParseActivation is the inverse of [Activation.String], in any letter case.
func ParseActivation(name string) (Activation, error) {
	i := slices.Index(activationNames[:], strings.ToLower(name))
	if i < 0 {
		return 0, fmt.Errorf("unknown activation %q: choose from %s", name, strings.Join(activationNames[:], ", "))
	}
	return Activation(i), nil
}

// Valid reports whether a is one of [Activations].
func (a Activation) Valid() bool { return int(a) < len(activationNames) }

func (a Activation) String() string {
	if !a.Valid() {
		return fmt.Sprintf("Activation(%d)", uint8(a))
	}
	return activationNames[a]
}

// MarshalText encodes a by its name.
func (a Activation) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText decodes a name.
func (a *Activation) UnmarshalText(text []byte) (err error) {
	*a, err = ParseActivation(string(text))
	return err
}

// Value is σ(x).
func (a Activation) Value(x float64) float64 {
	switch a {
	case ReLU:
		return max(x, 0)
	case LeakyReLU:
		return max(x, LeakySlope*x)
	case Abs:
		return math.Abs(x)
	case Swish:
		return x * logistic(x)
	case Softplus:
		return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x)))
	case Tanh:
		return math.Tanh(x)
	case Sigmoid:
		return logistic(x)
	case GELU:
		return x * normalCDF(x)
	}
	return math.NaN()
}

// Slope is σ′(x).
func (a Activation) Slope(x float64) float64 {
	switch a {
	case ReLU:
		return step(x, 0, 0)
	case LeakyReLU:
		return step(x, LeakySlope, LeakySlope)
	case Abs:
		return step(x, -1, 0)
	case Swish:
		return logistic(x) * (1 + x*logistic(-x))
	case Softplus:
		return logistic(x)
	case Tanh:
		return 4 * logistic(2*x) * logistic(-2*x)
	case Sigmoid:
		return logistic(x) * logistic(-x)
	case GELU:
		return normalCDF(x) + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
	}
	return math.NaN()
}

func step(x, below, atZero float64) float64 {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return below
	}
	return atZero
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
