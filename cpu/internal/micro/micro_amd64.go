package micro

func tuned(path string) *Kernels {
	switch path {
	case "avx512":
		return &Kernels{
			Height: 8, Width: 24,
			Multiply: multiplyAVX512, Dots: dotsAVX512, Axpys: axpysAVX512, DotsAxpys: dotsAxpysAVX512,
			solve: solveAVX512, copyWide: copyWideAVX512, copyNarrow: copyNarrowAVX512, transpose: transposeAVX512,
		}
	case "avx2":
		return &Kernels{
			Height: 4, Width: 12,
			Multiply: multiplyAVX2, Dots: dotsAVX2, Axpys: axpysAVX2, DotsAxpys: dotsAxpysAVX2,
			solve: solveAVX2, copyWide: copyWideAVX2, copyNarrow: copyNarrowAVX2, transpose: transposeAVX2,
		}
	}
	return nil
}

// The program in gen reads these declarations, and writes their bodies.

func multiplyAVX512(t *Tile)
func dotsAVX512(sums, m *float64, stride, rows, cols int, x *float64)
func axpysAVX512(y, m *float64, stride, rows, cols int, weights *float64)
func dotsAxpysAVX512(sums, y, m *float64, stride, rows, cols int, x, weights *float64)
func solveAVX512(panel, l *float64, stride int)
func copyWideAVX512(dst *float64, dstStride int, src *float64, srcStride, n int)
func copyNarrowAVX512(dst *float64, dstStride int, src *float64, srcStride, n int)
func transposeAVX512(dst *float64, dstStride int, src *float64, srcStride, n int)

func multiplyAVX2(t *Tile)
func dotsAVX2(sums, m *float64, stride, rows, cols int, x *float64)
func axpysAVX2(y, m *float64, stride, rows, cols int, weights *float64)
func dotsAxpysAVX2(sums, y, m *float64, stride, rows, cols int, x, weights *float64)
func solveAVX2(panel, l *float64, stride int)
func copyWideAVX2(dst *float64, dstStride int, src *float64, srcStride, n int)
func copyNarrowAVX2(dst *float64, dstStride int, src *float64, srcStride, n int)
func transposeAVX2(dst *float64, dstStride int, src *float64, srcStride, n int)
