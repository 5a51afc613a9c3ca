package solver

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/internal/ridge"
)

// Plan is an [Experiment] with its routes chosen. It depends only on the experiment
// and the tile size, does not change, and may be shared by many runners.
//
// Cells share as much work as they can. A family of cells with one d, n and
// activation shares its data and features. Within it, each width extends the Gram
// matrix of the width before, the penalties of a width share that matrix, and the
// noise levels of a penalty share its factorisation.
type Plan struct {
	experiment Experiment
	tile       int
	// quantile is the z of a two-sided interval.
	quantile float64
	families []*family
}

// wants says which metrics some work must give.
type wants struct {
	risk, ppv, nl2, intervals, predictive bool
}

// integrals reports whether the features' second moments U are needed.
func (w wants) integrals() bool { return w.risk || w.ppv }

// family is the cells with one d, n and activation.
type family struct {
	d, samples int
	activation kernels.Activation
	width      int // the largest
	wants      wants
	// noises are the distinct noise variances, rising.
	noises []float64
	// dual has the widths N ≥ n and primal those N ≤ n. At N = n each form loses
	// digits that the other keeps, so they split the metrics between them.
	dual, primal sweep
	// expansion is nil if no integral is needed.
	expansion *expansion
	// constants holds the noises' square roots, then the κ of every reduced stage.
	constants []float64
}

// sweep is a run of rising widths that extend one Gram matrix.
type sweep struct {
	stages []stage
	// dual factors the n×n matrix FᵀF + κI, where the primal form factors FFᵀ + κI.
	dual bool
	// cached keeps U in the Gram matrix's own space, for all fits to share.
	cached bool
}

// stage is one width of a sweep.
type stage struct {
	width int
	wants wants
	fits  []fit
	// reduced solves all fits from one tridiagonal form. Their κ then start at
	// firstShift in the family's constants.
	reduced    bool
	firstShift int
}

// fit is one penalty of a stage.
type fit struct {
	kappa float64
	// cells are in order of noise.
	cells []fitCell
}

// fitCell gives a cell's index in the experiment, and its noise's in the family.
type fitCell struct {
	index, noise int
}

// NewPlan validates e and chooses its routes. tile is the [kernels.Info] Tile of the
// backends that will run it.
func NewPlan(e Experiment, tile int) (*Plan, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	if tile < 1 {
		return nil, fmt.Errorf("solver: the tile size must be positive, not %d", tile)
	}
	e.Cells, e.Metrics = slices.Clone(e.Cells), slices.Clone(e.Metrics)
	p := &Plan{experiment: e, tile: tile, quantile: -distuv.UnitNormal.Quantile((1 - e.Level) / 2)}

	sorted := make([]int, len(e.Cells))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortStableFunc(sorted, func(i, j int) int {
		a, b := e.Cells[i], e.Cells[j]
		return cmp.Or(compareFamilies(a, b),
			cmp.Compare(a.Features, b.Features), cmp.Compare(a.Lambda, b.Lambda), cmp.Compare(a.Noise, b.Noise))
	})
	for _, cells := range p.runs(sorted, func(a, b Cell) bool { return compareFamilies(a, b) == 0 }) {
		p.families = append(p.families, p.newFamily(cells))
	}
	p.expand()
	for _, f := range p.families {
		p.chooseRoutes(f)
	}
	return p, nil
}

func compareFamilies(a, b Cell) int {
	return cmp.Or(cmp.Compare(a.D, b.D), cmp.Compare(a.Activation, b.Activation), cmp.Compare(a.Samples, b.Samples))
}

// runs cuts a list of cell indices wherever neighbours differ.
func (p *Plan) runs(indices []int, same func(a, b Cell) bool) (runs [][]int) {
	start := 0
	for i := range indices {
		if i+1 == len(indices) || !same(p.experiment.Cells[indices[i]], p.experiment.Cells[indices[i+1]]) {
			runs = append(runs, indices[start:i+1])
			start = i + 1
		}
	}
	return runs
}

func (p *Plan) newFamily(indices []int) *family {
	widest := p.experiment.Cells[indices[len(indices)-1]]
	has := func(m Metric) bool { return slices.Contains(p.experiment.Metrics, m) }
	f := &family{
		d: widest.D, samples: widest.Samples, activation: widest.Activation, width: widest.Features,
		wants: wants{has(Risk), has(PPV), has(NL2), has(CICoverage) || has(Pivot), has(PredCoverage)},
		dual:  sweep{dual: true},
	}
	for _, i := range indices {
		f.noises = append(f.noises, p.experiment.Cells[i].Noise)
	}
	slices.Sort(f.noises)
	f.noises = slices.Compact(f.noises)
	for _, cells := range p.runs(indices, func(a, b Cell) bool { return a.Features == b.Features }) {
		f.addStage(p.newStage(f, cells))
	}
	return f
}

func (p *Plan) newStage(f *family, indices []int) stage {
	s := stage{width: p.experiment.Cells[indices[0]].Features, wants: f.wants}
	for _, cells := range p.runs(indices, func(a, b Cell) bool { return a.Lambda == b.Lambda }) {
		next := fit{kappa: ridge.Kappa(f.d, f.samples, s.width, p.experiment.Cells[cells[0]].Lambda)}
		for _, i := range cells {
			noise, _ := slices.BinarySearch(f.noises, p.experiment.Cells[i].Noise)
			next.cells = append(next.cells, fitCell{i, noise})
		}
		s.fits = append(s.fits, next)
	}
	return s
}

func (f *family) addStage(s stage) {
	switch {
	case s.width < f.samples:
		f.primal.stages = append(f.primal.stages, s)
	case s.width > f.samples:
		f.dual.stages = append(f.dual.stages, s)
	default:
		s.wants = wants{nl2: f.wants.nl2, intervals: f.wants.intervals}
		f.dual.stages = append(f.dual.stages, s)
		s.wants = wants{risk: f.wants.risk, ppv: f.wants.ppv, predictive: f.wants.predictive}
		if s.wants != (wants{}) {
			f.primal.stages = append(f.primal.stages, s)
		}
	}
}

// expand gives each family that needs one the expansion of its d and activation.
func (p *Plan) expand() {
	widest := 0
	for _, f := range p.families {
		widest = max(widest, f.width)
	}
	for i, f := range p.families {
		switch {
		case !f.wants.integrals():
		case i > 0 && p.families[i-1].d == f.d && p.families[i-1].activation == f.activation:
			f.expansion = p.families[i-1].expansion
		default:
			f.expansion = newExpansion(p.experiment.Design, f.activation, f.d, widest)
		}
	}
}

// order is the order of the Gram matrix at a width.
func (f *family) order(width int) int { return min(width, f.samples) }

// Needs is the backend memory for a batch of replicates.
func (p *Plan) Needs(batch int) kernels.Needs {
	needs := kernels.Needs{Batch: batch}
	for _, f := range p.families {
		w := p.newWorkspace(f, batch)
		needs.Values = max(needs.Values, w.values)
		needs.Order = max(needs.Order, f.order(f.width))
		needs.Shifts = max(needs.Shifts, f.mostShifts())
	}
	return needs
}

// HostBytes is the host memory of a [Runner] for a batch of replicates, apart from
// what its backend reserves.
func (p *Plan) HostBytes(batch int) int64 {
	return int64(batch) * int64(8*(p.recordLength()+2)+len(p.experiment.Cells))
}

func (p *Plan) recordLength() (length int) {
	for _, f := range p.families {
		length = max(length, p.newWorkspace(f, 1).record.all.Cols)
	}
	return length
}
