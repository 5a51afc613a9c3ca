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

// series takes a block of entries through each term in turn, which hides the latency of
// the recurrence. See [Kernels.Series].
func series(dst, left, right []float64, stride int, recurrence []float64) {
	const block = 32
	for first := 0; first < len(dst); first += block {
		var clipped, b, c [block]float64
		out := dst[first:min(first+block, len(dst))]
		x := clipped[:len(out)]
		for i, value := range out {
			x[i] = clip(value)
		}
		if len(recurrence) == 0 {
			copy(out, horner(b[:], x, left, right[first:], stride))
		} else {
			copy(out, clenshaw(b[:], c[:], x, left, right[first:], stride, recurrence))
		}
	}
}

// horner starts from b = 0, and takes two terms a pass.
func horner(b, x, left, right []float64, stride int) []float64 {
	b, m := b[:len(x)], len(left)
	if m%2 == 1 {
		m--
		scale(b, right[m*stride:], left[m])
	}
	for m -= 2; m >= 0; m -= 2 {
		l0, r0, l1, r1 := left[m], right[m*stride:][:len(x)], left[m+1], right[(m+1)*stride:][:len(x)]
		for i, x := range x {
			b[i] = l0*r0[i] + x*(l1*r1[i]+x*b[i])
		}
	}
	return b
}

// clenshaw runs bₘ = aₘ − recurrence[m+1]·bₘ₊₂ + x·bₘ₊₁ down to b₀, which is the sum. It
// starts from b = c = 0, and takes two terms a pass.
func clenshaw(b, c, x, left, right []float64, stride int, recurrence []float64) []float64 {
	b, c = b[:len(x)], c[:len(x)]
	m, w1 := len(left), 0.0
	if m%2 == 1 {
		m--
		scale(b, right[m*stride:], left[m])
	}
	for m -= 2; m >= 0; m -= 2 {
		l0, r0, l1, r1 := left[m], right[m*stride:][:len(x)], left[m+1], right[(m+1)*stride:][:len(x)]
		w0 := recurrence[m+1]
		for i, x := range x {
			above := l1*r1[i] - w1*c[i] + x*b[i]
			b[i], c[i] = l0*r0[i]-w0*b[i]+x*above, above
		}
		w1 = recurrence[m]
	}
	return b
}
