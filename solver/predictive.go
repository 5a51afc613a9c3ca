package solver

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/internal/ridge"
)

// drawTests draws the new inputs that predictive coverage is averaged over.
func (j *job) drawTests() {
	j.drawInputs(j.testX, arrayTestX)
	j.truth(j.testTruth, j.testX)
	j.Mul(j.testFeatures, j.w, j.testX.T())
	j.Activate(j.testFeatures, j.family.activation, j.testFeatures)
}

// extendTests adds new features to the dual form's Fᵀa and ‖a‖² at each test point.
func (j *job) extendTests(added span) {
	tests := added.rows(j.testFeatures)
	j.Accumulate(j.testGram, added.rows(j.features).T(), tests, added.lo == 0)
	j.RowSums(kernels.RowSums{Dst: j.record.testNorms.T(), A: tests.T(), B: tests.T(), Alpha: 1, Beta: ridge.Keep(added.lo > 0)})
}

// predict records the error of the predictive mean, and what its variance needs, at
// each test point.
func (j *job) predict(b *block, root kernels.Matrix) {
	tests, errors := j.testFeatures.RowRange(0, b.width), j.record.testErrors.RowRange(0, b.rows)
	j.Copy(errors, j.testTruth)
	j.MulAdd(errors, -1, b.alpha, tests)
	if b.dual {
		tests = j.testGram
	}
	whitened := j.testWhitened.RowRange(0, b.order)
	j.Mul(whitened, root, tests)
	j.Dots(j.record.testForms.T(), whitened.T(), whitened.T())
}

// predictiveCoverage is the chance that a new y falls in the predictive interval:
// the mean over test points, with the noise integrated exactly.
func (o outcome) predictiveCoverage(scale, noise, quantile float64) float64 {
	errors, norms, forms := o.row(o.testErrors, o.index), o.row(o.testNorms, 0), o.row(o.testForms, 0)
	sd, total := math.Sqrt(noise), 0.0
	for i, miss := range errors {
		variance := scale * o.spread(norms[i], forms[i])
		half, miss := quantile*math.Sqrt(variance), math.Abs(miss)
		switch {
		case !(variance > 0) || math.IsNaN(miss):
			return math.NaN()
		case noise > 0:
			total += distuv.UnitNormal.CDF((half-miss)/sd) - distuv.UnitNormal.CDF((-half-miss)/sd)
		case miss <= half:
			total++
		}
	}
	return total / float64(len(errors))
}
