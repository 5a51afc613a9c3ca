package study

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"gorgonia.org/tensor"
)

// Axes describes the dimensions of [Results.Tensor]: the [Results.Sweeps], the
// replicate, from 0 to the last one finished, and the metric.
func (r *Results) Axes() []Axis {
	replicates := Axis{Name: "replicate", Values: make([]float64, r.span())}
	for i := range replicates.Values {
		replicates.Values[i] = float64(i)
	}
	return append(r.Sweeps(), replicates, r.metricAxis())
}

func (r *Results) metricAxis() Axis {
	axis := Axis{Name: "metric"}
	for _, m := range r.Metrics {
		axis.Words = append(axis.Words, string(m))
	}
	return axis
}

// span is one more than the last finished replicate.
func (r *Results) span() int {
	if len(r.Replicates) == 0 {
		return 0
	}
	return r.Replicates[len(r.Replicates)-1] + 1
}

// Tensor copies the metrics into a float64 array whose dimensions are
// [Results.Axes]. A replicate that failed or is not finished is NaN. The result is
// nil if no replicate is finished.
func (r *Results) Tensor() *tensor.Dense {
	span, metrics := r.span(), len(r.Metrics)
	if span == 0 {
		return nil
	}
	data := make([]float64, len(r.grid.cellOf)*span*metrics)
	fillNaN(data)
	for point, cell := range r.grid.cellOf {
		for i, replicate := range r.Replicates {
			_, values := r.row(cell, i)
			copy(data[(point*span+replicate)*metrics:], values[1:])
		}
	}
	var shape []int
	for _, axis := range r.Sweeps() {
		shape = append(shape, axis.Len())
	}
	return tensor.New(tensor.WithShape(append(shape, span, metrics)...), tensor.WithBacking(data))
}

// writeNpy saves a Tensor in NumPy's format. The tensor package's own writer leaves
// out the newline that must end the header, which strict readers refuse, and npyio
// writes no more than two dimensions from a flat slice.
func writeNpy(w io.Writer, t *tensor.Dense) error {
	const magic, alignment, chunk = "\x93NUMPY\x01\x00", 64, 4096
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': %v, }", t.Shape())
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	_, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...))
	for values := range slices.Chunk(t.Float64s(), chunk) {
		if err == nil {
			err = binary.Write(w, binary.LittleEndian, values)
		}
	}
	return err
}

// storedAxis is an Axis in study.json. The replicate axis lists no values, since
// they are its indices and could run to millions.
type storedAxis struct {
	Name   string `json:"name"`
	Size   int    `json:"size"`
	Values []any  `json:"values,omitempty"`
}

func (r *Results) storedAxes() []storedAxis {
	var axes []storedAxis
	for _, axis := range r.Sweeps() {
		axes = append(axes, axis.stored())
	}
	return append(axes, storedAxis{Name: "replicate", Size: r.span()}, r.metricAxis().stored())
}

func (a Axis) stored() storedAxis {
	s := storedAxis{Name: a.Name, Size: a.Len()}
	for _, v := range a.Values {
		s.Values = append(s.Values, v)
	}
	for _, word := range a.Words {
		s.Values = append(s.Values, word)
	}
	return s
}
