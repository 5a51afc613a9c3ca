package dense

import (
	"github.com/randfeat/randfeat/cpu/internal/micro"
	"github.com/randfeat/randfeat/kernels"
)

// maxBlockRows bounds the work between two looks at Cancelled.
const maxBlockRows = 64 * grain

// Product sets c = alpha·a·b + beta·c, as [kernels.Product] does.
func (e *Engine) Product(c, a, b Matrix, alpha, beta float64) {
	switch {
	case c.Rows <= c.Cols && isThin(a, b):
		e.thinProduct(c, a, b, alpha, beta)
	case isThin(b.t(), a.t()):
		e.thinProduct(c.t(), b.t(), a.t(), alpha, beta)
	default:
		e.blocked = blockedProduct{Engine: e, c: c, a: a, b: b, alpha: alpha, beta: beta}
		e.blocked.divide()
		e.Pool.For(e.blocked.rows.pieces*e.blocked.cols.pieces, &e.blocked)
	}
}

// blockedProduct gives each part one block of c, so that threads share nothing.
// A part packs a slab of b into panels that stay in the second-level cache, and
// passes strips of a over them, which are mostly read where they lie.
type blockedProduct struct {
	*Engine
	c, a, b           Matrix
	alpha, beta       float64
	rows, cols, depth cut
}

func (p *blockedProduct) divide() {
	height, width := p.Kernels.Height, p.Kernels.Width
	m, n, k := p.c.Rows, p.c.Cols, p.a.Cols
	p.depth = cutBelow(k, 8, maxDepth)
	slab := min(p.Cache/8*5/8, Scratch-height*maxDepth)
	p.cols = cutBelow(n, width, max(slab/p.depth.piece(0).len()/width, 1)*width)
	p.rows = cutBelow(m, height, maxBlockRows)

	// Blocks are kept tall, since each row of blocks packs b anew.
	parts := p.partsFor(float64(m) * float64(n) * float64(max(2*k, streamFlops)))
	for p.rows.pieces*p.cols.pieces < parts {
		rows, cols := newCut(m, height, p.rows.pieces+1), newCut(n, width, p.cols.pieces+1)
		switch tall := m*p.cols.pieces > 3*n*p.rows.pieces; {
		case rows != p.rows && (tall || cols == p.cols):
			p.rows = rows
		case cols != p.cols:
			p.cols = cols
		default:
			return
		}
	}
	if threads := p.Pool.Threads(); parts >= threads {
		rounds := ceilDiv(p.rows.pieces*p.cols.pieces, threads)
		p.cols = newCut(n, width, rounds*threads/p.rows.pieces) // fills the last round
	}
}

// Run takes the costliest blocks of a triangular product first.
func (p *blockedProduct) Run(thread, part int) {
	i, j := part%p.rows.pieces, part/p.rows.pieces
	if p.a.Shape != kernels.Full {
		i, j = part/p.cols.pieces, part%p.cols.pieces
	}
	if p.a.Shape != kernels.Upper {
		i = p.rows.pieces - 1 - i
	}
	if p.b.Shape == kernels.Upper {
		j = p.cols.pieces - 1 - j
	}
	rows, cols := p.rows.piece(i), p.cols.piece(j)
	if p.c.Shape == kernels.Lower {
		rows.from, cols.to = max(rows.from, cols.from), min(cols.to, rows.to)
		if rows.len() <= 0 {
			return
		}
	}
	scratch, strip := p.Scratch(thread), p.Kernels.Height*maxDepth
	s := slab{blockedProduct: p, tile: &p.tiles[thread].Tile, strip: scratch[:strip], panels: scratch[strip:], rows: rows, cols: cols}
	s.tile.Alpha, s.tile.CRow = p.alpha, p.c.RowStride
	for d := 0; d < p.depth.pieces && !p.Cancelled(); d++ {
		s.terms = p.depth.piece(d)
		s.multiply()
	}
}

// slab is one block of c, and one range of the terms that it sums.
type slab struct {
	*blockedProduct
	tile              *micro.Tile
	strip, panels     []float64
	rows, cols, terms span
}

func (s *slab) multiply() {
	needed := s.terms.meet(s.a.colsOf(s.rows)).meet(s.b.rowsOf(s.cols))
	if needed.len() > 0 {
		s.pack(needed)
	} else if s.terms.from > 0 {
		return
	}
	height := s.Kernels.Height
	for r := s.rows.from; r < s.rows.to; r += height {
		rows := span{r, min(r+height, s.rows.to)}
		if terms := needed.meet(s.a.colsOf(rows)); terms.len() > 0 || s.terms.from == 0 {
			s.multiplyStrip(rows, terms)
		}
	}
}

// panel is the packed memory of b from entry (term, c) on, where c starts a panel.
func (s *slab) panel(term, c int) []float64 {
	return s.panels[(c-s.cols.from)*s.terms.len()+(term-s.terms.from)*s.Kernels.Width:]
}

func (s *slab) pack(needed span) {
	width := s.Kernels.Width
	for c := s.cols.from; c < s.cols.to; c += width {
		cols := span{c, min(c+width, s.cols.to)}
		terms := needed.meet(s.b.rowsOf(cols))
		if terms.len() <= 0 {
			continue
		}
		panel := s.panel(terms.from, c)
		if cols.len() < width {
			clear(panel[:terms.len()*width]) // leftovers could be slow subnormal numbers
		}
		if s.b.ColStride == 1 {
			s.Kernels.Copy(panel, width, s.b.from(terms.from, c), s.b.RowStride, terms.len(), cols.len())
		} else {
			s.Kernels.Transpose(panel, width, s.b.from(terms.from, c), s.b.ColStride, cols.len(), terms.len())
		}
	}
}

// multiplyStrip does one row of tiles, given the terms for which a's rows are not zero.
func (s *slab) multiplyStrip(rows, terms span) {
	t, width, end := s.tile, s.Kernels.Width, s.cols.to
	if s.c.Shape == kernels.Lower {
		end = min(end, rows.to)
	}
	a := s.stripOfA(rows, terms)
	t.Rows, t.ARow, t.ACol = rows.len(), a.RowStride, a.ColStride
	allOfA := s.a.colsOf(rows)
	for c, count := s.cols.from, 0; c < end; c += width {
		cols := span{c, min(c+width, end)}
		all := allOfA.meet(s.b.rowsOf(cols))
		now := all.meet(terms)
		t.Cols, t.C, t.Beta = cols.len(), s.c.at(rows.from, c), 1
		switch {
		case now.len() > 0:
			t.Depth, t.A, t.B = now.len(), a.at(0, now.from-terms.from), &s.panel(now.from, c)[0]
			if now.from == all.from {
				t.Beta = s.beta
			}
			t.Opens = s.b.Shape == kernels.Lower && now.from == c && now.len() >= width
			t.Closes = s.b.Shape == kernels.Upper && now.to == c+width && now.len() >= width
			s.lookAhead(rows.to, terms, count)
			count++
		case all.len() <= 0 && s.terms.from == 0: // two triangles that never meet
			t.Depth, t.Beta, t.Opens, t.Closes = 0, s.beta, false, false
		default:
			continue
		}
		s.Kernels.Multiply(t)
	}
}

// stripOfA packs a strip only if its columns lie on too many pages, or in too few
// sets of the cache.
func (s *slab) stripOfA(rows, terms span) Matrix {
	if terms.len() <= 0 {
		return s.a
	}
	if stride := s.a.ColStride; stride < 2048 && stride%256 != 0 {
		return Matrix{Data: s.a.from(rows.from, terms.from), RowStride: s.a.RowStride, ColStride: stride}
	}
	height := s.Kernels.Height
	s.Kernels.Copy(s.strip, height, s.a.from(rows.from, terms.from), s.a.ColStride, terms.len(), rows.len())
	return Matrix{Data: s.strip, RowStride: 1, ColStride: height}
}

// lookAhead has the count-th tile of a strip prefetch its share of the next strip.
func (s *slab) lookAhead(next int, terms span, count int) {
	t := s.tile
	switch {
	case s.a.ColStride == 1 && count < s.Kernels.Height && next+count < s.rows.to:
		t.Ahead, t.AheadStep = s.a.at(next+count, terms.from), 4
	case s.a.ColStride != 1 && count < 4 && next < s.rows.to:
		t.Ahead, t.AheadStep = s.a.at(next, terms.from+count*terms.len()/4), s.a.ColStride
	default:
		t.Ahead, t.AheadStep = t.A, 0
	}
}
