package dense

import "github.com/randfeat/randfeat/kernels"

// Matrix is a view whose entry (r, c) is Data[r·RowStride + c·ColStride]. One of
// the strides is 1.
type Matrix struct {
	Data                 []float64
	Rows, Cols           int
	RowStride, ColStride int
	Shape                kernels.Shape
}

// workspace takes a row-major matrix from the front of free.
func workspace(free *[]float64, rows, cols int) Matrix {
	m := Matrix{Data: *free, Rows: rows, Cols: cols, RowStride: padded(cols), ColStride: 1}
	*free = (*free)[rows*m.RowStride:]
	return m
}

// from is the memory from entry (r, c) on.
func (m *Matrix) from(r, c int) []float64 { return m.Data[r*m.RowStride+c*m.ColStride:] }

func (m *Matrix) at(r, c int) *float64 { return &m.Data[r*m.RowStride+c*m.ColStride] }

// row is a row of a row-major matrix.
func (m *Matrix) row(r int) []float64 { return m.Data[r*m.RowStride:][:m.Cols] }

func (m Matrix) slice(rows, cols span) Matrix {
	return Matrix{m.from(rows.from, cols.from), rows.len(), cols.len(), m.RowStride, m.ColStride, kernels.Full}
}

func (m Matrix) t() Matrix {
	m.Rows, m.Cols, m.RowStride, m.ColStride = m.Cols, m.Rows, m.ColStride, m.RowStride
	if m.Shape != kernels.Full {
		m.Shape = kernels.Lower + kernels.Upper - m.Shape
	}
	return m
}

func (m Matrix) lower() Matrix {
	m.Shape = kernels.Lower
	return m
}

// colsOf is the columns in which some rows can be non-zero.
func (m *Matrix) colsOf(rows span) span {
	switch m.Shape {
	case kernels.Lower:
		return span{0, rows.to}
	case kernels.Upper:
		return span{rows.from, m.Cols}
	}
	return span{0, m.Cols}
}

// rowsOf is the rows in which some columns can be non-zero.
func (m *Matrix) rowsOf(cols span) span {
	switch m.Shape {
	case kernels.Lower:
		return span{cols.from, m.Rows}
	case kernels.Upper:
		return span{0, cols.to}
	}
	return span{0, m.Rows}
}
