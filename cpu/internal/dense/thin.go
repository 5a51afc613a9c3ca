package dense

import "github.com/randfeat/randfeat/kernels"

const (
	// maxThin is the most rows of a thin product. Beyond it, packing pays.
	maxThin = 4
	// minSweep is the shortest line that is worth a sweep.
	minSweep = 9
	// thinBlock is the most outputs, and the most terms, that a part takes at a time.
	thinBlock = 2048
	// thinGroup is the number of lines of the matrix that every vector meets
	// while they are in the nearest cache.
	thinGroup = 4
)

// isThin reports whether x·m is best done by sweeps along m's contiguous lines.
func isThin(x, m Matrix) bool {
	return x.Rows <= maxThin && m.Rows >= minSweep && (m.RowStride == 1 || m.Cols == 1 || m.Cols >= minSweep)
}

// thinProduct is a few vectors times a matrix, which is read once, where it lies.
// Each part takes some of the columns of out, which may have any strides.
type thinProduct struct {
	*Engine
	out, x, m   Matrix
	alpha, beta float64
	cols        cut
}

func (e *Engine) thinProduct(out, x, m Matrix, alpha, beta float64) {
	parts := min(e.partsFor(float64(m.Rows)*float64(m.Cols)*streamFlops), e.Pool.Threads())
	cols := newCut(m.Cols, 8, ceilDiv(ceilDiv(m.Cols, thinBlock), parts)*parts)
	e.thin = thinProduct{e, out, x, m, alpha, beta, cols}
	e.Pool.For(cols.pieces, &e.thin)
}

func (p *thinProduct) Run(thread, part int) {
	cols, free := p.cols.piece(part), p.Scratch(thread)
	sums := workspace(&free, p.x.Rows, cols.len())
	clear(sums.Data[:sums.Rows*sums.RowStride])
	for k := 0; k < p.m.Rows && !p.Cancelled(); k += thinBlock {
		terms := span{k, min(k+thinBlock, p.m.Rows)}
		spare := free
		x := contiguous(p.x.slice(span{0, p.x.Rows}, terms), &spare)
		switch {
		case p.m.Cols == 1:
			column := contiguous(p.m.slice(terms, cols).t(), &spare)
			for r := range x.Rows {
				p.Kernels.Dots(sums.at(r, 0), column.at(0, 0), 0, 1, terms.len(), x.at(r, 0))
			}
		case p.m.RowStride == 1:
			p.dots(&sums, &x, terms, cols)
		default:
			p.axpys(&sums, &x, terms, cols)
		}
	}
	for r := range sums.Rows {
		out, stride := p.out.from(r, cols.from), p.out.ColStride
		for c, sum := range sums.row(r) {
			sum *= p.alpha
			if p.beta != 0 {
				sum += p.beta * out[c*stride]
			}
			out[c*stride] = sum
		}
	}
}

// contiguous is x, copied to free unless it is row-major.
func contiguous(x Matrix, free *[]float64) Matrix {
	if x.ColStride == 1 {
		return x
	}
	dst := workspace(free, x.Rows, x.Cols)
	for r := range x.Rows {
		row, src := dst.row(r), x.from(r, 0)
		for c := range row {
			row[c] = src[c*x.ColStride]
		}
	}
	return dst
}

// group is the number of lines for one call, of the given total.
func (p *thinProduct) group(total int) int {
	if p.x.Rows == 1 && p.m.Shape == kernels.Full {
		return total
	}
	return thinGroup
}

func (p *thinProduct) dots(sums, x *Matrix, terms, cols span) {
	for c, step := cols.from, p.group(cols.len()); c < cols.to; c += step {
		group := span{c, min(c+step, cols.to)}
		now := terms.meet(p.m.rowsOf(group))
		for r := 0; r < x.Rows && now.len() > 0; r++ {
			p.Kernels.Dots(sums.at(r, c-cols.from), p.m.at(now.from, c), p.m.ColStride, group.len(), now.len(), x.at(r, now.from-terms.from))
		}
	}
}

func (p *thinProduct) axpys(sums, x *Matrix, terms, cols span) {
	for k, step := terms.from, p.group(terms.len()); k < terms.to; k += step {
		group := span{k, min(k+step, terms.to)}
		now := p.m.colsOf(group)
		now = cols.meet(span{now.from &^ 7, (now.to + 7) &^ 7}) // whole cache lines are faster
		for r := 0; r < x.Rows && now.len() > 0; r++ {
			p.Kernels.Axpys(sums.at(r, now.from-cols.from), p.m.at(k, now.from), p.m.RowStride, group.len(), now.len(), x.at(r, k-terms.from))
		}
	}
}
