package study

import (
	"context"
	"errors"
)

var errPending = errors.New("study: this is not written yet")

// Run computes a study. Failed replicates are no error: see [Results.Failures].
func Run(ctx context.Context, spec Spec, o Options) (*Results, error) { return nil, errPending }

// Load reads a study's folder, finished or not, and changes nothing in it.
func Load(dir string) (*Results, error) { return nil, errPending }

// Merge is [Load], and then rewrites the folder's merged files.
func Merge(dir string) (*Results, error) { return nil, errPending }

// Prepare makes o.Dir a study's folder, or checks that it holds the same study, and
// computes nothing. A launcher calls it before it puts other files there.
func Prepare(spec Spec, o Options) error { return errPending }

// Forecast is what a run would take.
type Forecast struct {
	Backend string
	Devices []string
	Cells   int
	// Replicates is the number that the run covers, and Pending those not yet stored.
	Replicates, Pending int
	// Operations counts the floating-point operations of the pending replicates.
	Operations float64
	// Workers run side by side, each on Batch replicates at a time.
	Workers, Batch int
	// HostBytes is the process's peak memory, and DeviceBytes that of each GPU.
	HostBytes, DeviceBytes int64
	// Seconds is estimated from a briefly measured rate.
	Seconds float64
}

// Estimate plans a run as [Run] would, and writes nothing.
func Estimate(ctx context.Context, spec Spec, o Options) (Forecast, error) {
	return Forecast{}, errPending
}
