package throughput

import (
	"math"

	"github.com/randfeat/randfeat/bench/figure"
)

// Figure has a panel for each operation, with each backend's median rate and its
// range over the sizes. Dotted lines mark the Gemm rates.
func Figure(rows []Row) figure.Figure {
	f := figure.Figure{Title: "Throughput"}
	for _, op := range Operations()[1:] {
		if p := panel(op, rows); len(p.Y.Categories) > 0 {
			f.Panels = append(f.Panels, p)
		}
	}
	return f
}

func panel(op Operation, rows []Row) figure.Panel {
	p := figure.Panel{Title: string(op), X: figure.Axis{Label: "GFLOP/s", Log: true}, Y: figure.Axis{Label: "d × n × N"}}
	if op == Draws {
		p.X.Label = "draws a second"
	}
	var series []*figure.Intervals
	for _, row := range rows {
		if row.Operation == Gemm { // the first row of a backend
			series = append(series, &figure.Intervals{Label: row.Backend + ": " + row.Device})
			if op != Draws {
				p.Layers = append(p.Layers, figure.VLine{Label: "gemm rate", X: row.GFLOPS})
			}
		}
		if row.Operation != op || len(series) == 0 {
			continue
		}
		if len(series) == 1 {
			p.Y.Categories = append(p.Y.Categories, row.Size.String())
		}
		rate, s := row.GFLOPS, series[len(series)-1]
		if math.IsNaN(rate) {
			rate = row.DrawsPerSecond
		}
		s.Estimate = append(s.Estimate, rate)
		s.Low = append(s.Low, rate*row.Seconds/row.MaxSeconds)
		s.High = append(s.High, rate*row.Seconds/row.MinSeconds)
	}
	for _, s := range series {
		p.Layers = append(p.Layers, *s)
	}
	return p
}
