package study

import (
	"math"

	"github.com/randfeat/randfeat/solver"
)

// Statistic summarises one metric of one cell over its good replicates. What
// cannot be known is NaN: Mean needs one good replicate, and SD and MCSE two.
type Statistic struct {
	Cell   solver.Cell
	Metric solver.Metric
	// Count is the number of good replicates, and Failed that of the others.
	Count, Failed int
	// MCSE is the Monte Carlo standard error of Mean, SD/√Count.
	Mean, SD, MCSE float64
	// Theory is the limit as d → ∞ at the cell's ratios, and may be +Inf. It is the
	// nominal level for CICoverage, 0 for Pivot, and NaN for PredCoverage.
	Theory float64
}

// Summary has a Statistic for each cell and metric: that of Cells[c] and
// Metrics[m] is at c·len(Metrics) + m.
func (r *Results) Summary() []Statistic {
	sums := make([]moments, len(r.Cells)*len(r.Metrics))
	r.accumulate(sums, 0, len(r.Replicates))
	summary := make([]Statistic, 0, len(sums))
	limits := r.grid.limits()
	for c, cell := range r.Cells {
		for _, m := range r.Metrics {
			s := sums[len(summary)]
			summary = append(summary, Statistic{
				Cell: cell, Metric: m, Count: s.count, Failed: len(r.Replicates) - s.count,
				Mean: s.average(), SD: s.sd(), MCSE: s.mcse(), Theory: limits[c].Value(m),
			})
		}
	}
	return summary
}

// accumulate adds Replicates[from:to] to sums, which is laid out as Summary is.
func (r *Results) accumulate(sums []moments, from, to int) {
	for i := from; i < to; i++ {
		for cell := range r.Cells {
			if status, values := r.row(cell, i); status == statusOK {
				for m, v := range values[1:] {
					sums[cell*len(r.Metrics)+m].add(v)
				}
			}
		}
	}
}

// limits holds each metric's limit in that metric's field.
func (s Spec) limits(c solver.Cell) solver.Result {
	nan := math.NaN()
	l, err := s.model(c).Limits()
	if err != nil {
		l.Risk, l.PPV, l.TrainError, l.NL2 = nan, nan, nan, nan
	}
	limits := solver.Result{TrainError: l.TrainError, Risk: l.Risk, PPV: l.PPV, NL2: l.NL2, CICoverage: s.Level, PredCoverage: nan}
	if math.IsInf(l.NL2, 1) { // no theorem covers intervals of infinite length
		limits.CICoverage, limits.Pivot = nan, nan
	}
	return limits
}

// moments is Welford's running mean and sum of squared deviations.
type moments struct {
	count         int
	mean, squares float64
}

func (m *moments) add(v float64) {
	m.count++
	delta := v - m.mean
	m.mean += delta / float64(m.count)
	// The conversion keeps a fused multiply-add from changing bits between machines.
	m.squares += float64(delta * (v - m.mean))
}

func (m moments) average() float64 {
	if m.count == 0 {
		return math.NaN()
	}
	return m.mean
}

func (m moments) sd() float64 {
	if m.count < 2 {
		return math.NaN()
	}
	return math.Sqrt(m.squares / float64(m.count-1))
}

func (m moments) mcse() float64 { return m.sd() / math.Sqrt(float64(m.count)) }

// Failure counts the replicates of one cell that failed for one cause.
type Failure struct {
	Cell   solver.Cell
	Status solver.Status
	Count  int
}

// Failures lists what failed, in the order of Cells.
func (r *Results) Failures() []Failure {
	counts := make([][len(statuses)]int, len(r.Cells))
	for at, status := range r.status {
		counts[at%len(r.Cells)][status]++
	}
	var failures []Failure
	for cell := range counts {
		for status, count := range counts[cell] {
			if status != statusOK && count > 0 {
				failures = append(failures, Failure{Cell: r.Cells[cell], Status: statuses[status], Count: count})
			}
		}
	}
	return failures
}
