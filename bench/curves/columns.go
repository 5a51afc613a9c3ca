// Package curves presents a grid of limits from [theory]: as columns, as a ranking
// of its activations, and as a figure.
package curves

import (
	"fmt"
	"strings"

	"github.com/randfeat/randfeat/solver/theory"
)

// Quantity is a number that each point of a grid has.
type Quantity struct {
	// Name is its column, and Label its description on an axis.
	Name, Label string
	Of          func(theory.Point) float64
}

// Quantities lists the four limits, and then what the papers derive from them.
func Quantities() []Quantity { return append([]Quantity(nil), quantities...) }

var quantities = []Quantity{
	{"risk", "risk", func(p theory.Point) float64 { return p.Risk }},
	{"ppv", "posterior predictive variance", func(p theory.Point) float64 { return p.PPV }},
	{"train_error", "training error", func(p theory.Point) float64 { return p.TrainError }},
	{"nl2", "squared CI length nL²", func(p theory.Point) float64 { return p.NL2 }},
	{"V", "squared CI length V = nL² / Var y", func(p theory.Point) float64 { return p.V }},
	{"R", "R, the V of infinite width", func(p theory.Point) float64 { return p.R }},
	{"ratio", "risk / (PPV − noise)", func(p theory.Point) float64 { return p.Ratio }},
	{"critical_snr", "critical SNR", func(p theory.Point) float64 { return p.CriticalSNR }},
}

// ParseQuantity finds a quantity by its name, in any letter case.
func ParseQuantity(name string) (Quantity, error) {
	var names []string
	for _, q := range quantities {
		if strings.EqualFold(q.Name, name) {
			return q, nil
		}
		names = append(names, q.Name)
	}
	return Quantity{}, fmt.Errorf("unknown column %q: choose from %s", name, strings.Join(names, ", "))
}

// Columns names the values of a [Row].
func Columns() []string {
	columns := []string{"psi1", "psi2", "activation", "lambda", "noise"}
	for _, q := range quantities {
		columns = append(columns, q.Name)
	}
	return columns
}

// Row gives a point's setting and its [Quantities].
func Row(p theory.Point) []any {
	row := []any{p.Model.Psi1, p.Model.Psi2, p.Model.Activation, p.Model.Lambda, p.Model.Noise}
	for _, q := range quantities {
		row = append(row, q.Of(p))
	}
	return row
}
