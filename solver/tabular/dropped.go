package tabular

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// How far a new row may be from what a dropped column always was.
const (
	// constantTolerance is relative, and allows for a value stored as float32.
	constantTolerance = 1e-7
	// dependentTolerance is in standard deviations of the column.
	dependentTolerance = 1e-3
)

// dropped records what each column that the fit left out was in every row. Such a
// column has no part in a prediction, which holds only for rows where it is the same.
type dropped struct {
	Constants  []constant `json:"constants,omitempty"`
	Dependents []column   `json:"dependents,omitempty"`
	// weights has a row for each dependent column, which gives its z from [z, 1] of the kept ones.
	weights []float64
}

type constant struct {
	Index int     `json:"index"`
	Value float64 `json:"value"`
}

// addDependent takes weights as in a design.Dependency.
func (d *dropped) addDependent(c column, weights []float64, kept int) {
	row := make([]float64, kept+1)
	copy(row, weights[1:])
	row[kept] = weights[0]
	d.Dependents, d.weights = append(d.Dependents, c), append(d.weights, row...)
}

// departures lists the dropped columns in which row i of x is unlike every training row.
func (h header) departures(x mat.Matrix, i int) (columns []int) {
	for _, c := range h.Constants {
		if math.Abs(x.At(i, c.Index)-c.Value) > constantTolerance*math.Abs(c.Value) {
			columns = append(columns, c.Index)
		}
	}
	if len(h.Dependents) == 0 {
		return columns
	}
	z, given := make([]float64, len(h.Columns)+1), make([]float64, len(h.Dependents))
	standardise(z, x, i, h.Columns)
	standardise(given, x, i, h.Dependents)
	z[len(h.Columns)] = 1
	for k, c := range h.Dependents {
		if math.Abs(given[k]-floats.Dot(h.weights[k*len(z):][:len(z)], z)) > dependentTolerance {
			columns = append(columns, c.Index)
		}
	}
	return columns
}

// markDepartures sets Extrapolates for each row that departs in a dropped column.
func (h header) markDepartures(predictions []Prediction, x mat.Matrix, o PredictOptions) []Warning {
	var rows []string
	blamed := map[int]bool{}
	for i := range predictions {
		columns := h.departures(x, i)
		if len(columns) > 0 {
			predictions[i].Extrapolates = true
			rows = append(rows, strconv.Itoa(o.rowNumber(i)))
		}
		for _, j := range columns {
			blamed[j] = true
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return []Warning{{Extrapolation, fmt.Sprintf(
		"extrapolation in %d of %d rows (%s): the fit dropped %s as constant or dependent, which these rows contradict, and their predictions ignore that",
		len(rows), len(predictions), list(rows), quote(h.Names, slices.Sorted(maps.Keys(blamed))...))}}
}
