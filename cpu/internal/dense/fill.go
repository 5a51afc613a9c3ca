package dense

import "github.com/randfeat/randfeat/cpu/internal/pool"

// bandRows is the height of the bands that a pass over a square is cut into.
const bandRows = 64

// eachBand runs a task whose parts are the bands of a square of order n.
func (e *Engine) eachBand(n int, task pool.Task) {
	e.run(ceilDiv(n, bandRows), float64(n)*float64(n)*streamFlops, task)
}

// Mirror copies the lower triangle of a onto its upper one.
func (e *Engine) Mirror(a Matrix) {
	e.mirror = mirror{e, a}
	e.eachBand(a.Rows, &e.mirror)
}

type mirror struct {
	*Engine
	a Matrix
}

// Run fills one band of rows.
func (m *mirror) Run(_, part int) {
	if m.Cancelled() {
		return
	}
	a, end := &m.a, min((part+1)*bandRows, m.a.Rows)
	transposeBelow := func(cols span, last int) {
		if cols.to < last {
			m.Kernels.Transpose(a.from(cols.from, cols.to), a.RowStride, a.from(cols.to, cols.from), a.RowStride, last-cols.to, cols.len())
		}
	}
	for first := part * bandRows; first < end; first += 8 {
		cols := span{first, min(first+8, end)}
		for r := first; r < cols.to; r++ {
			for c := first; c < r; c++ {
				*a.at(c, r) = *a.at(r, c)
			}
		}
		transposeBelow(cols, end)
	}
	transposeBelow(span{part * bandRows, end}, a.Rows)
}

// setIdentity makes a the identity. If a is Upper, only that triangle is written.
func (e *Engine) setIdentity(a Matrix) {
	e.identity = identity{e, a}
	e.eachBand(a.Rows, &e.identity)
}

type identity struct {
	*Engine
	a Matrix
}

func (t *identity) Run(_, part int) {
	for r := part * bandRows; r < min((part+1)*bandRows, t.a.Rows) && !t.Cancelled(); r++ {
		row := t.a.row(r)
		clear(row[t.a.colsOf(span{r, r + 1}).from:])
		row[r] = 1
	}
}
