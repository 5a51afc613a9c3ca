package kernels

import "fmt"

// Shape says which entries of a square view matter. Each operation states what
// it makes of a shape, and ignores shapes that it does not mention.
type Shape uint8

// The shapes. Both triangles include the diagonal.
const (
	Full Shape = iota
	Lower
	Upper
)

// Matrix is a view of a batch of matrices in a backend's memory. Entry (r, c) of
// item b is the value at [Matrix.Index](b, r, c). The zero Matrix stands for an
// optional operand that is absent; any other has at least one entry.
//
// The methods that narrow a view panic on a range outside it, as slicing does.
type Matrix struct {
	Offset                            int
	Batch, Rows, Cols                 int
	BatchStride, RowStride, ColStride int
	Shape                             Shape
}

// Present reports whether m is a view, as opposed to an absent operand.
func (m Matrix) Present() bool { return m.Batch > 0 }

// Len is the number of entries in all items.
func (m Matrix) Len() int { return m.Batch * m.Rows * m.Cols }

// Index is the position of entry (r, c) of item b in the backend's memory.
func (m Matrix) Index(b, r, c int) int {
	return m.Offset + b*m.BatchStride + r*m.RowStride + c*m.ColStride
}

// Slice is the Full view of rows [r0, r1) and columns [c0, c1).
func (m Matrix) Slice(r0, r1, c0, c1 int) Matrix {
	if r0 < 0 || r1 <= r0 || r1 > m.Rows || c0 < 0 || c1 <= c0 || c1 > m.Cols {
		panic(fmt.Sprintf("kernels: slice [%d:%d, %d:%d] of a %d×%d matrix", r0, r1, c0, c1, m.Rows, m.Cols))
	}
	m.Offset = m.Index(0, r0, c0)
	m.Rows, m.Cols, m.Shape = r1-r0, c1-c0, Full
	return m
}

// RowRange is the view of rows [r0, r1).
func (m Matrix) RowRange(r0, r1 int) Matrix { return m.Slice(r0, r1, 0, m.Cols) }

// ColRange is the view of columns [c0, c1).
func (m Matrix) ColRange(c0, c1 int) Matrix { return m.Slice(0, m.Rows, c0, c1) }

// Row is the view of row r.
func (m Matrix) Row(r int) Matrix { return m.RowRange(r, r+1) }

// Col is the view of column c.
func (m Matrix) Col(c int) Matrix { return m.ColRange(c, c+1) }

// Corner is the view of the first rows and columns.
func (m Matrix) Corner(rows, cols int) Matrix { return m.Slice(0, rows, 0, cols) }

// Diagonal is the diagonal, as one row.
func (m Matrix) Diagonal() Matrix {
	m.Rows, m.Cols, m.Shape = 1, min(m.Rows, m.Cols), Full
	m.ColStride += m.RowStride
	return m
}

// T is the transpose.
func (m Matrix) T() Matrix {
	m.Rows, m.Cols = m.Cols, m.Rows
	m.RowStride, m.ColStride = m.ColStride, m.RowStride
	if m.Shape != Full {
		m.Shape = Lower + Upper - m.Shape
	}
	return m
}

// Lower is the same view with the shape Lower.
func (m Matrix) Lower() Matrix {
	m.Shape = Lower
	return m
}

// Items is the view of batch items [b0, b1).
func (m Matrix) Items(b0, b1 int) Matrix {
	if b0 < 0 || b1 <= b0 || b1 > m.Batch {
		panic(fmt.Sprintf("kernels: items [%d:%d] of a batch of %d", b0, b1, m.Batch))
	}
	m.Offset += b0 * m.BatchStride
	m.Batch = b1 - b0
	return m
}

// Stretch broadcasts m: each of its dimensions of length 1 takes the length
// given, with a stride of 0. An absent operand stays absent.
func (m Matrix) Stretch(batch, rows, cols int) Matrix {
	if m.Batch == 1 {
		m.Batch, m.BatchStride = batch, 0
	}
	if m.Rows == 1 && rows != 1 {
		m.Rows, m.RowStride = rows, 0
	}
	if m.Cols == 1 && cols != 1 {
		m.Cols, m.ColStride = cols, 0
	}
	return m
}

// RowMajor reports whether each row is contiguous and rows do not overlap. The
// stride of a dimension of length 1 means nothing, so a vector can be row-major
// and have a row-major transpose too.
func (m Matrix) RowMajor() bool {
	return (m.Cols == 1 || m.ColStride == 1) && (m.Rows == 1 || m.RowStride >= m.Cols)
}
