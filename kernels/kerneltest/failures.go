package kerneltest

import (
	"context"
	"errors"
	"fmt"

	"github.com/randfeat/randfeat/kernels"
)

// checkFailures requires that each kind of failure is reported, and that the handle
// works again afterwards.
func checkFailures(b kernels.Backend) error {
	b.Begin(context.Background())
	if err := b.Reserve(kernels.Needs{Values: 1 << 50, Batch: 1}); !errors.Is(err, kernels.ErrOutOfMemory) {
		return unexpected("reserving 8 PiB", err, "ErrOutOfMemory")
	}
	var layout kernels.Layout
	cell := layout.Matrix(1, 1, 1)
	needs := kernels.Needs{Values: layout.Values(), Batch: 1}
	if err := b.Reserve(needs); err != nil {
		return fmt.Errorf("reserving after a refusal: %w", err)
	}
	if got := b.Footprint(needs); got < 8*int64(needs.Values) {
		return fmt.Errorf("the footprint of %d values is only %d bytes", needs.Values, got)
	}

	outside := cell
	outside.Offset = needs.Values
	b.Begin(context.Background())
	b.Map(kernels.Map{Dst: cell, Alpha: 1})
	b.Map(kernels.Map{Dst: outside, Alpha: 2})
	b.Map(kernels.Map{Dst: cell, Alpha: 3})
	if b.Wait() == nil {
		return errors.New("a view outside the reserved memory was accepted")
	}

	ctx, cancel := context.WithCancel(context.Background())
	b.Begin(ctx)
	cancel()
	b.Map(kernels.Map{Dst: cell, Alpha: 1, Beta: 1})
	if err := b.Wait(); !errors.Is(err, context.Canceled) {
		return unexpected("a cancelled context", err, "context.Canceled")
	}

	b.Begin(context.Background())
	value := []float64{0}
	if err := b.Download(value, cell); err != nil {
		return fmt.Errorf("after Begin: %w", err)
	}
	if value[0] == 3 || value[0] == 4 {
		return errors.New("an operation ran after a failure")
	}
	return nil
}

func unexpected(action string, err error, want string) error {
	if err == nil {
		return fmt.Errorf("%s gave no error, want %s", action, want)
	}
	return fmt.Errorf("%s: want %s, got: %w", action, want, err)
}
