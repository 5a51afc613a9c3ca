package dense

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

// delayed is the number of reflections that are gathered into one update of the matrix.
const delayed = 16

// TridiagonalWork is the length of the workspace that Tridiagonalize needs.
func TridiagonalWork(n int) int {
	reduce := (3*delayed+maxBands+1)*padded(n) + 2*delayed
	accumulate := gathered*padded(n) + (n+2*gathered)*padded(gathered)
	return padded(n) + max(reduce, accumulate)
}

// Tridiagonalize finds a = basisᵀ·T·basis from the lower triangle of a, which it
// destroys. Row 0 of t becomes T's diagonal, and row 1 its subdiagonal and a 0.
//
// It works from the last row up. The reflection I − τᵢ·vᵢ·vᵢᵀ clears all but the
// last of the i entries left of the diagonal in row i, and vᵢ takes their place.
// So vectors are contiguous, and what is left to reduce is a leading square.
func (e *Engine) Tridiagonalize(a, basis, t Matrix, work []float64) {
	n := a.Rows
	tau := workspace(&work, 1, n)
	r := reduction{Engine: e, a: a, diagonal: t.row(0), below: t.row(1), tau: tau.row(0)}
	free := work
	r.updates, r.partial = workspace(&free, 3*delayed, n), workspace(&free, maxBands+1, n)
	r.weights = free[:2*delayed]
	r.below[n-1] = 0
	for order := n; order > 0 && !e.Cancelled(); order -= delayed {
		r.reduceLastRows(order)
	}
	e.accumulate(basis, a, r.tau, work)
}

type reduction struct {
	*Engine
	a                    Matrix
	diagonal, below, tau []float64
	// updates holds the rows V, W and V again, where the delayed reflections owe
	// the matrix −Vᵀ·W − Wᵀ·V. That is then a single product of two views of it.
	updates Matrix
	partial Matrix
	weights []float64
}

func (r *reduction) reduceLastRows(order int) {
	r.prepareDiagonal(order)
	rest := span{0, max(order-delayed, 0)}
	for i := order - 1; i >= rest.to && !r.Cancelled(); i-- {
		count := order - 1 - i
		row := r.updatedRow(i, count)
		r.diagonal[i] = row[i]
		if i > 0 {
			r.below[i-1], r.tau[i] = r.reflect(row[:i])
			r.addUpdate(row[:i], r.tau[i], count)
		}
	}
	if rest.to == 0 {
		return
	}
	for i := range rest.to {
		*r.a.at(i, i) = r.diagonal[i]
	}
	vw, wv := r.updates.slice(span{0, 2 * delayed}, rest), r.updates.slice(span{delayed, 3 * delayed}, rest)
	r.Product(r.a.slice(rest, rest).lower(), vw.t(), wv, -1, 1)
}

// prepareDiagonal saves the diagonal, and puts the matrix in the form that
// symmetricProduct reads.
func (r *reduction) prepareDiagonal(order int) {
	for i := range order {
		row := r.a.row(i)
		r.diagonal[i] = row[i]
		row[i] /= 2
		for c := i + 1; c < min((i|(sweepRows-1))+1, order); c++ {
			row[c] = 0
		}
	}
}

// updatedRow applies the first count delayed updates to row i, up to the diagonal.
func (r *reduction) updatedRow(i, count int) []float64 {
	row, u := r.a.row(i)[:i+1], &r.updates
	row[i] = r.diagonal[i]
	for p := range count {
		r.weights[p], r.weights[delayed+p] = -*u.at(delayed+p, i), -*u.at(p, i)
	}
	r.addUpdateRows(row, count)
	return row
}

// addUpdateRows adds to y the first count rows of V and of W, by their weights.
func (r *reduction) addUpdateRows(y []float64, count int) {
	for _, half := range [2]int{0, delayed} {
		r.Kernels.Axpys(&y[0], r.updates.at(half, 0), r.updates.RowStride, count, len(y), &r.weights[half])
	}
}

// reflect replaces x by the v, ending in 1, for which I − tau·v·vᵀ takes x to
// (0, …, 0, beta).
func (r *reduction) reflect(x []float64) (beta, tau float64) {
	last := len(x) - 1
	alpha, squares := x[last], r.dot(x[:last], x)
	if total := squares + alpha*alpha; squares > 0x1p-900 && total < 0x1p900 {
		beta = -math.Copysign(math.Sqrt(total), alpha)
		tau = (beta - alpha) / beta
		floats.Scale(1/(alpha-beta), x[:last])
	} else { // squares may have left the range of a float64
		beta, tau = gonum.Implementation{}.Dlarfg(len(x), alpha, x[:last], 1)
	}
	x[last] = 1
	return beta, tau
}

// dot is over the length of x. It borrows a weight, since a local would be allocated.
func (r *reduction) dot(x, y []float64) float64 {
	r.weights[0] = 0
	if len(x) > 0 {
		r.Kernels.Dots(&r.weights[0], &x[0], 0, 1, len(x), &y[0])
	}
	return r.weights[0]
}

// addUpdate records the reflection of v as the update with the given index:
// w = p − ½·tau·(p·v)·v, where p is tau times the up-to-date matrix times v.
func (r *reduction) addUpdate(v []float64, tau float64, index int) {
	w := r.updates.row(delayed + index)[:len(v)]
	r.multiplySymmetric(w, v, index)
	floats.Scale(tau, w)
	r.weights[0] = -tau / 2 * r.dot(w, v)
	r.Kernels.Axpys(&w[0], &v[0], 0, 1, len(v), &r.weights[0])
	copy(r.updates.row(index), v)
	copy(r.updates.row(2*delayed+index), v)
}
