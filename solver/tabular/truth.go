package tabular

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/tabular/internal/design"
	"github.com/randfeat/randfeat/solver/tabular/internal/engine"
)

// Truth is a regression function and a noise that [Calibrate] plants on the inputs.
type Truth string

// The truths.
const (
	// LinearTruth is linear in a random direction, with normal noise.
	LinearTruth Truth = "linear"
	// UnevenTruth is the same, with noise that grows away from the middle of that direction.
	UnevenTruth Truth = "uneven-noise"
	// QuadraticTruth adds a random quadratic with the variance of the linear part.
	// Each replicate draws its own, so that no one draw decides the verdict.
	QuadraticTruth Truth = "quadratic"
	// FittedTruth is an independent tanh fit to the real target, with its
	// residuals r/√(1 − h) as noise, under random signs.
	FittedTruth Truth = "tanh-fit"
)

// quadraticTerms is the most products of two directions in the random quadratic.
const quadraticTerms = 16

// truths lists the truths in the order of a [Calibration].
var truths = []Truth{LinearTruth, UnevenTruth, QuadraticTruth, FittedTruth}

// plant is a truth on the table's rows.
type plant struct {
	mean, spread []float64 // of each row's target
	slopes       []float64 // averaged over the rows, in standardised units
}

// planter draws targets from the truths.
type planter struct {
	*table
	plants map[Truth]plant
	signal float64 // the linear part's standard deviation
}

// draw gives one replicate's target under a truth, and its true slopes.
func (p *planter) draw(truth Truth, replicate int) (y, slopes []float64) {
	base := p.plants[truth]
	y, slopes = slices.Clone(base.mean), base.slopes
	if truth == QuadraticTruth {
		quadratic := p.quadraticPlant(replicate)
		quadratic.rescale(p.signal)
		floats.Add(y, quadratic.mean)
		slopes = floats.AddTo(quadratic.slopes, quadratic.slopes, slopes)
	}
	row := slices.Index(truths, truth)
	for i := range y {
		noise := kernels.NormalAt(p.options.Seed, uint32(replicate), noiseArray, row, i)
		if truth == FittedTruth {
			noise = math.Copysign(1, noise)
		}
		y[i] += base.spread[i] * noise
	}
	return y, slopes
}

// planter makes the truths. The synthetic ones take their signal and noise from the fitted one.
func (t *table) planter(ctx context.Context, b kernels.Backend) (*planter, error) {
	fit, heldOutRMSE, err := t.fittedPlant(ctx, b)
	if err != nil {
		return nil, err
	}
	_, total := design.Moments(t.data.Y)
	noise := max(heldOutRMSE, total/1000)
	signal := math.Sqrt(max(total*total-noise*noise, total*total/10))

	linear := plant{spread: slices.Repeat([]float64{noise}, t.rows)}
	linear.mean, linear.slopes = t.direction(0, 0)
	linear.rescale(signal)

	uneven := linear
	uneven.spread = make([]float64, t.rows)
	middle, _ := design.Moments(linear.mean)
	for i, v := range linear.mean {
		s := (v - middle) / signal
		uneven.spread[i] = noise * math.Sqrt(0.2+0.8*s*s)
	}
	plants := map[Truth]plant{LinearTruth: linear, UnevenTruth: uneven, QuadraticTruth: linear, FittedTruth: fit}
	return &planter{t, plants, signal}, nil
}

// rescale gives the regression function a standard deviation, unless it is constant.
func (p plant) rescale(deviation float64) {
	if _, spread := design.Moments(p.mean); spread > 0 {
		floats.Scale(deviation/spread, p.mean)
		floats.Scale(deviation/spread, p.slopes)
	}
}

// direction draws random direction k, and gives each row's component along it.
func (t *table) direction(replicate, k int) (components, u []float64) {
	d := len(t.columns)
	u, components = make([]float64, d), make([]float64, t.rows)
	for j := range u {
		u[j] = kernels.NormalAt(t.options.Seed, uint32(replicate), truthArray, k, j)
	}
	for i, group := range t.groups.Of {
		components[i] = floats.Dot(t.inputs.RawRowView(group)[:d], u)
	}
	return components, u
}

// quadraticPlant is Σ (u·z)(v·z) over random pairs of directions.
func (t *table) quadraticPlant(replicate int) plant {
	p := plant{mean: make([]float64, t.rows), slopes: make([]float64, len(t.columns))}
	for k := range min(len(t.columns), quadraticTerms) {
		left, u := t.direction(replicate, 1+2*k)
		right, v := t.direction(replicate, 2+2*k)
		floats.AddScaled(p.slopes, floats.Sum(right)/float64(t.rows), u)
		floats.AddScaled(p.slopes, floats.Sum(left)/float64(t.rows), v)
		floats.Mul(left, right)
		floats.Add(p.mean, left)
	}
	return p
}

// fittedPlant fits the real target with fresh tanh features. Features of the fit's
// own activation would make a truth that it finds too easy.
func (t *table) fittedPlant(ctx context.Context, b kernels.Backend) (p plant, heldOutRMSE float64, err error) {
	problem := t.problem(t.drawWeights(1), kernels.Tanh)
	problem.Ridges, problem.Slopes = len(lambdaGrid), &engine.SlopeTerms{}
	var linear *mat.Dense
	if t.slopes == AverageSlopes {
		linear = t.linearSlopes()
		problem.Slopes.Linear = linear
	}
	run, err := t.solve(ctx, b, problem, nil)
	if err != nil {
		return p, 0, err
	}
	p = plant{make([]float64, t.rows), make([]float64, t.rows), apply(run.Slopes.Effect, run.Alpha)}
	if linear != nil {
		floats.Add(p.slopes, apply(linear, run.linear))
	}
	for i, group := range t.groups.Of {
		m := t.groups.Size[group]
		residual := t.deviation(run.response, t.data.Y, i) + run.Residual[group]/t.groups.Root[group]
		p.mean[i] = t.data.Y[i] - residual
		if free := (m - 1 + run.Slack[group]) / m; free > 0 {
			p.spread[i] = residual / math.Sqrt(free)
		}
	}
	return p, run.rootMeanSquare(), nil
}
