package backend

import (
	"context"
	"fmt"
	"math"

	"github.com/randfeat/randfeat/cpu"
	"github.com/randfeat/randfeat/kernels"
)

// The sizes of the tiny problem differ, so that a transposed operand shows.
const (
	checkBatch    = 2
	checkSamples  = 5
	checkInputs   = 3
	checkFeatures = 9
	// The Gram matrices have condition numbers near 10, so rounding stays a
	// hundred times below this.
	checkTolerance = 1e-12
)

// stage is the result of one step of the tiny problem.
type stage struct {
	name   string
	values []float64
}

// checkAgainstCPU names the first step of a tiny ridge problem where b differs
// from the CPU.
func checkAgainstCPU(b kernels.Backend) error {
	reference, err := cpu.New(cpu.Options{Threads: 1})
	if err != nil {
		return err
	}
	defer reference.Close()
	want, err := solveTiny(reference)
	if err != nil {
		return err
	}
	got, err := solveTiny(b)
	if err != nil {
		return err
	}
	for s, stage := range want {
		for i, w := range stage.values {
			if g := got[s].values[i]; !(math.Abs(g-w) <= checkTolerance*max(1, math.Abs(w))) {
				return fmt.Errorf("it gave %v for %v in the %s", g, w, stage.name)
			}
		}
	}
	return nil
}

// solveTiny draws data, makes features, and inverts the Cholesky factor of their
// Gram matrix.
func solveTiny(b kernels.Backend) ([]stage, error) {
	var layout kernels.Layout
	matrix := func(rows, cols int) kernels.Matrix { return layout.Matrix(checkBatch, rows, cols) }
	replicates, failed := matrix(1, 1), matrix(1, 1)
	x, w := matrix(checkSamples, checkInputs), matrix(checkFeatures, checkInputs)
	products, features := matrix(checkSamples, checkFeatures), matrix(checkSamples, checkFeatures)
	gram, inverse := matrix(checkSamples, checkSamples), matrix(checkSamples, checkSamples)
	if err := b.Reserve(kernels.Needs{Values: layout.Values(), Batch: checkBatch, Order: checkSamples}); err != nil {
		return nil, err
	}

	b.Begin(context.Background())
	b.Upload(replicates, []float64{0, 1})
	b.Normal(kernels.Normal{Dst: x, Replicates: replicates, Seed: 1, Array: 0})
	b.Normal(kernels.Normal{Dst: w, Replicates: replicates, Seed: 1, Array: 1})
	b.Product(kernels.Product{Dst: products, A: x, B: w.T(), Alpha: 1})
	b.Map(kernels.Map{Dst: features, A: products, F: kernels.Func{Kind: kernels.Activate, Activation: kernels.Tanh}, Alpha: 1})
	b.Product(kernels.Product{Dst: gram.Lower(), A: features, B: features.T(), Alpha: 1})
	b.Map(kernels.Map{Dst: gram.Diagonal(), Alpha: 1, Beta: 1})
	b.Cholesky(kernels.Cholesky{A: gram, Failed: failed})
	b.InvertLower(kernels.InvertLower{Dst: inverse, L: gram})

	var stages []stage
	for _, result := range []struct {
		name string
		view kernels.Matrix
	}{
		{"random draws", x}, {"product", products}, {"activation", features},
		{"Cholesky status", failed}, {"inverse of the Cholesky factor", inverse},
	} {
		values := make([]float64, result.view.Len())
		if err := b.Download(values, result.view); err != nil {
			return nil, err
		}
		stages = append(stages, stage{result.name, values})
	}
	return stages, nil
}
