package figure_test

import (
	"bytes"
	"fmt"

	"github.com/randfeat/randfeat/bench/figure"
)

func Example() {
	widths := []float64{1, 2, 3, 6}
	f := figure.Figure{Panels: []figure.Panel{{
		X: figure.Axis{Label: "ψ₁ = N/d"},
		Y: figure.Axis{Label: "risk", Log: true},
		Layers: []figure.Layer{
			figure.Line{Label: "relu", X: widths, Y: []float64{0.8, 0.9, 1.2, 0.4}},
			figure.Points{Label: "relu", X: widths, Y: []float64{0.7, 1, 1.1, 0.4}, Err: []float64{0.1, 0.1, 0.2, 0.05}},
			figure.VLine{Label: "N = n", X: 3},
		},
	}}}
	var svg bytes.Buffer
	err := f.Write(&svg, figure.SVG) // or f.Save("risk.pdf")
	fmt.Println(bytes.Contains(svg.Bytes(), []byte(">ψ₁ = N/d<")), err)
	// Output: true <nil>
}
