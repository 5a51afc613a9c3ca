package dense

// gathered is the number of reflections that are applied to the basis at once.
const gathered = 72

// accumulate sets basis to the product H₁·H₂·…·Hₙ₋₁ of the reflections that
// Tridiagonalize left in a. Only a leading square of it differs from the identity
// at each step.
func (e *Engine) accumulate(basis, a Matrix, tau, work []float64) {
	e.setIdentity(basis)
	for first := 1; first < a.Rows && !e.Cancelled(); first += gathered {
		rows, free := span{first, min(first+gathered, a.Rows)}, work
		old, all, each := span{0, first - 1}, span{0, rows.to - 1}, span{0, rows.len()}
		v := a.slice(rows, all)
		for i := range v.Rows {
			clear(v.row(i)[first+i:])
		}
		triangle := e.combine(v, tau[first:], &free)
		y, s := workspace(&free, v.Rows, v.Cols), workspace(&free, v.Cols, v.Rows)
		e.Product(y, triangle, v, 1, 0)

		// basis −= s·y, where s = basis·vᵀ.
		if old.len() > 0 {
			e.Product(s.slice(old, each), basis.slice(old, old), v.slice(each, old).t(), 1, 0)
		}
		e.Kernels.Transpose(s.from(old.to, 0), s.RowStride, v.from(0, old.to), v.RowStride, v.Rows, v.Rows)
		e.Product(basis.slice(all, all), s, y, -1, 1)
	}
}

// combine finds the upper triangle U for which the product of the reflections in
// the rows of v is I − vᵀ·U·v.
func (e *Engine) combine(v Matrix, tau []float64, free *[]float64) Matrix {
	gram, l := workspace(free, v.Rows, v.Rows), workspace(free, v.Rows, v.Rows)
	e.Product(gram.lower(), v, v.t(), 1, 0)
	for i := range v.Rows {
		row := l.row(i)
		clear(row)
		e.Kernels.Axpys(&row[0], l.at(0, 0), l.RowStride, i, i, gram.at(i, 0))
		for c := range row[:i] {
			row[c] *= -tau[i]
		}
		row[i] = tau[i]
	}
	return l.lower().t()
}
