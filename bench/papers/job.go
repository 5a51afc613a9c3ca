package papers

import (
	"context"

	"github.com/randfeat/randfeat/bench/figure"
)

// job is one reproduction in progress. A recipe runs its studies and grids through
// it, so that the outcome lists them all.
type job struct {
	ctx context.Context
	Settings
	*Outcome
}

func (j *job) claim(statement string, cases ...finding) {
	j.Claims = append(j.Claims, newClaim(statement, cases...))
}

// The axes and marks that several figures share.
var (
	widthAxis         = figure.Axis{Label: "width ψ₁ = N/d"}
	relativeWidthAxis = figure.Axis{Label: "width over sample size, N/n"}
	lengthAxis        = figure.Axis{Label: "squared CI length V"}
)

func logarithmic(a figure.Axis) figure.Axis {
	a.Log = true
	return a
}

func interpolation(x float64) figure.VLine { return figure.VLine{Label: "N = n", X: x} }
