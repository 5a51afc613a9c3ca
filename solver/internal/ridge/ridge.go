// Package ridge holds the steps of a ridge fit that simulated studies and users'
// tables have in common.
//
// Feature matrices have a row for each feature and a column for each sample:
// F = σ(WXᵀ) is N×n. A narrower model is then a run of leading rows.
package ridge

import (
	"math"

	"github.com/randfeat/randfeat/kernels"
)

// Epsilon is the spacing of float64 values at 1.
const Epsilon = 0x1p-52

// Kappa is the ridge that the penalty λ adds to the Gram matrix: nNλ/d.
func Kappa(d, samples, features int, lambda float64) float64 {
	return float64(samples) * float64(features) * lambda / float64(d)
}

// InverseRoot factors gram + κI = LLᵀ and returns L⁻¹, held in dst. Only gram's
// lower triangle is read, and all of it is overwritten. failed is as in
// [kernels.Cholesky].
func (o Ops) InverseRoot(dst, gram, failed kernels.Matrix, kappa float64) kernels.Matrix {
	o.AddConstant(gram.Diagonal(), kappa)
	o.Cholesky(kernels.Cholesky{A: gram, Failed: failed})
	o.InvertLower(kernels.InvertLower{Dst: dst, L: gram})
	return dst.Lower()
}

// Solve sets each row of dst to (LLᵀ)⁻¹ times that row of rhs, given root = L⁻¹.
// scratch has the size of dst.
func (o Ops) Solve(dst, rhs, root, scratch kernels.Matrix) {
	o.Mul(scratch, rhs, root.T())
	o.Mul(dst, scratch, root)
}

// Spectrum holds the power sums of a Gram matrix's eigenvalues, before any ridge.
type Spectrum struct {
	Order             int
	Trace, SumSquares float64
}

// SolveError estimates the relative error of whatever is computed from the inverse
// of Γ = gram + κI, as ε‖Γ‖‖Γ⁻¹‖ in the Frobenius norm. inverseSquares is ‖Γ⁻¹‖².
// A Cholesky factorisation can succeed on a singular matrix, so every fit needs this.
func (s Spectrum) SolveError(kappa, inverseSquares float64) float64 {
	squares := s.SumSquares + kappa*(2*s.Trace+kappa*float64(s.Order))
	return Epsilon * math.Sqrt(squares) * math.Sqrt(inverseSquares)
}

// SlopeSums gives, for each feature k, dst[k] (+)= Σᵢ D[k,i]·m[k,i]·weights[i],
// where slope(z) is D = σ′(WXᵀ). dst and weights are rows, and m may be absent.
//
// Shen and Bellec's estimate of the coefficients is (Xᵀr + Wᵀg)/tr(I − H), where
// g is α∘(the sums with weights 1 − diag H) plus (the sums with m = (FFᵀ + κI)⁻¹F
// and weights r).
func (o Ops) SlopeSums(dst kernels.Matrix, slope kernels.Func, z, m, weights kernels.Matrix, add bool) {
	o.RowSums(kernels.RowSums{Dst: dst.T(), A: z, B: m, C: weights, F: slope, Alpha: 1, Beta: Keep(add)})
}
