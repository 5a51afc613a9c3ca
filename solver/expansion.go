package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/internal/ridge"
)

// The rows of a family's table of integrals, which has a column for each feature
// σ = σ(‖w‖s).
const (
	rowMean      = iota // E σ
	rowLinear           // E sσ
	rowQuadratic        // E (s² − 1)σ
	rowCentre           // c: U is handled as ccᵀ plus a centred part, which keeps digits
	rowVariance         // E σ² − c², the centred part's diagonal
	rowSeries           // and on: a smooth activation's coefficients, for kernels.Series
)

const (
	// maxTerms caps a smooth activation's series.
	maxTerms = 1024
	// rarity is the most that a replicate's chance may be of needing more terms than
	// are planned, short of the cap.
	rarity = 1e-9
)

// expansion is what the integrals over a new x need to know of an activation, for
// one design and d.
type expansion struct {
	activation kernels.Activation
	// A kinked activation has U in closed form, with these kernels.ArcCosine weights.
	linear, even float64
	// A smooth one has a series of this many terms, long enough where all
	// correlations and norms of weights are within the bounds.
	terms               int
	rhoBound, normBound float64
	rule                projection

	// nodes is the number of nodes at which each feature is evaluated, or 0 where
	// the table is just a column scaled by the features' norms.
	nodes int
	// values holds the table's weights, rows × max(1, nodes); then the nodes; then
	// on the sphere the series' recurrence.
	values []float64
}

func (e *expansion) smooth() bool { return e.terms > 0 }

func (e *expansion) tableRows() int { return rowSeries + e.terms }

func newExpansion(design Design, activation kernels.Activation, d, width int) *expansion {
	e := &expansion{activation: activation}
	switch activation {
	case kernels.ReLU, kernels.LeakyReLU, kernels.Abs:
		e.expandKinked(design, d)
	default:
		e.chooseTerms(design, d, width)
		e.expandSmooth(design)
	}
	return e
}

// expandKinked handles σ(x) = ax + b|x|.
func (e *expansion) expandKinked(design Design, d int) {
	a, b := (e.activation.Value(1)-e.activation.Value(-1))/2, (e.activation.Value(1)+e.activation.Value(-1))/2
	e.linear, e.even = a*a, b*b*2/math.Pi
	rule := splitProjection(design, d)
	mean := floats.Dot(rule.weights, rule.at(math.Abs))
	third := floats.Dot(rule.weights, rule.at(func(s float64) float64 { return math.Abs(s * s * s) }))
	e.values = []float64{
		rowMean: b * mean, rowLinear: a, rowQuadratic: b * (third - mean),
		rowCentre: math.Sqrt(e.even), rowVariance: a*a + b*b - e.even,
	}
}

// chooseTerms sizes the series from tail bounds on the weights, so that its length
// is the same for every replicate of a batch. Each replicate checks it afterwards.
func (e *expansion) chooseTerms(design Design, d, width int) {
	exponent := 2*math.Log(float64(width)) - math.Log(rarity)
	e.rhoBound, e.normBound = 1, 1
	if d > 1 {
		e.rhoBound = math.Sqrt(-math.Expm1(-2 * exponent / float64(d-1)))
	}
	// The correlations alone allow stopping here, whatever the coefficients.
	limit := maxTerms
	if enough := math.Log(ridge.Epsilon) / math.Log(e.rhoBound); e.rhoBound < 1 && enough < maxTerms-3 {
		limit = int(enough) + 3
	}
	if design == Sphere {
		// Coefficients fall geometrically on a bounded interval, so this is ample.
		e.rule, limit = splitProjection(design, d), min(limit, 160)
	} else {
		x := (math.Log(float64(width)) - math.Log(rarity)) / float64(d)
		e.normBound = math.Sqrt(1 + 2*math.Sqrt(x) + 2*x) // Laurent and Massart's χ² bound
		e.rule = evenProjection(limit, e.normBound)
	}
	var converges bool
	if e.terms, converges = e.termsNeeded(e.rhoBound, e.normBound, limit); !converges {
		e.rhoBound = 0 // so every replicate is judged by its own weights
	}
}

// termsNeeded is the shortest series, of at least 3 terms and at most limit, whose
// truncation is lost in the rounding of U's diagonal.
func (e *expansion) termsNeeded(rho, norm float64, limit int) (terms int, converges bool) {
	values := e.rule.at(func(s float64) float64 { return e.activation.Value(norm * s) })
	power := floats.Dot(e.rule.weights, floats.MulTo(make([]float64, len(values)), values, values))
	tail := power
	for m, row := range e.rule.weightedPolynomials(limit) {
		coefficient := floats.Dot(row, values)
		tail -= coefficient * coefficient
		// The subtraction cannot resolve a tail below its own rounding.
		vanished := tail <= 32*ridge.Epsilon*power
		if m >= 2 && (vanished || math.Pow(rho, float64(m+1))*tail <= ridge.Epsilon*power) {
			return m + 1, true
		}
	}
	return limit, false
}

// converged reports whether the series is long enough for weights with this largest
// correlation and this largest norm.
func (e *expansion) converged(rho, norm float64) bool {
	switch {
	case !e.smooth() || rho <= e.rhoBound && norm <= e.normBound:
		return true
	case norm > e.normBound:
		return false
	}
	_, converges := e.termsNeeded(min(rho, 1), norm, e.terms)
	return converges
}

func (e *expansion) expandSmooth(design Design) {
	polynomials, none := e.rule.weightedPolynomials(e.terms), make([]float64, len(e.rule.nodes))
	quadratic := e.rule.at(func(s float64) float64 { return s*s - 1 })
	floats.Mul(quadratic, e.rule.weights)
	rows := append([][]float64{
		rowMean: polynomials[0], rowLinear: polynomials[1], rowQuadratic: quadratic,
		rowCentre: polynomials[0], rowVariance: none, rowSeries: none,
	}, polynomials[1:]...)

	if design == Gaussian {
		e.nodes = len(e.rule.nodes)
		for _, row := range append(rows, e.rule.nodes) {
			e.values = append(e.values, row...)
		}
		return
	}

	// On the sphere every feature has the same integrals.
	activated := e.rule.at(e.activation.Value)
	for _, row := range rows {
		e.values = append(e.values, floats.Dot(row, activated))
	}
	floats.AddConst(-e.values[rowCentre], activated)
	floats.Mul(activated, activated)
	e.values[rowVariance] = floats.Dot(e.rule.weights, activated)

	// kernels.Series takes monic polynomials. The Gegenbauer polynomial with
	// Pₘ(1) = 1 is lead times that, and each side of the product takes √lead.
	d, lead, recurrence := float64(e.rule.d), 1.0, make([]float64, e.terms)
	for m := 1; m < e.terms; m++ {
		e.values[rowSeries+m] *= math.Sqrt(lead)
		lead *= (2*float64(m) + d - 2) / (float64(m) + d - 2)
		recurrence[m] = e.rule.link(m) * e.rule.link(m) / d
	}
	e.values = append(e.values, recurrence...)
}
