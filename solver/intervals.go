package solver

import (
	"math"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/internal/ridge"
)

// estimateCoefficients records Shen and Bellec's estimates of all d coefficients,
// before their division by the degrees of freedom. In the dual form r and 1 − diag H
// both carry a factor κ, which cancels and is left out, so λ = 0 is no special case.
//
// The gain M = (FFᵀ + κI)⁻¹F exists a tile at a time. Where the block
// whitens its features, each tile is whitened here, and used before it is overwritten.
func (j *job) estimateCoefficients(b *block, root, inverse kernels.Matrix) {
	all := span{0, b.width}
	residuals, sums := j.residuals.RowRange(0, b.rows), j.slopeSums.Corner(b.rows, b.width)
	slopes := all.cols(j.row)
	if b.dual {
		residuals = j.solutions.RowRange(0, b.rows)
		j.Copy(j.rest, inverse.Diagonal())
	} else {
		j.Fill(j.rest, 1)
	}
	if !b.whitens() {
		j.Mirror(kernels.Mirror{A: inverse})
	}

	all.tiles(j.plan.tile, func(rows span) {
		gain := j.strip.RowRange(0, rows.len())
		switch {
		case b.whitens():
			j.whiten(rows, root)
			j.Mul(gain, rows.rows(j.whitened), root)
		case b.dual:
			j.Mul(gain, rows.rows(j.features), inverse)
		default:
			j.Mul(gain, rows.rows(inverse), all.rows(j.features))
			j.RowSums(kernels.RowSums{Dst: j.rest.T(), A: gain.T(), B: rows.rows(j.features).T(), Alpha: -1, Beta: 1})
		}
		for i := range b.rows {
			j.sumSlopes(sums.Row(i), rows, gain, residuals.Row(i))
		}
		if b.dual {
			j.sumSlopes(slopes, rows, kernels.Matrix{}, j.rest)
		}
	})
	if !b.dual {
		j.sumSlopes(slopes, all, kernels.Matrix{}, j.rest) // only now is 1 − diag H complete
	}
	j.TimesAdd(sums, 1, b.alpha, slopes)

	estimates := j.record.estimates.RowRange(0, b.rows)
	j.Mul(estimates, residuals, j.x)
	j.MulAdd(estimates, 1, sums, all.rows(j.w))
}

// sumSlopes sets some features' entries of the row dst, as [ridge.Ops.SlopeSums] does.
func (j *job) sumSlopes(dst kernels.Matrix, rows span, gain, weights kernels.Matrix) {
	source, slope := j.slopes, kernels.Func{}
	if !source.Present() {
		source, slope = j.features, j.family.slope()
	}
	j.SlopeSums(rows.cols(dst), slope, rows.rows(source), gain, weights, false)
}

func (f *family) slope() kernels.Func {
	return kernels.Func{Kind: kernels.Slope, Activation: f.activation}
}

// intervalCoverage is the share of the intervals that hold their coefficient, and the
// first coefficient's pivot. estimates are as recorded, and norm is the residual's.
func intervalCoverage(estimates, beta []float64, freedom, norm, quantile float64) (coverage, pivot float64) {
	covered := 0
	for i := len(beta) - 1; i >= 0; i-- {
		pivot = (estimates[i] - freedom*beta[i]) / norm
		if math.IsNaN(pivot) {
			return math.NaN(), math.NaN()
		}
		if math.Abs(pivot) <= quantile {
			covered++
		}
	}
	return float64(covered) / float64(len(beta)), pivot
}

// residualError estimates the relative error of a primal residual, which is a
// difference. It matters only where the features fit y almost exactly.
func residualError(solveError, targetSquares, residualSquares float64) float64 {
	return math.Sqrt(ridge.Epsilon * solveError * targetSquares / residualSquares)
}
