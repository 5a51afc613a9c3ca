package solver

import "math"

// blockRows is the most solutions that a reduced stage carries at once, unless a
// family has more noise levels than this.
const blockRows = 64

// The counts below are floating-point operations. They choose between routes and
// estimate time, and leave out what is linear in the size of a matrix.

// Operations estimates the floating-point operations of one replicate.
func (p *Plan) Operations() (total float64) {
	for _, f := range p.families {
		total += p.dataCost(f) + p.sweepCost(f, f.dual) + p.sweepCost(f, f.primal)
	}
	return total
}

// chooseRoutes gives each sweep of f the route with the fewest operations.
func (p *Plan) chooseRoutes(f *family) {
	for _, noise := range f.noises {
		f.constants = append(f.constants, math.Sqrt(noise))
	}
	for _, s := range []*sweep{&f.dual, &f.primal} {
		integrals := len(s.stages) > 0 && s.stages[len(s.stages)-1].wants.integrals()
		// In the primal form U is no larger than the Gram matrix, so it is always kept.
		s.cached = integrals
		cachedCost := p.chooseReductions(f, s)
		if s.dual && integrals {
			direct := *s
			direct.cached, direct.stages = false, append([]stage(nil), s.stages...)
			if p.chooseReductions(f, &direct) <= cachedCost {
				*s = direct
			}
		}
		for i := range s.stages {
			if st := &s.stages[i]; st.reduced {
				st.firstShift = len(f.constants)
				for _, fit := range st.fits {
					f.constants = append(f.constants, fit.kappa)
				}
			}
		}
	}
}

// chooseReductions marks the stages that gain from a reduction, and returns the
// sweep's cost with the reductions' slow half weighted.
func (p *Plan) chooseReductions(f *family, s *sweep) (cost float64) {
	for i := range s.stages {
		st := &s.stages[i]
		// Coverage needs an explicit inverse for each penalty anyway.
		possible := !st.wants.intervals && !st.wants.predictive && (s.cached || !st.wants.integrals())
		// Half of a reduction is matrix-vector work, at about a fifth of the speed.
		slowness := 8.0 / 3 * cube(f.order(st.width))
		reduced := *st
		reduced.reduced, st.reduced = true, false
		if possible && p.stageCost(f, *s, reduced)+slowness < p.stageCost(f, *s, *st) {
			st.reduced = true
			cost += slowness
		}
	}
	return cost + p.sweepCost(f, *s)
}

// dataCost counts the features, and the quadratic part of the truth.
func (p *Plan) dataCost(f *family) float64 {
	d, width, points := float64(f.d), float64(f.width), float64(f.samples+p.testPoints(f))
	cost := 2 * points * width * d
	if p.experiment.Nonlinear > 0 {
		cost += 2 * points * d * d
		if f.wants.risk {
			cost += 2 * width * d * d
		}
	}
	return cost
}

func (p *Plan) sweepCost(f *family, s sweep) (cost float64) {
	if len(s.stages) == 0 {
		return 0
	}
	d, n, width := float64(f.d), float64(f.samples), float64(s.stages[len(s.stages)-1].width)
	cost = n * width * min(n, width) // the Gram matrix
	if s.cached {
		cost += width * width * d
	}
	if s.dual {
		cost += 2 * n * width * float64(p.testPoints(f))
		if s.cached {
			cost += width*width*n + 2*n*n*width // FᵀUF
		}
	}
	for _, st := range s.stages {
		cost += p.stageCost(f, s, st)
	}
	return cost
}

func (p *Plan) stageCost(f *family, s sweep, st stage) float64 {
	d, n, width := float64(f.d), float64(f.samples), float64(st.width)
	order, fits := min(n, width), float64(len(st.fits))
	if st.reduced {
		cost := 8.0/3*order*order*order + fits*float64(len(f.noises))*(4*order*order+4*n*width)
		if st.wants.ppv {
			cost += 3*order*order*order + fits*order*order
		}
		return cost
	}
	each := order * order * order
	direct := s.dual && !s.cached
	switch {
	case st.wants.intervals:
		each += 2 * order * n * width // (FFᵀ + κI)⁻¹F, which passes through the whitened features
	case direct && st.wants.ppv:
		each += n * n * width
	}
	if direct && st.wants.integrals() {
		each += width * width * d
	}
	if direct && st.wants.ppv {
		each += width * width * n
	}
	if st.wants.predictive {
		each += order * order * float64(p.experiment.TestPoints)
	}
	return fits * each
}

func cube(n int) float64 { return float64(n) * float64(n) * float64(n) }

func (p *Plan) testPoints(f *family) int {
	if f.wants.predictive {
		return p.experiment.TestPoints
	}
	return 0
}

// mostShifts is the most penalties that one block of f solves from a reduction.
func (f *family) mostShifts() (most int) {
	for _, s := range []*sweep{&f.dual, &f.primal} {
		for _, st := range s.stages {
			if st.reduced {
				most = max(most, min(len(st.fits), max(1, blockRows/len(f.noises))))
			}
		}
	}
	return most
}

// fitsOnce reports whether each Gram matrix of f is factored once, and so can be
// factored in place.
func (f *family) fitsOnce() bool {
	once := func(s sweep) bool { return len(s.stages) == 0 || len(s.stages) == 1 && len(s.stages[0].fits) == 1 }
	return once(f.dual) && once(f.primal)
}
