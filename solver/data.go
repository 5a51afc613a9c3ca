package solver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/randfeat/randfeat/kernels"
)

// Data is what one cell of one replicate is fitted to. The truth is
// f(x) = intercept + Beta·x + xᵀGx − tr G, and Y is f at the rows of X plus noise.
type Data struct {
	X, W, G *mat.Dense // n×d, N×d and d×d
	Y, Beta []float64
}

// Data draws the data of a replicate again, for the cell with the given index.
func (r *Runner) Data(ctx context.Context, replicate, cell int) (Data, error) {
	if cell < 0 || cell >= len(r.plan.experiment.Cells) {
		return Data{}, fmt.Errorf("solver: there is no cell %d", cell)
	}
	if err := checkReplicates(replicate); err != nil {
		return Data{}, err
	}
	c := r.plan.experiment.Cells[cell]
	f := r.plan.families[slices.IndexFunc(r.plan.families, func(f *family) bool {
		return f.d == c.D && f.samples == c.Samples && f.activation == c.Activation
	})]
	r.backend.Begin(ctx)
	r.slots = append(r.slots[:0], 0)
	j := r.start(f, []int{replicate}, nil)
	j.drawData()

	var err error
	download := func(m kernels.Matrix) []float64 {
		values := make([]float64, m.Len())
		err = cmp.Or(err, j.Download(values, m))
		return values
	}
	data := Data{
		X: mat.NewDense(c.Samples, c.D, download(j.x)),
		W: mat.NewDense(c.Features, c.D, download(j.w.RowRange(0, c.Features))),
		Y: download(j.y.Row(slices.Index(f.noises, c.Noise))), Beta: download(j.record.beta),
	}
	if j.quadratic.Present() {
		data.G = mat.NewDense(c.D, c.D, download(j.quadratic))
	} else {
		data.G = mat.NewDense(c.D, c.D, nil)
	}
	return data, err
}
