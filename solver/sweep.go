package solver

import (
	"slices"

	"github.com/randfeat/randfeat/kernels"
)

// block is the fits that are solved together and fetched in one copy: one penalty
// after a Cholesky factorisation, or many after a reduction.
type block struct {
	dual, cached bool
	width, order int
	wants        wants
	fits         []fit
	// noises is the range of noise levels solved for. Each fit has a row for each.
	noises span
	rows   int
	// alpha is the rows×width coefficients of the features, once solved.
	alpha kernels.Matrix
}

// direct reports whether each fit makes its own pass over U.
func (b *block) direct() bool { return !b.cached && b.wants.integrals() }

// whitens reports whether that pass needs the whitened features.
func (b *block) whitens() bool { return b.direct() && b.wants.ppv }

// sweep computes the cells of s, extending its matrices from each width to the next.
func (j *job) sweep(s sweep) error {
	if len(s.stages) > 0 && j.largestRho.Present() {
		j.Fill(j.largestRho, 0)
	}
	width := 0
	for _, st := range s.stages {
		b := block{dual: s.dual, cached: s.cached, width: st.width, order: j.family.order(st.width), wants: st.wants}
		j.extend(&b, span{width, st.width})
		width = st.width
		solve := j.solveEach
		if st.reduced && !j.careful {
			solve = j.solveReduced
		}
		if err := solve(b, st); err != nil {
			return err
		}
	}
	return nil
}

// extend brings the Gram matrix, and all else that the penalties share, to a new width.
func (j *job) extend(b *block, added span) {
	j.restoreFeatures()
	gram, features := j.gram.Corner(b.order, b.order), added.rows(j.features)
	if b.dual {
		j.Accumulate(gram.Lower(), features.T(), features, added.lo == 0)
	} else {
		if added.lo > 0 {
			j.Mul(gram.Slice(added.lo, added.hi, 0, added.lo), features, j.features.RowRange(0, added.lo).T())
		}
		j.Mul(added.cols(added.rows(gram)).Lower(), features, features.T())
	}
	j.Sums(j.stageValue(stageGramTrace), gram.Diagonal())
	j.SymmetricDot(j.stageValue(stageGramSquares), gram, gram, j.row)

	if j.family.wants.integrals() {
		j.extendIntegrals(b, added)
	}
	if b.dual && j.testGram.Present() {
		j.extendTests(added)
	}
}

func (j *job) extendIntegrals(b *block, added span) {
	all, centre := span{0, b.width}, j.table.Row(rowCentre)
	j.Sums(j.stageValue(stageMomentTrace), all.cols(j.table.Row(rowVariance)))
	j.RowSums(kernels.RowSums{Dst: j.stageValue(stageMomentTrace), A: all.cols(centre), B: all.cols(centre), Alpha: 1, Beta: 1})
	if b.dual {
		j.Accumulate(j.centre, added.cols(centre), added.rows(j.features), added.lo == 0)
	} else {
		j.Copy(added.cols(j.centre), added.cols(centre))
	}
	if !b.cached {
		return
	}
	moments := j.moments.Corner(b.order, b.order)
	if b.dual {
		j.extendDualMoments(added)
		j.SymmetricDot(j.stageValue(stageMomentSquares), moments, moments, j.row)
	} else {
		j.extendPrimalMoments(added)
	}
	j.Mirror(kernels.Mirror{A: moments})
}

// solveEach gives each penalty of a stage its own factorisation.
func (j *job) solveEach(b block, st stage) error {
	for i, f := range st.fits {
		if j.careful && !slices.ContainsFunc(j.slots, func(slot int) bool { return j.doubtsFit(slot, f) }) {
			continue
		}
		b.fits, b.noises = st.fits[i:i+1], span{f.cells[0].noise, f.cells[len(f.cells)-1].noise + 1}
		b.rows = b.noises.len()
		j.restoreFeatures()
		j.solveByCholesky(&b)
		if err := j.fetch(&b); err != nil {
			return err
		}
	}
	return nil
}

// solveReduced solves all penalties of a stage from one tridiagonal form.
func (j *job) solveReduced(b block, st stage) error {
	j.reduce(&b)
	b.noises = span{0, len(j.family.noises)}
	for lo, size := 0, j.record.fits.Rows; lo < len(st.fits); lo += size {
		hi := min(lo+size, len(st.fits))
		b.fits, b.rows = st.fits[lo:hi], (hi-lo)*b.noises.len()
		j.solveShifts(&b, j.constants.ColRange(st.firstShift+lo, st.firstShift+hi))
		if err := j.fetch(&b); err != nil {
			return err
		}
	}
	return nil
}

// fetch waits for a block's records, and turns them into results.
func (j *job) fetch(b *block) error {
	if b.wants.integrals() {
		j.recordConvergence(b.width)
	}
	length := j.record.all.Cols
	if err := j.Download(j.records[:len(j.slots)*length], j.record.all); err != nil {
		return err
	}
	for i, slot := range j.slots {
		j.conclude(b, slot, reading{&j.record, j.records[i*length : (i+1)*length]})
	}
	return nil
}

func (j *job) fitColumn(b *block, column int) kernels.Matrix {
	return j.record.fits.Slice(0, len(b.fits), column, column+1)
}

func (j *job) solutionColumn(b *block, column int) kernels.Matrix {
	return j.record.solution.Slice(0, b.rows, column, column+1)
}
