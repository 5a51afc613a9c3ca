package solver

import "github.com/randfeat/randfeat/kernels"

// record is all that a block of fits sends to the host: one row for each replicate,
// so one copy fetches a whole batch. The other views are parts of that row.
type record struct {
	all kernels.Matrix

	stage    kernels.Matrix // one row of the stage's columns
	fits     kernels.Matrix // a row of the fit's columns for each penalty
	solution kernels.Matrix // a row of the solution's columns for each penalty and noise

	beta      kernels.Matrix // 1×d, the true coefficients
	estimates kernels.Matrix // k×d, their estimates times the degrees of freedom

	testErrors kernels.Matrix // k×m, the truth less the predictive mean
	testNorms  kernels.Matrix // 1×m, ‖a‖² in the dual form
	testForms  kernels.Matrix // 1×m, the quadratic form of the inverse Gram matrix
}

// What is known of a replicate at one width. Γ₀ is the Gram matrix without its ridge,
// and S the centred U in its space.
const (
	stageQuadraticTrace   = iota // tr G
	stageQuadraticSquares        // tr GGᵀ + tr GG
	stageGramTrace               // tr Γ₀
	stageGramSquares             // ‖Γ₀‖²
	stageMomentSquares           // ‖S‖²
	stageMomentTrace             // tr U
	stageLargestRho              // of two different weights
	stageLargestNorm             // of a weight
	stageColumns
)

// What is known of one penalty, with Γ = Γ₀ + κI. The first three are those of
// kernels.ShiftedTraces.
const (
	fitInverseTrace   = iota // tr Γ⁻¹
	fitInverseSquares        // ‖Γ⁻¹‖²
	fitMomentTrace           // tr Γ⁻¹S
	fitCentreForm            // cᵀΓ⁻¹c, for U's centre c in Γ's space
	fitFailed                // 1 if Cholesky failed
	fitColumns
)

// What is known of one penalty and noise level.
const (
	solutionTarget   = iota // yᵀv in the dual form, and ‖y‖² in the primal
	solutionResidual        // ‖v‖² in the dual form, and ‖r‖² in the primal
	solutionAlpha           // ‖α‖²
	solutionCross           // αᵀV
	solutionCentre          // αᵀc
	solutionMoment          // αᵀ(U − ccᵀ)α
	solutionColumns
)

func newRecord(layout *kernels.Layout, batch int, f *family, points int) record {
	var r record
	noises, fits, intervals := len(f.noises), max(1, f.mostShifts()), 0
	if f.wants.intervals {
		intervals = f.d
	}
	sizes := [...][2]int{
		{1, stageColumns}, {fits, fitColumns}, {fits * noises, solutionColumns},
		{1, f.d}, {noises, intervals}, {noises, points}, {1, points}, {1, points},
	}
	length := 0
	for _, size := range sizes {
		length += size[0] * size[1]
	}
	r.all = layout.Matrix(batch, 1, length)
	var parts [len(sizes)]kernels.Matrix
	start := 0
	for i, size := range sizes {
		if size[1] > 0 {
			parts[i] = carve(r.all, start, size[0], size[1])
			start += size[0] * size[1]
		}
	}
	r.stage, r.fits, r.solution, r.beta = parts[0], parts[1], parts[2], parts[3]
	r.estimates, r.testErrors, r.testNorms, r.testForms = parts[4], parts[5], parts[6], parts[7]
	return r
}

// reading is one replicate's record on the host.
type reading struct {
	*record
	values []float64
}

// row is row i of one of the record's parts.
func (r reading) row(part kernels.Matrix, i int) []float64 {
	start := part.Index(0, i, 0) - r.all.Offset
	return r.values[start : start+part.Cols]
}
