package kernels

// lineValues is the number of values in a 64-byte cache line.
const lineValues = 8

// Layout hands out disjoint views of a backend's memory. The zero Layout is
// ready to use, and Values is what to reserve once every view has been taken.
type Layout struct {
	values int
}

// Matrix takes a new row-major view. Rows of a cache line or more start on one.
func (l *Layout) Matrix(batch, rows, cols int) Matrix {
	stride := cols
	if cols >= lineValues {
		stride = roundToLine(cols)
		if rows > 1 && stride%256 == 0 {
			stride += lineValues // or a column would fall into a few cache sets
		}
	}
	m := Matrix{
		Offset: l.values, Batch: batch, Rows: rows, Cols: cols,
		BatchStride: rows * stride, RowStride: stride, ColStride: 1,
	}
	// 256 bytes is the alignment that cuBLAS's fastest kernels ask for.
	l.values += (batch*m.BatchStride + 31) &^ 31
	return m
}

// Values is the memory that the views taken so far address.
func (l *Layout) Values() int { return l.values }

func roundToLine(n int) int { return (n + lineValues - 1) &^ (lineValues - 1) }
