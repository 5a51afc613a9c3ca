package kernels

import "math"

// FuncKind is a family of functions that [Map] and [RowSums] can apply.
type FuncKind uint8

// The kinds of function.
const (
	Identity FuncKind = iota
	Sqrt
	InverseSqrt
	Activate // σ
	Slope    // σ′
)

// Func is a function of one number. The zero Func is the identity.
//
// For finite arguments a backend's value lies within a few units in the last
// place of [Func.At], or of 1 if that is larger.
type Func struct {
	Kind FuncKind
	// Activation is the σ of Activate and Slope.
	Activation Activation
}

// At evaluates f.
func (f Func) At(x float64) float64 {
	switch f.Kind {
	case Sqrt:
		return math.Sqrt(x)
	case InverseSqrt:
		return 1 / math.Sqrt(x)
	case Activate:
		return f.Activation.Value(x)
	case Slope:
		return f.Activation.Slope(x)
	default:
		return x
	}
}

func (f Func) valid() bool { return f.Kind <= Slope && f.Activation.Valid() }
