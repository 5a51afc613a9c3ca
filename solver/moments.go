package solver

import (
	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/internal/ridge"
)

// Risk and PPV are integrals over a new x. They need U = E aaᵀ and V = E f(x)a, for
// a = σ(Wx). U is N×N, so beyond the size of the Gram matrix it exists only a tile
// at a time.

// tabulate fills the table of each feature's own integrals, and V.
func (j *job) tabulate() {
	e := j.family.expansion
	j.Upload(j.expansion, e.values)
	weights, variance := carve(j.expansion, 0, e.tableRows(), max(1, e.nodes)), j.table.Row(rowVariance)
	if e.nodes == 0 {
		j.Times(j.table, j.norms, weights)
		j.Times(variance, variance, j.norms)
	} else {
		j.Times(j.atNodes, j.norms, carve(j.expansion, weights.Len(), e.nodes, 1))
		j.Activate(j.atNodes, j.family.activation, j.atNodes)
		j.Mul(j.table, weights, j.atNodes)
		j.RowSums(kernels.RowSums{Dst: variance.T(), A: j.atNodes.T(), B: j.atNodes.T(), C: weights.Row(rowMean), Alpha: 1})
		j.TimesAdd(variance, -1, j.table.Row(rowCentre), j.table.Row(rowCentre))
	}
	if j.family.wants.risk {
		j.crossMoments()
	}
}

// crossMoments sets V, and the norm of G that E f² needs.
func (j *job) crossMoments() {
	j.Mul(j.cross, j.record.beta, j.directions.T())
	j.Times(j.cross, j.cross, j.table.Row(rowLinear))
	j.Add(j.cross, j.plan.experiment.Intercept, j.table.Row(rowMean))
	if !j.quadratic.Present() {
		return
	}
	forms, d := j.row.ColRange(0, j.family.width), float64(j.family.d)
	j.quadraticForms(forms, j.directions)
	if j.plan.experiment.Design == Sphere {
		j.Map(kernels.Map{Dst: forms, A: j.stageValue(stageQuadraticTrace), Alpha: -1 / (d - 1), Beta: d / (d - 1)})
	}
	j.TimesAdd(j.cross, 1, forms, j.table.Row(rowQuadratic))

	squares := j.row.ColRange(0, j.family.d)
	j.Dots(squares.T(), j.quadratic, j.quadratic)
	j.RowSums(kernels.RowSums{Dst: squares.T(), A: j.quadratic, B: j.quadratic.T(), Alpha: 1, Beta: 1})
	j.Sums(j.stageValue(stageQuadraticSquares), squares)
}

// span is a range of features.
type span struct{ lo, hi int }

func (s span) len() int { return s.hi - s.lo }

func (s span) rows(m kernels.Matrix) kernels.Matrix { return m.RowRange(s.lo, s.hi) }

func (s span) cols(m kernels.Matrix) kernels.Matrix { return m.ColRange(s.lo, s.hi) }

// tiles visits equal parts of s, none longer than limit.
func (s span) tiles(limit int, visit func(span)) {
	for lo, size := s.lo, ridge.TileSize(s.len(), limit); lo < s.hi; lo += size {
		visit(span{lo, min(lo+size, s.hi)})
	}
}

// lowerTiles visits the column ranges that cover the lower triangle in the given
// rows. The diagonal tile comes last.
func (j *job) lowerTiles(rows span, visit func(cols span)) {
	span{0, rows.lo}.tiles(j.plan.tile, visit)
	visit(rows)
}

// centredMoments fills dst with one tile of the centred U, and returns it with its
// shape. A tile on the diagonal is lower triangular, with its diagonal scaled.
func (j *job) centredMoments(dst kernels.Matrix, rows, cols span, diagonalScale float64) kernels.Matrix {
	e := j.family.expansion
	if rows == cols {
		dst = dst.Lower()
	}
	j.Mul(dst, rows.rows(j.directions), cols.rows(j.directions).T())
	if rows == cols {
		j.Fill(dst.Diagonal(), 0)
	}
	if e.smooth() {
		j.RowSums(kernels.RowSums{Dst: rows.cols(j.largestRho).T(), A: dst, Alpha: 1, Beta: 1, Max: true})
		series := j.table.RowRange(rowSeries, e.tableRows())
		op := kernels.Series{Dst: dst, Left: rows.cols(series), Right: cols.cols(series)}
		if j.plan.experiment.Design == Sphere {
			op.Recurrence = carve(j.expansion, e.tableRows(), 1, e.terms)
		}
		j.Series(op)
	} else {
		j.ArcCosine(kernels.ArcCosine{Dst: dst, Left: rows.cols(j.norms), Right: cols.cols(j.norms), Linear: e.linear, Even: e.even})
	}
	if rows == cols {
		j.Scale(dst.Diagonal(), diagonalScale, rows.cols(j.table.Row(rowVariance)))
	}
	return dst
}

// halfMoments is a tile of H, the lower triangular matrix with H + Hᵀ = the centred U.
func (j *job) halfMoments(rows, cols span) kernels.Matrix {
	return j.centredMoments(j.momentTile.Corner(rows.len(), cols.len()), rows, cols, 0.5)
}

// extendPrimalMoments adds the new features' rows to the centred U, which is S in
// the primal form.
func (j *job) extendPrimalMoments(added span) {
	added.tiles(j.plan.tile, func(rows span) {
		j.lowerTiles(rows, func(cols span) {
			j.centredMoments(j.moments.Slice(rows.lo, rows.hi, cols.lo, cols.hi), rows, cols, 1)
		})
	})
}

// extendDualMoments adds the new features' terms to S = FᵀHF + (FᵀHF)ᵀ.
func (j *job) extendDualMoments(added span) {
	added.tiles(j.plan.tile, func(rows span) {
		strip := j.strip.RowRange(0, rows.len())
		j.lowerTiles(rows, func(cols span) {
			j.Accumulate(strip, j.halfMoments(rows, cols), cols.rows(j.features), cols.lo == 0)
		})
		j.Accumulate(j.moments.Lower(), rows.rows(j.features).T(), strip, rows.lo == 0)
		j.MulAdd(j.moments.Lower(), 1, strip.T(), rows.rows(j.features))
	})
}

// integrateDirectly gives a dual fit's two integrals without S, by one pass over
// the tiles of U. With B the whitened features, tr Γ⁻¹S = 2 tr BᵀHB.
func (j *job) integrateDirectly(b *block) {
	all := span{0, b.width}
	alpha, applied, terms := b.alpha, j.spare.Corner(b.rows, b.width), all.cols(j.row)
	all.tiles(j.plan.tile, func(rows span) {
		strip := j.strip.RowRange(0, rows.len())
		j.lowerTiles(rows, func(cols span) {
			tile := j.halfMoments(rows, cols)
			if b.wants.risk {
				j.Accumulate(rows.cols(applied), cols.cols(alpha), tile.T(), cols.lo == 0)
			}
			if b.wants.ppv {
				j.Accumulate(strip, tile, cols.rows(j.whitened), cols.lo == 0)
			}
		})
		if b.wants.ppv {
			j.Dots(rows.cols(terms).T(), strip, rows.rows(j.whitened))
		}
	})
	if b.wants.risk {
		j.RowSums(kernels.RowSums{Dst: j.solutionColumn(b, solutionMoment), A: applied, B: alpha, Alpha: 2})
	}
	if b.wants.ppv {
		j.RowSums(kernels.RowSums{Dst: j.fitColumn(b, fitMomentTrace), A: terms, Alpha: 2})
	}
}

// recordConvergence notes what decides whether the series was long enough.
func (j *job) recordConvergence(width int) {
	if j.family.expansion.smooth() {
		j.RowSums(kernels.RowSums{Dst: j.stageValue(stageLargestRho), A: j.largestRho.ColRange(0, width), Alpha: 1, Max: true})
		j.RowSums(kernels.RowSums{Dst: j.stageValue(stageLargestNorm), A: j.norms.ColRange(0, width), Alpha: 1, Max: true})
	}
}
