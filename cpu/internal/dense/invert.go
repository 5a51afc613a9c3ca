package dense

import "github.com/randfeat/randfeat/kernels"

// InvertLower sets x to the inverse of l's lower triangle, with zeros above the
// diagonal, by solving l·x = I a block of rows at a time.
func (e *Engine) InvertLower(x, l Matrix) {
	upper := x
	upper.Shape = kernels.Upper
	e.setIdentity(upper)
	blocks := diagonalBlocks(l.Rows)
	for i := 0; i < blocks.pieces && !e.Cancelled(); i++ {
		block := blocks.piece(i)
		e.colSolve = columnSolve{e, x.slice(block, span{0, block.to}), l.slice(block, block)}
		e.run(ceilDiv(block.to, e.Kernels.Width), solveFlops(block.len(), block.from+block.len()/3), &e.colSolve)
		rest, left := span{block.to, l.Rows}, span{0, block.from}
		if rest.len() == 0 {
			break
		}
		below := l.slice(rest, block)
		e.Product(x.slice(rest, block), below, x.slice(block, block).lower(), -1, 0)
		if left.len() > 0 {
			e.Product(x.slice(rest, left), below, x.slice(block, left), -1, 1)
		}
	}
}

// columnSolve replaces x by l⁻¹·x, taking the square at the right of x to be the
// identity. Each part is a panel's worth of columns.
type columnSolve struct {
	*Engine
	x, l Matrix
}

func (s *columnSolve) Run(thread, part int) {
	if s.Cancelled() {
		return
	}
	p := s.panel(thread)
	first, square := part*p.Width, s.x.Cols-s.x.Rows
	rows, sides := span{max(first-square, 0), s.x.Rows}, min(p.Width, s.x.Cols-first)
	l, x := s.l.slice(rows, rows), s.x.from(rows.from, first)
	if first < square {
		p.Copy(p.values, p.Width, x, s.x.RowStride, l.Rows, sides)
	} else {
		clear(p.values[:l.Rows*p.Width])
		for c := range sides {
			p.values[c*p.Width+c] = 1
		}
	}
	p.substitute(&l, l.Rows, sides)
	p.Copy(x, s.x.RowStride, p.values, p.Width, l.Rows, sides)
}
