package dense

import "math"

const (
	// sweepRows is the number of rows that one sweep of a triangle takes.
	sweepRows = 8
	// bandValues is the least size of a band of a triangle, and maxBands the most bands.
	bandValues = 1 << 15
	maxBands   = 128
)

// symmetricProduct is y = (A − Vᵀ·W − Wᵀ·V)·x, for a leading square A of a
// reduction's matrix. It reads A's lower triangle once, as A = H + Hᵀ: H has half
// of A's diagonal, and zeros above it as far as each sweep reaches.
//
// H·x goes straight to y. Each band of rows adds its share of Hᵀ·x to its own row
// of partial, and the bands depend on the order alone. One more part does V and W.
type symmetricProduct struct {
	reduction
	y, x         []float64
	count, bands int
}

func (r *reduction) multiplySymmetric(y, x []float64, count int) {
	n := len(x)
	s := &r.symmetric
	*s = symmetricProduct{*r, y, x, count, min(max(n*n/2/bandValues, 1), maxBands)}
	clear(y)
	r.run(s.bands+1, float64(n)*float64(n)*2*streamFlops, s)
	parts := min(r.partsFor(float64(n*s.bands)*4*streamFlops), r.Pool.Threads())
	r.bandSum = bandSum{s, newCut(n, 8, parts), 1}
	r.Pool.For(r.bandSum.cols.pieces, &r.bandSum)
}

// bandSum adds the rows of partial to y, in order. Each part takes some columns.
type bandSum struct {
	*symmetricProduct
	cols cut
	one  float64
}

func (s *bandSum) Run(_, part int) {
	for band := range s.bands + 1 {
		if cols := s.cols.piece(part).meet(span{0, s.edge(band + 1)}); cols.len() > 0 {
			s.Kernels.Axpys(&s.y[cols.from], s.partial.at(band, cols.from), 0, 1, cols.len(), &s.one)
		}
	}
}

// edge is the first row of a band. Bands have equal areas.
func (s *symmetricProduct) edge(band int) int {
	if band >= s.bands {
		return len(s.x)
	}
	return int(float64(len(s.x))*math.Sqrt(float64(band)/float64(s.bands))) / sweepRows * sweepRows
}

// Run takes the bands up and down by turns, to start with those still in the cache.
func (s *symmetricProduct) Run(_, part int) {
	if part == 0 {
		s.correct()
		return
	}
	band := part - 1
	if len(s.x)%2 == 0 {
		band = s.bands - part
	}
	end := s.edge(band + 1)
	partial := s.partial.row(band)[:end]
	clear(partial)
	for r := s.edge(band); r < end; r += sweepRows {
		last := min(r+sweepRows, end)
		s.Kernels.DotsAxpys(&s.y[r], &partial[0], s.a.at(r, 0), s.a.RowStride, last-r, last, &s.x[0], &s.x[r])
	}
}

func (s *symmetricProduct) correct() {
	u, n := &s.updates, len(s.x)
	clear(s.weights)
	s.Kernels.Dots(&s.weights[0], u.at(delayed, 0), u.RowStride, s.count, n, &s.x[0])
	s.Kernels.Dots(&s.weights[delayed], u.at(0, 0), u.RowStride, s.count, n, &s.x[0])
	for i, weight := range s.weights {
		s.weights[i] = -weight
	}
	partial := s.partial.row(s.bands)[:n]
	clear(partial)
	s.addUpdateRows(partial, s.count)
}
