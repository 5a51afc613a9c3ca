package solver

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/internal/ridge"
)

// Runner computes batches of replicates on one backend. Like its backend, it belongs
// to one goroutine at a time. Run allocates no memory, except to judge a long series
// at very small d.
type Runner struct {
	plan    *Plan
	backend kernels.Backend
	batch   int
	job     job

	// slots are the places, in the caller's batch, of the replicates being computed.
	slots []int
	// ids and records are the host's side of the replicates' numbers and the downloads.
	ids, records []float64
	// doubted marks the results to be computed again without the cached moments.
	doubted []bool
}

// NewRunner reserves b's memory for up to batch replicates at a time. The error
// wraps [kernels.ErrOutOfMemory] if they do not fit. The runner is valid until b
// next reserves.
func (p *Plan) NewRunner(b kernels.Backend, batch int) (*Runner, error) {
	if batch < 1 {
		return nil, fmt.Errorf("solver: the batch must be positive, not %d", batch)
	}
	b.Begin(context.Background())
	if err := b.Reserve(p.Needs(batch)); err != nil {
		return nil, err
	}
	return &Runner{
		plan: p, backend: b, batch: batch,
		slots: make([]int, 0, batch), ids: make([]float64, batch),
		records: make([]float64, batch*p.recordLength()), doubted: make([]bool, batch*len(p.experiment.Cells)),
	}, nil
}

// Run computes every cell of the given replicates, numbered from 0. Cell c of
// replicates[i] goes to results[i·cells + c].
//
// A fit that fails gets a status, and is no error. After an error, which may be
// ctx's, the results are undefined.
func (r *Runner) Run(ctx context.Context, replicates []int, results []Result) error {
	cells := len(r.plan.experiment.Cells)
	if len(replicates) > r.batch || len(results) < len(replicates)*cells {
		return fmt.Errorf("solver: %d replicates of %d cells, with room for %d replicates and %d results",
			len(replicates), cells, r.batch, len(results))
	}
	if err := checkReplicates(replicates...); err != nil || len(replicates) == 0 {
		return err
	}
	results = results[:len(replicates)*cells]
	for i := range results {
		results[i] = blankResult(OK, 0)
	}
	clear(r.doubted)
	r.backend.Begin(ctx)
	for _, f := range r.plan.families {
		if err := r.runFamily(f, replicates, results); err != nil {
			return err
		}
	}
	for i := range results {
		results[i].settle()
	}
	return nil
}

func checkReplicates(replicates ...int) error {
	for _, replicate := range replicates {
		if replicate < 0 || replicate > math.MaxUint32 {
			return fmt.Errorf("solver: replicate %d is outside 0 to 2³² − 1", replicate)
		}
	}
	return nil
}

// runFamily takes the planned routes for the whole batch, and then the careful route
// for the replicates that need it.
func (r *Runner) runFamily(f *family, replicates []int, results []Result) error {
	r.slots = r.slots[:0]
	for slot := range replicates {
		r.slots = append(r.slots, slot)
	}
	j := r.start(f, replicates, results)
	j.prepare()
	// At N = n the primal form needs the dual's training error, so it comes second.
	if err := cmp.Or(j.sweep(f.dual), j.sweep(f.primal)); err != nil {
		return err
	}

	r.slots = r.slots[:0]
	for slot := range replicates {
		if j.doubtsAny(slot, f.dual.stages) {
			r.slots = append(r.slots, slot)
		}
	}
	if len(r.slots) == 0 {
		return nil
	}
	j = r.start(f, replicates, results)
	j.careful = true
	j.prepare()
	return j.sweep(sweep{stages: f.dual.stages, dual: true})
}

// start begins a job for the replicates in r.slots.
func (r *Runner) start(f *family, replicates []int, results []Result) *job {
	r.job = job{
		Ops: ridge.Ops{Backend: r.backend}, Runner: r, family: f,
		workspace: r.plan.newWorkspace(f, len(r.slots)), results: results,
	}
	for i, slot := range r.slots {
		r.ids[i] = float64(replicates[slot])
	}
	r.backend.Upload(r.job.replicates, r.ids[:len(r.slots)])
	r.backend.Upload(r.job.constants, f.constants)
	return &r.job
}

// job is the work of one family on one batch. Its methods queue backend operations,
// and only fetch waits for them.
type job struct {
	ridge.Ops
	*Runner
	family *family
	workspace
	results []Result

	// careful computes only the doubted results, each from its own factorisation.
	careful bool
	// spent is how many leading features the whitened ones have overwritten.
	spent int
}

// prepare draws the data, and makes what all widths and penalties share.
func (j *job) prepare() {
	j.Fill(j.record.all, 0)
	j.drawData()
	j.Mul(j.features, j.w, j.x.T())
	if j.slopes.Present() {
		j.Map(kernels.Map{Dst: j.slopes, A: j.features, F: j.family.slope(), Alpha: 1})
	}
	j.Activate(j.features, j.family.activation, j.features)
	if j.family.wants.integrals() {
		j.tabulate()
	}
	if j.family.wants.predictive {
		j.drawTests()
	}
}

// restoreFeatures makes again the features that were overwritten.
func (j *job) restoreFeatures() {
	if j.spent == 0 {
		return
	}
	spent := j.features.RowRange(0, j.spent)
	j.Mul(spent, j.w.RowRange(0, j.spent), j.x.T())
	j.Activate(spent, j.family.activation, spent)
	j.spent = 0
}

// doubtsAny reports whether one replicate has a doubted result in the stages.
func (j *job) doubtsAny(slot int, stages []stage) bool {
	for _, st := range stages {
		for _, fit := range st.fits {
			if j.doubtsFit(slot, fit) {
				return true
			}
		}
	}
	return false
}

func (j *job) doubtsFit(slot int, f fit) bool {
	for _, c := range f.cells {
		if j.doubted[j.resultIndex(slot, c)] {
			return true
		}
	}
	return false
}

func (j *job) resultIndex(slot int, c fitCell) int {
	return slot*len(j.plan.experiment.Cells) + c.index
}
