package vector

import (
	"math"

	"github.com/randfeat/randfeat/kernels"
)

// expFloor is the exponent below which eˣ is taken as 0. That is far under any
// rounding error, and keeps subnormal numbers, which are slow, out of the results
// and out of products of a few of them.
const expFloor = -200

// decay is e^−|x|.
func decay(x float64) float64 {
	x = -math.Abs(x)
	if x < expFloor {
		return 0
	}
	return math.Exp(x)
}

// pick is above if x > 0, and otherwise rest. It selects on integers, which
// compiles without a branch: the signs of features are unpredictable.
func pick(x, above, rest float64) float64 {
	a, bits := math.Float64bits(above), math.Float64bits(rest)
	if x > 0 {
		bits = a
	}
	return math.Float64frombits(bits)
}

func sqrt(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = math.Sqrt(x)
	}
}

func inverseSqrt(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = 1 / math.Sqrt(x)
	}
}

func relu(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = max(x, 0)
	}
}

func reluSlope(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = pick(x, 1, 0)
	}
}

func leakyReLU(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = max(x, kernels.LeakySlope*x)
	}
}

func leakyReLUSlope(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = pick(x, 1, kernels.LeakySlope)
	}
}

func abs(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = math.Abs(x)
	}
}

func absSlope(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = pick(x, 1, pick(-x, -1, 0))
	}
}

func sigmoid(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		e := decay(x)
		dst[i] = pick(x, 1, e) / (1 + e)
	}
}

func sigmoidSlope(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		e := decay(x)
		dst[i] = e / ((1 + e) * (1 + e))
	}
}

func swish(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		e := decay(x)
		dst[i] = x * pick(x, 1, e) / (1 + e)
	}
}

func swishSlope(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		e := decay(x)
		q := 1 / (1 + e)
		dst[i] = q * (pick(x, 1, e) + x*(e*q))
	}
}

func softplus(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = max(x, 0) + math.Log1p(decay(x))
	}
}

func tanh(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = math.Tanh(x)
	}
}

func tanhSlope(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		e := decay(2 * x)
		dst[i] = 4 * e / ((1 + e) * (1 + e))
	}
}

// normalCDF is Φ(x), or 0 where the density is under e^expFloor.
func normalCDF(x float64) float64 {
	if x*math.Abs(x) < 2*expFloor {
		return 0
	}
	return math.Erfc(x*(-1/math.Sqrt2)) / 2
}

func gelu(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = x * normalCDF(x)
	}
}

func geluSlope(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = normalCDF(x) + x*decay(x*x/2)*(1/(math.Sqrt2*math.SqrtPi))
	}
}
