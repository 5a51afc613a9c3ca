package micro

import (
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
)

// genericWidth keeps a tile small enough that gonum starts no goroutines for it.
const genericWidth = 48

var generic = Kernels{
	Height: 8, Width: genericWidth,
	Multiply: multiplyGeneric, Dots: dotsGeneric, Axpys: axpysGeneric, DotsAxpys: dotsAxpysGeneric,
}

// span is the memory from a matrix's first entry to its last.
func span(first *float64, stride, rows, cols int) []float64 {
	if rows == 0 || cols == 0 {
		return nil
	}
	return unsafe.Slice(first, (rows-1)*stride+cols)
}

func multiplyGeneric(t *Tile) {
	transpose, stride, rows, cols := blas.NoTrans, t.ARow, t.Rows, t.Depth
	if t.ACol != 1 {
		transpose, stride, rows, cols = blas.Trans, t.ACol, t.Depth, t.Rows
	}
	a := span(t.A, stride, rows, cols)
	if t.Depth == 0 {
		transpose, stride, cols = blas.Trans, t.Rows, t.Rows // gonum then asks nothing of a
	}
	gonum.Implementation{}.Dgemm(transpose, blas.NoTrans, t.Rows, t.Cols, t.Depth,
		t.Alpha, a, max(stride, cols), span(t.B, genericWidth, t.Depth, t.Cols), genericWidth,
		t.Beta, span(t.C, t.CRow, t.Rows, t.Cols), max(t.CRow, t.Cols))
}

func dotsGeneric(sums, m *float64, stride, rows, cols int, x *float64) {
	matrix, out := span(m, stride, rows, cols), unsafe.Slice(sums, rows)
	for r := range out {
		out[r] += floats.Dot(matrix[r*stride:][:cols], unsafe.Slice(x, cols))
	}
}

func axpysGeneric(y, m *float64, stride, rows, cols int, weights *float64) {
	matrix := span(m, stride, rows, cols)
	for r, weight := range unsafe.Slice(weights, rows) {
		floats.AddScaled(unsafe.Slice(y, cols), weight, matrix[r*stride:][:cols])
	}
}

func dotsAxpysGeneric(sums, y, m *float64, stride, rows, cols int, x, weights *float64) {
	dotsGeneric(sums, m, stride, rows, cols, x)
	axpysGeneric(y, m, stride, rows, cols, weights)
}
