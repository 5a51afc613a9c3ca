// Package backend chooses between the CPU and CUDA, and opens handles for workers.
package backend

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/randfeat/randfeat/cpu"
	"github.com/randfeat/randfeat/gpu"
	"github.com/randfeat/randfeat/kernels"
)

// The names that [Select] and [Open] take.
const (
	// Auto is CUDA where a device opens and passes its check, and else the CPU.
	Auto = "auto"
	CPU  = "cpu"
	CUDA = "cuda"
)

// Options narrows the hardware to use. The zero Options uses all of it.
type Options struct {
	// Workers caps the CPU threads. 0 allows every core.
	Workers int
	// Devices are the GPUs to use, numbered as CUDA_VISIBLE_DEVICES leaves them.
	// None means all. Naming a device makes Auto mean CUDA.
	Devices []int
}

// OptionError is a mistake in what was asked for, as opposed to hardware that
// fails to open.
type OptionError struct {
	// Option is named as its command-line flag is, without the dashes.
	Option string
	Reason string
}

func (e *OptionError) Error() string { return e.Option + ": " + e.Reason }

func optionError(option, format string, args ...any) error {
	return &OptionError{Option: option, Reason: fmt.Sprintf(format, args...)}
}

// Validate returns an [*OptionError] for a mistake that shows without looking at
// the hardware, so it also suits a request that another machine will run.
func (o Options) Validate(name string) error {
	switch {
	case name != Auto && name != CPU && name != CUDA:
		return optionError("backend", "unknown backend %q: choose auto, cpu or cuda", name)
	case o.Workers < 0:
		return optionError("workers", "must be positive, or 0 for every core, not %d", o.Workers)
	case name == CPU && len(o.Devices) > 0:
		return optionError("devices", "chooses GPUs, so it does not go with the cpu backend")
	}
	for i, index := range o.Devices {
		if index < 0 {
			return optionError("devices", "GPUs are numbered from 0, so there is no GPU %d", index)
		}
		if slices.Contains(o.Devices[:i], index) {
			return optionError("devices", "GPU %d is named twice", index)
		}
	}
	return nil
}

// Selection is the hardware that [Select] chose. It holds nothing open, and is
// safe for concurrent use.
type Selection struct {
	// Name is CPU or CUDA.
	Name string
	// Fallback is one line that says why Auto chose the CPU, or else empty.
	Fallback string
	// Devices describes the processor, or each GPU in the order of its worker.
	Devices []string

	threads int
	indices []int
	driver  driver
}

// driver is the way to the GPUs, which tests replace.
type driver struct {
	devices func() ([]gpu.Device, error)
	open    func(index int) (kernels.Backend, error)
}

// Select chooses the hardware for a backend's name. A mistake in name or o gives
// an [*OptionError]; any other error says why the backend cannot be used.
func Select(name string, o Options) (*Selection, error) {
	return driver{gpu.Devices, gpu.Open}.choose(name, o)
}

// Open returns one handle: the CPU with every core, or the first GPU.
func Open(name string) (kernels.Backend, error) {
	s, err := Select(name, Options{})
	if err != nil {
		return nil, err
	}
	return s.Open(0, 1)
}

func (d driver) choose(name string, o Options) (*Selection, error) {
	if err := o.Validate(name); err != nil {
		return nil, err
	}
	if name == CPU {
		return selectCPU(o.Workers, "")
	}
	s, err := d.selectCUDA(o.Devices)
	if err != nil && name == Auto && len(o.Devices) == 0 {
		return selectCPU(o.Workers, "using the CPU: "+err.Error())
	}
	return s, err
}

func selectCPU(workers int, fallback string) (*Selection, error) {
	b, err := cpu.New(cpu.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	// GOMAXPROCS, unlike the number of cores, follows a container's CPU limit.
	threads := runtime.GOMAXPROCS(0)
	if workers > 0 {
		threads = min(threads, workers)
	}
	return &Selection{Name: CPU, Fallback: fallback, Devices: []string{b.Info().Device}, threads: threads}, b.Close()
}

func (d driver) selectCUDA(indices []int) (*Selection, error) {
	visible, err := d.devices()
	if err != nil {
		return nil, err
	}
	if len(visible) == 0 {
		return nil, errors.New("no GPU is visible")
	}
	s := &Selection{Name: CUDA, indices: slices.Clone(indices), driver: d}
	if len(indices) == 0 {
		for _, device := range visible {
			s.indices = append(s.indices, device.Index)
		}
	}
	for _, index := range s.indices {
		at := slices.IndexFunc(visible, func(device gpu.Device) bool { return device.Index == index })
		if at < 0 {
			return nil, optionError("devices", "there is no GPU %d: the last visible one is %d", index, len(visible)-1)
		}
		s.Devices = append(s.Devices, visible[at].Name)
	}
	b, err := s.Open(0, 1)
	if err != nil {
		return nil, err
	}
	return s, b.Close()
}

// MaxWorkers is the most handles worth opening at once: one for each CPU thread
// allowed, or one for each GPU.
func (s *Selection) MaxWorkers() int {
	if s.Name == CUDA {
		return len(s.indices)
	}
	return s.threads
}

// Open returns the handle of one worker, counted from 0, of at most MaxWorkers.
// On the CPU it has that worker's share of the threads. On CUDA it is the
// worker's own device, which has first solved a tiny problem as the CPU does.
func (s *Selection) Open(worker, workers int) (kernels.Backend, error) {
	if worker < 0 || worker >= workers || workers > s.MaxWorkers() {
		return nil, fmt.Errorf("no worker %d of %d: the %s backend takes at most %d", worker, workers, s.Name, s.MaxWorkers())
	}
	if s.Name == CPU {
		return cpu.New(cpu.Options{Threads: share(s.threads, worker, workers)})
	}
	index := s.indices[worker]
	b, err := s.driver.open(index)
	if err != nil {
		return nil, err
	}
	if err := checkAgainstCPU(b); err != nil {
		_ = b.Close() // the failed check is the error to report
		return nil, fmt.Errorf("GPU %d (%s) failed its check against the CPU: %w", index, s.Devices[worker], err)
	}
	return b, nil
}

// share is one worker's part of total, split as evenly as whole numbers allow.
func share(total, worker, workers int) int {
	return (total + workers - 1 - worker) / workers
}
