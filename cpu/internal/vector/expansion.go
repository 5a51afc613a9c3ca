package vector

import "math"

// clip limits x to [−1, 1], and keeps a NaN.
func clip(x float64) float64 {
	if math.Abs(x) > 1 {
		return math.Copysign(1, x)
	}
	return x
}

func arcCosine(dst, right []float64, linear, even float64) {
	for i, r := range right[:len(dst)] {
		x := clip(dst[i])
		var h float64
		if square := x * x; square > 0.25 {
			w := 1 - math.Abs(x)
			h = math.Pi/2 - 1 - w*(math.Pi/2-math.Sqrt(w)*arcNearOne(w))
		} else {
			h = square * arcNearZero(square)
		}
		dst[i] = r * (linear*x + even*h)
	}
}

// series works on four entries at once, to hide the latency of the recurrence. The
// last few entries go through the same code one at a time, so that they round alike.
func series(dst, left, right []float64, stride int, recurrence []float64) {
	for i, step := 0, 1; i < len(dst); i += 3*step + 1 {
		if len(dst)-i < 4 {
			step = 0
		}
		i0, i1, i2, i3 := i, i+step, i+2*step, i+3*step
		x0, x1, x2, x3 := clip(dst[i0]), clip(dst[i1]), clip(dst[i2]), clip(dst[i3])
		if len(recurrence) == 0 {
			dst[i0], dst[i1], dst[i2], dst[i3] = horner(x0, x1, x2, x3, left, right[i:], stride, step)
		} else {
			dst[i0], dst[i1], dst[i2], dst[i3] = clenshaw(x0, x1, x2, x3, left, right[i:], stride, step, recurrence)
		}
	}
}

func horner(x0, x1, x2, x3 float64, left, right []float64, stride, step int) (b0, b1, b2, b3 float64) {
	for m := len(left) - 1; m >= 0; m-- {
		l, r := left[m], right[m*stride:]
		b0, b1 = float64(l*r[0])+x0*b0, float64(l*r[step])+x1*b1
		b2, b3 = float64(l*r[2*step])+x2*b2, float64(l*r[3*step])+x3*b3
	}
	return b0, b1, b2, b3
}

// clenshaw runs bₘ = aₘ − recurrence[m+1]·bₘ₊₂ + x·bₘ₊₁ down to b₀, which is the sum.
func clenshaw(x0, x1, x2, x3 float64, left, right []float64, stride, step int, recurrence []float64) (b0, b1, b2, b3 float64) {
	var c0, c1, c2, c3, weight float64
	for m := len(left) - 1; m >= 0; m-- {
		l, r := left[m], right[m*stride:]
		b0, c0 = float64(l*r[0])-weight*c0+x0*b0, b0
		b1, c1 = float64(l*r[step])-weight*c1+x1*b1, b1
		b2, c2 = float64(l*r[2*step])-weight*c2+x2*b2, b2
		b3, c3 = float64(l*r[3*step])-weight*c3+x3*b3, b3
		weight = recurrence[m]
	}
	return b0, b1, b2, b3
}
