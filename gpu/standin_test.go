//go:build cuda

package gpu_test

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/randfeat/randfeat/gpu"
	"github.com/randfeat/randfeat/gpu/internal/device"
	"github.com/randfeat/randfeat/gpu/internal/nvidia"
)

// rig calls the stand-in directly, in order to make the mistakes that it must catch.
type rig struct {
	stream          cu.Stream
	mirror          cu.Function
	blas            nvidia.Blas
	memory, foreign cu.DevicePtr
}

const rigValues = 100

func newRig(t *testing.T) *rig {
	t.Helper()
	_, err := gpu.Versions()
	must(t, err)
	runtime.LockOSThread()
	r := &rig{}
	for index, memory := range []*cu.DevicePtr{&r.foreign, &r.memory} {
		context, err := cu.Device(index).RetainPrimaryCtx()
		must(t, err)
		must(t, cu.SetCurrentContext(context))
		*memory, err = cu.MemAlloc(8 * rigValues)
		must(t, err)
	}
	module, err := cu.LoadData(device.PTX)
	must(t, err)
	r.mirror, err = module.Function(string(device.Mirror))
	must(t, err)
	r.stream, err = cu.MakeStream(cu.NonBlocking)
	must(t, err)
	workspace, err := cu.MemAlloc(nvidia.BlasWorkspace)
	must(t, err)
	must(t, r.blas.Open(r.stream, workspace))
	return r
}

// launch mirrors the upper triangle of a 10×10 matrix whose rows are stride apart.
func (r *rig) launch(a cu.DevicePtr, stride uint64, gridZ, blockY int) error {
	grid, block := nvidia.Dim3{X: 1, Y: 1, Z: gridZ}, nvidia.Dim3{X: device.Panel, Y: blockY, Z: 1}
	return nvidia.Launch(r.mirror, grid, block, r.stream, []uint64{uint64(a), 0, stride, 1, 1, 10, 2})
}

func (r *rig) square(lead int) error {
	a, dst := nvidia.Matrix{Data: r.memory, Lead: lead}, nvidia.Matrix{Data: r.memory + 8*50, Lead: lead}
	return r.blas.Gemm(1, 5, 5, 5, 1, a, a, 0, dst)
}

func TestStandInCatchesMistakes(t *testing.T) {
	if !inChild(t, "RANDFEAT_STANDIN_DEVICES=2") {
		return
	}
	r := newRig(t)
	host := make([]float64, rigValues)
	must(t, r.launch(r.memory, 10, 1, device.MirrorRows))
	must(t, r.square(5))
	must(t, nvidia.Copy(nvidia.ToHost, nvidia.Rows{Device: r.memory, Host: host, Width: rigValues, Height: 1}, r.stream))
	early := host[0]
	must(t, r.stream.Synchronize())
	if early != 0 || !math.IsNaN(host[0]) {
		t.Errorf("new memory read as %v before the wait and %v after, want 0 and NaN", early, host[0])
	}

	withoutContext := make(chan error)
	go func() { withoutContext <- r.square(5) }()
	for mistake, err := range map[string]error{
		"a thread with no context":  <-withoutContext,
		"a host pointer":            r.launch(cu.DevicePtr(uintptr(unsafe.Pointer(&host[0]))), 10, 1, device.MirrorRows),
		"another device's pointer":  r.launch(r.foreign, 10, 1, device.MirrorRows),
		"a grid over its limit":     r.launch(r.memory, 10, 65536, device.MirrorRows),
		"a block over its bounds":   r.launch(r.memory, 10, 1, 2*device.MirrorRows),
		"a short leading dimension": r.square(4),
		"an operand past its end":   r.square(12),
	} {
		if err == nil {
			t.Errorf("%s was accepted", mistake)
		}
	}
	if !readFaults(r.memory) {
		t.Error("the host could read device memory")
	}

	must(t, nvidia.Copy(nvidia.ToDevice, nvidia.Rows{Device: r.memory, Host: make([]float64, rigValues), Width: rigValues, Height: 1}, r.stream))
	must(t, r.launch(r.memory, 11, 1, device.MirrorRows))
	mustFail(t, r.stream.Synchronize(), "IllegalAddress")
}

func readFaults(address cu.DevicePtr) (faulted bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { faulted = recover() != nil }()
	runtime.KeepAlive(*(*float64)(unsafe.Add(nil, address)) + 1)
	return false
}
