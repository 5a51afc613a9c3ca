package pool

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type tally struct {
	runs    [40]int
	busy    [5]atomic.Bool
	clashed atomic.Bool
}

func (t *tally) Run(thread, part int) {
	if t.busy[thread].Swap(true) {
		t.clashed.Store(true)
	}
	t.runs[part]++
	t.busy[thread].Store(false)
}

func TestEachPartRunsOnce(t *testing.T) {
	task := new(tally)
	p := New(len(task.busy))
	defer p.Close()
	for round := range 20000 {
		parts := round % len(task.runs)
		p.For(parts, task)
		for part, runs := range task.runs {
			if runs > 1 || (runs == 1) != (part < parts) {
				t.Fatalf("part %d of %d ran %d times", part, parts, runs)
			}
		}
		clear(task.runs[:])
	}
	if task.clashed.Load() {
		t.Error("two parts shared a thread number")
	}
}

// meeting finishes only if all its parts run at once. The helpers then outlast the
// caller's patience.
type meeting struct{ arrived sync.WaitGroup }

func (m *meeting) Run(thread, _ int) {
	m.arrived.Done()
	m.arrived.Wait()
	if thread > 0 {
		time.Sleep(3 * patience)
	}
}

func TestSleepingThreadsWake(t *testing.T) {
	p := New(4)
	defer p.Close()
	for range 20 {
		m, done := new(meeting), make(chan struct{})
		m.arrived.Add(p.Threads())
		go func() { p.For(p.Threads(), m); close(done) }()
		select {
		case <-done:
		case <-time.After(time.Minute):
			t.Fatal("a thread slept through its task")
		}
		time.Sleep(3 * patience)
	}
}
