package solver

import (
	"math"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/internal/ridge"
)

// The arrays of the random stream. Stored studies depend on these numbers.
const (
	arrayX uint32 = iota
	arrayW
	arrayBeta
	arrayQuadratic
	arrayNoise
	arrayTestX
)

func (j *job) draw(dst kernels.Matrix, array uint32) {
	j.Normal(kernels.Normal{Dst: dst, Replicates: j.replicates, Seed: j.plan.experiment.Seed, Array: array})
}

// drawData draws X, W, the truth, and a y for each noise level.
func (j *job) drawData() {
	e, d := &j.plan.experiment, float64(j.family.d)
	j.drawInputs(j.x, arrayX)
	j.drawWeights()
	j.draw(j.record.beta, arrayBeta)
	j.rescaleRows(j.record.beta, math.Sqrt(e.Signal))
	if j.quadratic.Present() {
		j.draw(j.quadratic, arrayQuadratic)
		j.Scale(j.quadratic, math.Sqrt(e.Nonlinear)/d, j.quadratic)
		j.Sums(j.stageValue(stageQuadraticTrace), j.quadratic.Diagonal())
	}

	truth, noise := j.residuals.Row(0), j.row.ColRange(0, j.family.samples)
	j.truth(truth, j.x)
	j.draw(noise, arrayNoise)
	j.Times(j.y, noise, j.constants.ColRange(0, j.y.Rows).T())
	j.Add(j.y, 1, truth)
}

func (j *job) drawInputs(x kernels.Matrix, array uint32) {
	j.draw(x, array)
	if j.plan.experiment.Design == Sphere {
		j.rescaleRows(x, math.Sqrt(float64(j.family.d)))
	}
}

func (j *job) drawWeights() {
	j.draw(j.w, arrayW)
	if j.plan.experiment.Design == Sphere {
		j.rescaleRows(j.w, 1)
		j.Fill(j.norms, 1)
		return
	}
	j.Scale(j.w, 1/math.Sqrt(float64(j.family.d)), j.w)
	if j.family.wants.integrals() {
		inverse := j.row.ColRange(0, j.w.Rows)
		j.Dots(j.norms.T(), j.w, j.w)
		j.Map(kernels.Map{Dst: inverse, A: j.norms, F: kernels.Func{Kind: kernels.InverseSqrt}, Alpha: 1})
		j.Map(kernels.Map{Dst: j.norms, A: j.norms, F: kernels.Func{Kind: kernels.Sqrt}, Alpha: 1})
		j.Times(j.directions, j.w, inverse.T())
	}
}

// rescaleRows gives every row of m the same length.
func (j *job) rescaleRows(m kernels.Matrix, length float64) {
	scales := j.row.ColRange(0, m.Rows)
	j.Dots(scales.T(), m, m)
	j.Map(kernels.Map{Dst: scales, A: scales, F: kernels.Func{Kind: kernels.InverseSqrt}, Alpha: length})
	j.Times(m, m, scales.T())
}

// truth sets the row dst to f(x) = β₀ + β·x + xᵀGx − tr G at each row of x.
func (j *job) truth(dst, x kernels.Matrix) {
	if j.quadratic.Present() {
		j.quadraticForms(dst, x)
		j.Add(dst, -1, j.stageValue(stageQuadraticTrace))
	}
	j.Accumulate(dst, j.record.beta, x.T(), !j.quadratic.Present())
	if intercept := j.plan.experiment.Intercept; intercept != 0 {
		j.AddConstant(dst, intercept)
	}
}

// quadraticForms sets the row dst to xᵀGx at each row of x.
func (j *job) quadraticForms(dst, x kernels.Matrix) {
	for lo, size := 0, ridge.TileSize(x.Rows, j.plan.tile); lo < x.Rows; lo += size {
		hi := min(lo+size, x.Rows)
		product := j.quadraticRow.RowRange(0, hi-lo)
		j.Mul(product, x.RowRange(lo, hi), j.quadratic)
		j.Dots(dst.ColRange(lo, hi).T(), product, x.RowRange(lo, hi))
	}
}

func (j *job) stageValue(column int) kernels.Matrix { return j.record.stage.Col(column) }
