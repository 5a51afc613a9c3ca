// Package curves presents a grid of limits from [theory]: as columns, as a ranking
// of its activations, and as a figure.
package curves

import "github.com/randfeat/randfeat/solver/theory"

// quantity is a number that each point of a grid has.
type quantity struct {
	// name is its column, and label its description on an axis.
	name, label string
	of          func(theory.Point) float64
}

var quantities = []quantity{
	{"risk", "risk", func(p theory.Point) float64 { return p.Risk }},
	{"ppv", "posterior predictive variance", func(p theory.Point) float64 { return p.PPV }},
	{"train_error", "training error", func(p theory.Point) float64 { return p.TrainError }},
	{"nl2", "squared CI length nL²", func(p theory.Point) float64 { return p.NL2 }},
	{"V", "squared CI length V = nL² / Var y", func(p theory.Point) float64 { return p.V }},
	{"R", "R, the V of infinite width", func(p theory.Point) float64 { return p.R }},
	{"ratio", "risk / (PPV − noise)", func(p theory.Point) float64 { return p.Ratio }},
	{"critical_snr", "critical SNR", func(p theory.Point) float64 { return p.CriticalSNR }},
}

// Quantities names the four limits, and then what the papers derive from them.
func Quantities() []string {
	names := make([]string, len(quantities))
	for i, q := range quantities {
		names[i] = q.name
	}
	return names
}

// Columns names the values of a [Row].
func Columns() []string {
	return append([]string{"psi1", "psi2", "activation", "lambda", "noise"}, Quantities()...)
}

// Row gives a point's setting and its [Quantities].
func Row(p theory.Point) []any {
	row := []any{p.Model.Psi1, p.Model.Psi2, p.Model.Activation, p.Model.Lambda, p.Model.Noise}
	for _, q := range quantities {
		row = append(row, q.of(p))
	}
	return row
}
