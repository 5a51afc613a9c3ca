package throughput

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/backend"
)

const (
	// On the CPU, a problem with at most this many features in all gets a thread
	// to itself. A larger one is shared by all threads.
	smallProblem = 1 << 22
	// memoryShare of what is free may be reserved.
	memoryShare = 0.9
)

// team is the handles that work at once: one for each GPU, one for each CPU
// thread, or one with every CPU thread.
type team struct {
	selection *backend.Selection
	handles   []kernels.Backend
	jobs      []job
	batch     int
	bytes     int64 // of all the handles
}

// resize keeps open handles if it can, since a GPU is slow to open.
func (t *team) resize(workers int) error {
	if workers == len(t.handles) {
		return nil
	}
	if err := t.close(); err != nil {
		return err
	}
	for worker := range workers {
		b, err := t.selection.Open(worker, workers)
		if err != nil {
			return err
		}
		t.handles = append(t.handles, b)
	}
	return nil
}

func (t *team) close() (err error) {
	for _, b := range t.handles {
		err = errors.Join(err, b.Close())
	}
	t.handles = nil
	return err
}

// describe names the hardware, as in "2 × NVIDIA H100".
func (t *team) describe() string {
	name, count := t.selection.Devices[0], t.selection.MaxWorkers()
	switch {
	case count == 1:
		return name
	case t.selection.Name == backend.CPU:
		return fmt.Sprintf("%s, %d threads", name, count)
	case len(slices.Compact(slices.Clone(t.selection.Devices))) == 1:
		return fmt.Sprintf("%d × %s", count, name)
	}
	return strings.Join(t.selection.Devices, " + ")
}

// arrange chooses the number of workers, and the largest batch up to most that
// fits. Its error wraps [kernels.ErrOutOfMemory] if nothing does.
func (t *team) arrange(p problem, size Size, most int) error {
	onCPU := t.selection.Name == backend.CPU
	if !onCPU || size.Samples*size.Features <= smallProblem {
		if err := t.fit(p, t.selection.MaxWorkers(), most); !onCPU || !errors.Is(err, kernels.ErrOutOfMemory) {
			return err
		}
	}
	return t.fit(p, 1, most)
}

func (t *team) fit(p problem, workers, most int) error {
	if err := t.resize(workers); err != nil {
		return err
	}
	t.batch = most
	for _, b := range t.handles {
		free, err := b.FreeMemory()
		if err != nil {
			return err
		}
		if t.selection.Name == backend.CPU {
			free /= int64(workers)
		}
		t.batch = min(t.batch, b.Info().MaxBatch)
		for float64(b.Footprint(p.needs(t.batch))) > memoryShare*float64(free) {
			if t.batch == 1 {
				return fmt.Errorf("%w: needs %.3g GB of %.3g GB free", kernels.ErrOutOfMemory, float64(b.Footprint(p.needs(1)))/1e9, float64(free)/1e9)
			}
			t.batch = t.batch * 9 / 10
		}
	}
	t.bytes = 0
	for _, b := range t.handles {
		t.bytes += b.Footprint(p.needs(t.batch))
	}
	return nil
}

// start gives each worker a job, as arranged.
func (t *team) start(ctx context.Context, p problem) error {
	t.jobs = make([]job, len(t.handles))
	return t.each(func(worker int) (err error) {
		t.jobs[worker], err = p.start(ctx, t.handles[worker], t.batch)
		return err
	})
}

// sample has every worker repeat its job for at least the time given, and
// returns the team's seconds for one item.
func (t *team) sample(least time.Duration) (float64, error) {
	rates := make([]float64, len(t.jobs))
	err := t.each(func(worker int) error {
		var busy time.Duration
		items := 0
		for ; busy <= least; items += t.batch {
			if err := t.jobs[worker].restore(); err != nil {
				return err
			}
			start := time.Now()
			if err := t.jobs[worker].run(); err != nil {
				return err
			}
			busy += time.Since(start)
		}
		rates[worker] = float64(items) / busy.Seconds()
		return nil
	})
	total := 0.0
	for _, rate := range rates {
		total += rate
	}
	return 1 / total, err
}

func (t *team) each(work func(worker int) error) error {
	var group errgroup.Group
	for worker := range t.handles {
		group.Go(func() error { return work(worker) })
	}
	return group.Wait()
}
