package cpu

import (
	"errors"

	"github.com/randfeat/randfeat/kernels"
)

// vectorState is what the entrywise and shifted operations keep in a handle, such
// as the tasks that they give to the pool.
type vectorState struct{}

// vectorScratch is the number of values that they need in each thread's scratch.
func vectorScratch(kernels.Needs) int { return 0 }

var errPending = errors.New("cpu: this operation is not written yet")

func (b *backend) Normal(kernels.Normal)               { b.admit(errPending) }
func (b *backend) Map(kernels.Map)                     { b.admit(errPending) }
func (b *backend) RowSums(kernels.RowSums)             { b.admit(errPending) }
func (b *backend) ArcCosine(kernels.ArcCosine)         { b.admit(errPending) }
func (b *backend) Series(kernels.Series)               { b.admit(errPending) }
func (b *backend) ShiftedSolve(kernels.ShiftedSolve)   { b.admit(errPending) }
func (b *backend) ShiftedTraces(kernels.ShiftedTraces) { b.admit(errPending) }
