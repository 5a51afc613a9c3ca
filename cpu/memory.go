package cpu

import (
	"fmt"
	"math"
	"sync"

	"github.com/randfeat/randfeat/cpu/internal/dense"
	"github.com/randfeat/randfeat/cpu/internal/host"
	"github.com/randfeat/randfeat/kernels"
)

const (
	// minScratch is the least length of a thread's scratch.
	minScratch = dense.Scratch
	// threadBytes covers a thread's stack and the runtime's records of it.
	threadBytes = 128 << 10
	// maxValues and maxOrder are far beyond any machine, and keep sizes from overflowing.
	maxValues = math.MaxInt / 32
	maxOrder  = min(1<<26, math.MaxInt>>10)
)

// division is how a handle's block is cut up, in values. Each is whole cache lines.
type division struct {
	views, shared, scratch, total int
}

func (b *backend) divide(needs kernels.Needs) division {
	lines := func(n int) int { return (n + 7) &^ 7 }
	d := division{
		views:   lines(needs.Values),
		scratch: lines(max(minScratch, vectorScratch(needs))),
	}
	if needs.Shifts > 0 {
		d.shared = lines(dense.TridiagonalWork(needs.Order))
	}
	d.total = d.views + d.shared + d.scratch*b.pool.Threads()
	return d
}

// scratch is one thread's workspace, which lasts for one operation. It starts on a
// cache line, and holds at least minScratch and vectorScratch(b.needs) values.
func (b *backend) scratch(thread int) []float64 {
	n := len(b.perThread) / b.pool.Threads()
	return b.perThread[thread*n : (thread+1)*n : (thread+1)*n]
}

func (b *backend) Footprint(needs kernels.Needs) int64 {
	if needs.Values > maxValues || max(needs.Order, needs.Shifts) > maxOrder {
		return math.MaxInt64
	}
	const pageTables = 512 // one 8-byte entry for each 4 KiB
	size := host.Size(b.divide(needs).total)
	return size + size/pageTables + threadBytes*int64(b.pool.Threads())
}

func (b *backend) FreeMemory() (int64, error) {
	free, err := host.Free()
	if err != nil {
		return 0, fmt.Errorf("cpu: %w", err)
	}
	return free + 8*int64(len(b.block.Values)), nil
}

func (b *backend) Reserve(needs kernels.Needs) error {
	if b.closed {
		return errClosed
	}
	if min(needs.Values, needs.Batch, needs.Order, needs.Shifts) < 0 {
		return fmt.Errorf("cpu: cannot reserve a negative amount: %+v", needs)
	}
	bytes, d := b.Footprint(needs), b.divide(needs)
	if bytes == math.MaxInt64 || d.total != len(b.block.Values) {
		if err := b.replaceBlock(d.total, bytes); err != nil {
			return err
		}
	}
	all := b.block.Values
	b.needs, b.mem = needs, all[:needs.Values:needs.Values]
	b.shared, b.perThread = all[d.views:][:d.shared:d.shared], all[d.views+d.shared:]
	return nil
}

// reserving keeps two handles from counting on the same free memory.
var reserving sync.Mutex

func (b *backend) replaceBlock(values int, bytes int64) error {
	if err := b.release(); err != nil {
		return err
	}
	reserving.Lock()
	defer reserving.Unlock()
	free, err := b.FreeMemory()
	if err != nil {
		return err
	}
	if bytes > free {
		return fmt.Errorf("cpu: %w: %d bytes are needed and %d are free", kernels.ErrOutOfMemory, bytes, free)
	}
	if b.block, err = host.Allocate(values); err != nil {
		return fmt.Errorf("cpu: %w: %d bytes are needed and %d are free, but the system refused: %w", kernels.ErrOutOfMemory, bytes, free, err)
	}
	return nil
}

func (b *backend) release() error {
	b.needs, b.mem, b.shared, b.perThread = kernels.Needs{}, nil, nil, nil
	return b.block.Release()
}

func (b *backend) Upload(dst kernels.Matrix, src []float64) {
	if !b.admit(kernels.CheckTransfer(dst, len(src), b.needs)) {
		return
	}
	for item := range dst.Batch {
		for r := range dst.Rows {
			src = src[copy(b.mem[dst.Index(item, r, 0):][:dst.Cols], src):]
		}
	}
}

func (b *backend) Download(dst []float64, src kernels.Matrix) error {
	if !b.admit(kernels.CheckTransfer(src, len(dst), b.needs)) {
		return b.err
	}
	for item := range src.Batch {
		for r := range src.Rows {
			dst = dst[copy(dst, b.mem[src.Index(item, r, 0):][:src.Cols]):]
		}
	}
	return nil
}
