package vector_test

import (
	"math"
	"slices"
	"testing"

	"github.com/randfeat/randfeat/cpu/internal/vector"
	"github.com/randfeat/randfeat/kernels"
)

// arguments sweeps the range where the functions bend, their tails, and every binade.
func arguments() []float64 {
	t, x := newTrial(1), []float64{0, math.MaxFloat64}
	for range 20000 {
		x = append(x, t.Float64(), 6*t.Float64(), 45*t.Float64(), 800*t.Float64())
	}
	for e := -1074; e < 1023; e++ {
		x = append(x, math.Ldexp(1+t.Float64(), e))
	}
	for _, v := range x {
		x = append(x, -v)
	}
	return x
}

func TestFuncsMatchTheirDefinitions(tb *testing.T) {
	x := arguments()
	got := make([]float64, len(x))
	for _, f := range allFuncs()[1:] {
		eachPath(func(path string) {
			vector.For(path).Func(f)(got, x)
			var worst float64
			for i, y := range got {
				want := f.At(x[i])
				if y == want || math.IsNaN(y) && math.IsNaN(want) {
					continue
				}
				off := math.Abs(y-want) / (epsilon * max(1, math.Abs(want)))
				if worst = max(worst, off); !(off <= 4) {
					tb.Fatalf("%s: %v at %v is %v, want %v", path, f, x[i], y, want)
				}
				if y != 0 && math.Abs(y) < 1e-100 && math.Abs(x[i]) > 1 {
					tb.Fatalf("%s: %v at %v is %v, whose products would be subnormal", path, f, x[i], y)
				}
			}
			tb.Logf("%s: %v is within %.1f ε", path, f, worst)
		})
	}
}

func TestActivationsKeepNaN(tb *testing.T) {
	for _, a := range kernels.Activations() {
		eachPath(func(path string) {
			x := slices.Repeat([]float64{math.NaN(), -math.NaN(), math.Float64frombits(math.MaxUint64)}, 15)
			vector.For(path).Func(kernels.Func{Kind: kernels.Activate, Activation: a})(x, x)
			if i := slices.IndexFunc(x, func(y float64) bool { return !math.IsNaN(y) }); i >= 0 {
				tb.Errorf("%s: %v of NaN is %v", path, a, x[i])
			}
		})
	}
}

func TestArcCosineHasRelativeAccuracy(tb *testing.T) {
	t, x := newTrial(1), []float64{0, 0.5, -0.5, math.Nextafter(0.5, 1), 1, -1, 1.5, -1e300, math.Inf(1), math.NaN()}
	for range 30000 {
		small := math.Ldexp(t.Float64(), -t.IntN(60))
		x = append(x, 2*t.Float64()-1, small, small-1)
	}
	eachPath(func(path string) {
		got := slices.Clone(x)
		vector.For(path).ArcCosine(got, slices.Repeat([]float64{1}, len(x)), 0, 1)
		for i, y := range got {
			if want := evenPart(max(-1, min(1, x[i]))); math.IsNaN(y) != math.IsNaN(want) || math.Abs(y-want) > 8*epsilon*want {
				tb.Fatalf("%s: at %v got %v, want %v", path, x[i], y, want)
			}
		}
	})
}

func TestNormalMatchesTheStream(tb *testing.T) {
	const seed, rows, cols = 0xFFFFFFFF_FFFFFFF1, 101, 4001
	got := make([]float64, rows*cols)
	eachPath(func(path string) {
		var s vector.Stream
		s.Seek(seed, math.MaxUint32, 7, 0, 0)
		vector.For(path).Normal(got, cols, rows, cols, &s)
		var worst float64
		for i, z := range got {
			want := kernels.NormalAt(seed, math.MaxUint32, 7, i/cols, i%cols)
			worst = max(worst, math.Abs(z-want)/(epsilon*max(1, math.Abs(want))))
		}
		tb.Logf("%s: within %.1f ε", path, worst)
		if !(worst <= 4) {
			tb.Errorf("%s: that is too far", path)
		}
	})
}

// entrywise lists each kernel that updates dst from a row a of the same length.
func entrywise(k *vector.Kernels) []func(dst, a []float64) {
	left := []float64{0.3, -1.1, 0.7, 0.2, 1.9}
	all := []func(dst, a []float64){
		func(dst, a []float64) { k.Scale(dst, a, 0.3) },
		func(dst, a []float64) { k.ScaleAdd(dst, a, 0.3, 0.7) },
		func(dst, a []float64) { k.Multiply(dst, a, dst, 0.3) },
		func(dst, a []float64) { k.MultiplyAdd(dst, a, a, 0.3, 0.7) },
		k.Raise,
		func(dst, a []float64) { k.ArcCosine(dst, a, 0.3, 0.7) },
		func(dst, a []float64) { k.Series(dst, left, a, 0, nil) },
		func(dst, a []float64) { k.Series(dst, left, a, 0, left) },
	}
	for _, f := range allFuncs()[1:] {
		all = append(all, k.Func(f))
	}
	return all
}

func TestEntriesIgnoreTheirPlaceAndNeighbours(tb *testing.T) {
	const n = 32*12 + 29
	t, before, a := newTrial(1), make([]float64, n), make([]float64, n)
	for i := range n {
		before[i], a[i] = 0.3*t.NormFloat64(), 3*t.NormFloat64()
	}
	eachPath(func(path string) {
		for which, kernel := range entrywise(vector.For(path)) {
			together := slices.Clone(before)
			kernel(together, a)
			for _, length := range []int{1, 7, 37} {
				apart := slices.Clone(before)
				for i := 0; i < n; i += length {
					end := min(n, i+length)
					kernel(apart[i:end], a[i:end])
				}
				if !slices.EqualFunc(together, apart, sameBits) {
					tb.Errorf("%s: kernel %d gives other bits in pieces of %d", path, which, length)
				}
			}
		}
	})
}

func TestDrawsIgnoreTheirPlace(tb *testing.T) {
	const rows, cols = 7, 53
	eachPath(func(path string) {
		var s vector.Stream
		k, together, alone := vector.For(path), make([]float64, rows*cols), make([]float64, 2)
		s.Seek(1, 2, 3, 0, 0)
		k.Normal(together, cols, rows, cols, &s)
		for i, z := range together {
			r, c := i/cols, i%cols
			s.Seek(1, 2, 3, uint32(r), uint32(c/2))
			if k.Normal(alone, 0, 1, c%2+1, &s); alone[c%2] != z {
				tb.Fatalf("%s: draw (%d, %d) is %v alone and %v among others", path, r, c, alone[c%2], z)
			}
		}
	})
}
