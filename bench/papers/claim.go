package papers

import (
	"fmt"
	"math"
	"slices"

	"github.com/randfeat/randfeat/bench/papers/internal/sample"
)

// Claim is something that a paper says, beside what was measured.
type Claim struct {
	// Statement puts the paper's claim in our words, with any threshold that we chose.
	Statement string
	// Measured has a line for each case.
	Measured []string
	Verdict  Verdict
}

// Verdict is how a claim fares. It is computed from the measurements.
type Verdict string

// The verdicts.
const (
	// Holds means that the claim is met, or for a hypothesis not rejected, in every case.
	Holds Verdict = "holds"
	// Partly means that it holds in some cases and fails in others.
	Partly Verdict = "partly"
	// Fails means that it fails in some case and holds in none.
	Fails Verdict = "fails"
	// Undecided means that no case fails, but some have too few replicates to tell.
	Undecided Verdict = "undecided"
)

// finding is one case of a claim.
type finding struct {
	verdict Verdict
	text    string
}

func found(v Verdict, format string, args ...any) finding {
	return finding{v, fmt.Sprintf(format, args...)}
}

func newClaim(statement string, cases ...finding) Claim {
	c := Claim{Statement: statement}
	var verdicts []Verdict
	for _, f := range cases {
		c.Measured, verdicts = append(c.Measured, f.text), append(verdicts, f.verdict)
	}
	c.Verdict = overall(verdicts...)
	return c
}

// overall is the verdict on a set of cases.
func overall(cases ...Verdict) Verdict {
	holds, fails := slices.Contains(cases, Holds), slices.Contains(cases, Fails)
	switch {
	case slices.Contains(cases, Partly), holds && fails:
		return Partly
	case fails:
		return Fails
	case slices.Contains(cases, Undecided), !holds:
		return Undecided
	}
	return Holds
}

// both is the verdict on one case that has two conditions.
func both(a, b Verdict) Verdict {
	if a == Fails || b == Fails {
		return Fails
	}
	return overall(a, b)
}

func not(v Verdict) Verdict {
	switch v {
	case Holds:
		return Fails
	case Fails:
		return Holds
	}
	return v
}

func exactly(ok bool) Verdict {
	if ok {
		return Holds
	}
	return Fails
}

// between judges whether an estimated value lies from low to high. It is
// undecided while the estimate's interval holds either end.
func between(e sample.Estimate, low, high float64) Verdict {
	switch {
	case e.Lower >= low && e.Upper <= high:
		return Holds
	case e.Upper < low || e.Lower > high:
		return Fails
	}
	return Undecided
}

// allBetween judges an estimate from each of many cells, and gives their range.
func allBetween(what string, cells []sample.Estimate, low, high float64) finding {
	var verdicts []Verdict
	least, most := cells[0], cells[0]
	for _, e := range cells {
		verdicts = append(verdicts, between(e, low, high))
		least.Value, least.Lower = min(least.Value, e.Value), min(least.Lower, e.Lower)
		most.Value, most.Upper = max(most.Value, e.Value), max(most.Upper, e.Upper)
	}
	return found(overall(verdicts...), "%s is from %s to %s in %d cells, whose intervals reach from %s to %s",
		what, short(least.Value), short(most.Value), len(cells), short(least.Lower), short(most.Upper))
}

func aboveOne(ratio sample.Estimate) Verdict { return between(ratio, 1, math.Inf(1)) }

// atLeast judges a statistic that is NaN when the sample is too small.
func atLeast(x, least float64) Verdict {
	if math.IsNaN(x) {
		return Undecided
	}
	return exactly(x >= least)
}

// show gives an estimate with its interval, if it has one.
func show(e sample.Estimate) string {
	if math.IsNaN(e.Lower) {
		return short(e.Value)
	}
	return fmt.Sprintf("%s [%s, %s]", short(e.Value), short(e.Lower), short(e.Upper))
}

// short gives three significant digits.
func short(x float64) string {
	switch {
	case math.IsNaN(x):
		return "unknown"
	case math.Abs(x) >= 99.95 && math.Abs(x) < 1e6:
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%#.3g", x)
}
