package dense

import (
	"math"
	"slices"
	"testing"
)

// orders cross the edges of tiles, panels and diagonal blocks.
var orders = []int{1, 2, 3, 4, 5, 8, 9, 12, 13, 16, 17, 23, 24, 25, 33, 48, 49, 73, 74, 100, 146, 300, maxDepth, maxDepth + 1, 611}

func lowerOnly(entry func(i, j int) float64) func(i, j int) float64 {
	return func(i, j int) float64 {
		if j > i {
			return math.NaN()
		}
		return entry(i, j)
	}
}

// definite gives the entries of a random, well-conditioned, positive definite matrix.
func (r *trial) definite(n int) func(i, j int) float64 {
	noise := r.matrix(n, n, r.uniform)
	return func(i, j int) float64 {
		if i == j {
			return 3
		}
		return *noise.at(max(i, j), min(i, j)) / math.Sqrt(float64(n))
	}
}

// hilbert has a condition number of about 1e13.
func hilbert(i, j int) float64 {
	if i == j {
		return 1/float64(i+j+1) + 1e-13
	}
	return 1 / float64(i+j+1)
}

func (r *trial) checkCholesky(n int, entry func(i, j int) float64) Matrix {
	l := r.matrix(n, n, lowerOnly(entry)).lower()
	if !r.Cholesky(l.slice(span{0, n}, span{0, n})) {
		r.Fatalf("order %d failed", n)
	}
	x := probe(n)
	r.near(n, apply(x, l, l.t()), apply(x, r.matrix(n, n, entry)), 1e-13)
	return l
}

func TestCholesky(t *testing.T) {
	eachEngine(t, len(orders), func(r *trial, i int) []Matrix {
		return []Matrix{r.checkCholesky(orders[i], r.definite(orders[i]))}
	})
}

func TestCholeskyNearSingularity(t *testing.T) {
	eachEngine(t, 1, func(r *trial, _ int) []Matrix { return []Matrix{r.checkCholesky(maxDepth+30, hilbert)} })
}

func TestCholeskyFails(t *testing.T) {
	const n = maxDepth + 3
	faults := []struct {
		row, col int
		value    float64
	}{{0, 0, 0}, {5, 5, -1}, {30, 30, math.NaN()}, {n - 1, n - 1, -1}, {n - 1, 0, math.NaN()}, {200, 7, math.Inf(1)}}
	eachEngine(t, len(faults), func(r *trial, i int) []Matrix {
		a := r.matrix(n, n, r.definite(n))
		*a.at(faults[i].row, faults[i].col) = faults[i].value
		if r.Cholesky(a) {
			r.Errorf("%+v went unnoticed", faults[i])
		}
		return nil
	})
}

func TestInvertLower(t *testing.T) {
	eachEngine(t, len(orders), func(r *trial, i int) []Matrix {
		n := orders[i]
		entry := lowerOnly(r.definite(n))
		inverse := r.matrix(n, n, notANumber)
		r.InvertLower(inverse, r.matrix(n, n, entry))
		for row := range n {
			r.near("above the diagonal", inverse.row(row)[row+1:], make([]float64, n-row-1), 0)
		}
		r.near(n, apply(probe(n), r.matrix(n, n, entry).lower(), inverse), probe(n), 1e-13)
		return []Matrix{inverse}
	})
}

func (r *trial) tridiagonalize(n int, entry func(i, j int) float64) (basis, t Matrix) {
	basis, t = r.matrix(n, n, notANumber), r.matrix(2, n, notANumber)
	r.Tridiagonalize(r.matrix(n, n, entry), basis, t, filled(TridiagonalWork(n), math.NaN()))
	return basis, t
}

func (r *trial) checkTridiagonal(n int, scale float64, entry func(i, j int) float64) []Matrix {
	basis, t := r.tridiagonalize(n, func(i, j int) float64 { return scale * entry(i, j) })
	full := r.matrix(n, n, func(i, j int) float64 {
		if gap := max(i-j, j-i); gap < 2 {
			return *t.at(gap, min(i, j)) / scale
		}
		return 0
	})
	x := probe(n)
	r.near("orthogonality", apply(x, basis.t(), basis), x, 1e-13)
	r.near(n, apply(x, basis.t(), full, basis), apply(x, r.matrix(n, n, entry)), 3e-13)
	r.near("the last entry", t.row(1)[n-1:], []float64{0}, 0)
	return []Matrix{basis, t}
}

func TestTridiagonalize(t *testing.T) {
	sizes := append(slices.Clone(orders[:21]), 459) // the last has several bands
	eachEngine(t, len(sizes), func(r *trial, i int) []Matrix {
		return r.checkTridiagonal(sizes[i], 1, r.definite(sizes[i]))
	})
}

func TestTridiagonalizeAwkwardMatrices(t *testing.T) {
	const n = 90
	entries := []func(i, j int) float64{
		hilbert,
		func(int, int) float64 { return 0 },
		func(int, int) float64 { return 1.0 / n },
		func(i, j int) float64 { return float64(max(0, 1-max(i-j, j-i))) },
		func(i, j int) float64 { return float64(max(0, 2-max(i-j, j-i))) },
	}
	scales := []float64{1, 1e-200, 1e200}
	eachEngine(t, len(entries)*len(scales), func(r *trial, i int) []Matrix {
		return r.checkTridiagonal(n, scales[i%len(scales)], entries[i/len(scales)])
	})
}

func TestTridiagonalizeSpreadsNaN(t *testing.T) {
	const n = 90
	poisons := []float64{math.NaN(), math.Inf(1)}
	eachEngine(t, len(poisons), func(r *trial, index int) []Matrix {
		_, tri := r.tridiagonalize(n, func(i, j int) float64 {
			if i+j == n+7 {
				return poisons[index]
			}
			return hilbert(i, j)
		})
		if !slices.ContainsFunc(tri.row(0), math.IsNaN) {
			r.Errorf("%v left no trace", poisons[index])
		}
		return nil
	})
}
