package solver

import "github.com/randfeat/randfeat/kernels"

// solveByCholesky computes a block of one penalty.
func (j *job) solveByCholesky(b *block) {
	inverse := j.workingGram(b)
	root := j.InverseRoot(j.root.Corner(b.order, b.order), inverse, j.fitColumn(b, fitFailed), b.fits[0].kappa)
	j.Mul(inverse.Lower(), root.T(), root)
	j.Sums(j.fitColumn(b, fitInverseTrace), inverse.Diagonal())
	j.SymmetricDot(j.fitColumn(b, fitInverseSquares), inverse, inverse, j.row)

	j.Solve(j.solutions.Corner(b.rows, b.order), j.rightHandSides(b), root, j.spare.Corner(b.rows, b.order))
	j.summarise(b)
	if b.wants.ppv {
		centre := j.row.ColRange(0, b.order)
		j.Mul(centre, j.centre.ColRange(0, b.order), root.T())
		j.Dots(j.fitColumn(b, fitCentreForm), centre, centre)
		if b.cached {
			j.SymmetricDot(j.fitColumn(b, fitMomentTrace), inverse, j.moments.Corner(b.order, b.order), j.row)
		}
	}
	if b.wants.predictive {
		j.predict(b, root)
	}
	if b.wants.intervals {
		j.estimateCoefficients(b, root, inverse)
	} else if b.whitens() {
		span{0, b.width}.tiles(j.plan.tile, func(rows span) { j.whiten(rows, root) })
	}
	if b.direct() {
		j.integrateDirectly(b)
	}
}

// workingGram is a copy of the Gram matrix that may be overwritten.
func (j *job) workingGram(b *block) kernels.Matrix {
	working := j.factor.Corner(b.order, b.order)
	if j.factor != j.gram {
		j.Copy(working, j.gram.Corner(b.order, b.order))
	}
	return working
}

// rightHandSides has a row for each noise level of b: y in the dual form, and Fy in
// the primal.
func (j *job) rightHandSides(b *block) kernels.Matrix {
	y := b.noises.rows(j.y)
	if b.dual {
		return y
	}
	projected := j.spare2.Corner(y.Rows, b.order)
	j.Mul(projected, y, j.features.RowRange(0, b.width).T())
	return projected
}

// whiten makes one tile of FL⁻ᵀ, in the place of features before that tile.
func (j *job) whiten(rows span, root kernels.Matrix) {
	j.Mul(rows.rows(j.whitened), rows.rows(j.features), root.T())
	j.spent = max(0, rows.hi-min(j.plan.tile, j.family.width))
}

// reduce brings the Gram matrix to tridiagonal form, and S to the same basis.
func (j *job) reduce(b *block) {
	working, basis := j.workingGram(b), j.root.Corner(b.order, b.order)
	j.Mirror(kernels.Mirror{A: working})
	j.Tridiagonalize(kernels.Tridiagonalize{A: working, Basis: basis, T: j.tridiagonal.ColRange(0, b.order)})
	if b.wants.ppv {
		j.Mul(working, basis, j.moments.Corner(b.order, b.order))
		j.Mul(j.rotated.Corner(b.order, b.order).Lower(), working, basis.T())
	}
}

// solveShifts computes a block of several penalties, after reduce.
func (j *job) solveShifts(b *block, shifts kernels.Matrix) {
	t, basis := j.tridiagonal.ColRange(0, b.order), j.root.Corner(b.order, b.order)
	j.Fill(j.fitColumn(b, fitFailed), 0) // a failure shows as NaN instead
	traces := kernels.ShiftedTraces{Dst: j.record.fits.Corner(len(b.fits), 3), T: t, Shifts: shifts}
	if b.wants.ppv {
		traces.S = j.rotated.Corner(b.order, b.order)
		centre := j.row.ColRange(0, b.order)
		j.Mul(centre, j.centre.ColRange(0, b.order), basis.T())
		j.ShiftedSolve(kernels.ShiftedSolve{Forms: j.fitColumn(b, fitCentreForm), T: t, Shifts: shifts, RHS: centre})
	}
	j.ShiftedTraces(traces)

	rhs, solutions := j.spare.Corner(b.noises.len(), b.order), j.spare2.Corner(b.rows, b.order)
	j.Mul(rhs, j.rightHandSides(b), basis.T())
	j.ShiftedSolve(kernels.ShiftedSolve{Solutions: solutions, T: t, Shifts: shifts, RHS: rhs})
	j.Mul(j.solutions.Corner(b.rows, b.order), solutions, basis)
	j.summarise(b)
}

// summarise records the inner products of a block's solutions, and sets b.alpha.
func (j *job) summarise(b *block) {
	features, solutions := j.features.RowRange(0, b.width), j.solutions.Corner(b.rows, b.order)
	y, targets := b.noises.rows(j.y), j.residuals.RowRange(0, b.rows)
	for i := range b.fits {
		j.Copy(targets.RowRange(i*y.Rows, (i+1)*y.Rows), y)
	}
	if b.dual {
		j.Dots(j.solutionColumn(b, solutionTarget), targets, solutions)
		j.Dots(j.solutionColumn(b, solutionResidual), solutions, solutions)
		if !b.wants.risk && !b.wants.intervals && !b.wants.predictive {
			return
		}
		b.alpha = j.alpha.Corner(b.rows, b.width)
		j.Mul(b.alpha, solutions, features.T())
	} else {
		b.alpha = solutions
		j.Dots(j.solutionColumn(b, solutionTarget), targets, targets)
		j.MulAdd(targets, -1, b.alpha, features)
		j.Dots(j.solutionColumn(b, solutionResidual), targets, targets)
	}
	j.Dots(j.solutionColumn(b, solutionAlpha), b.alpha, b.alpha)
	if !b.wants.risk {
		return
	}
	j.Dots(j.solutionColumn(b, solutionCross), b.alpha, j.cross.ColRange(0, b.width))
	j.Dots(j.solutionColumn(b, solutionCentre), b.alpha, j.table.Row(rowCentre).ColRange(0, b.width))
	if b.cached {
		applied := j.spare.Corner(b.rows, b.order)
		j.Mul(applied, solutions, j.moments.Corner(b.order, b.order))
		j.Dots(j.solutionColumn(b, solutionMoment), applied, solutions)
	}
}
