package cpu

import (
	"gonum.org/v1/gonum/blas"
	blasgonum "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/randfeat/randfeat/kernels"
)

func (b *backend) operand(m kernels.Matrix, item int) (blas.Transpose, []float64, int) {
	data := b.mem[m.Index(min(item, m.Batch-1), 0, 0):]
	if m.RowMajor() {
		return blas.NoTrans, data, max(m.RowStride, m.Cols)
	}
	return blas.Trans, data, max(m.ColStride, m.Rows)
}

func (b *backend) Product(op kernels.Product) {
	if !b.admit(op.Check(b.needs)) {
		return
	}
	for item := range op.Dst.Batch {
		ta, x, ldx := b.operand(op.A, item)
		tb, y, ldy := b.operand(op.B, item)
		_, c, ldc := b.operand(op.Dst, item)
		blasgonum.Implementation{}.Dgemm(ta, tb, op.Dst.Rows, op.Dst.Cols, op.A.Cols, op.Alpha, x, ldx, y, ldy, op.Beta, c, ldc)
	}
}

func (b *backend) Mirror(op kernels.Mirror) {
	if !b.admit(op.Check(b.needs)) {
		return
	}
	for item := range op.A.Batch {
		_, a, ld := b.operand(op.A, item)
		for r := range op.A.Rows {
			for c := range r {
				a[c*ld+r] = a[r*ld+c]
			}
		}
	}
}

func (b *backend) Cholesky(op kernels.Cholesky) {
	if !b.admit(op.Check(b.needs)) {
		return
	}
	for item := range op.A.Batch {
		_, a, ld := b.operand(op.A, item)
		failed := 1.0
		if (gonum.Implementation{}).Dpotrf(blas.Lower, op.A.Rows, a, ld) {
			failed = 0
		}
		b.mem[op.Failed.Index(item, 0, 0)] = failed
	}
}

func (b *backend) InvertLower(op kernels.InvertLower) {
	if !b.admit(op.Check(b.needs)) {
		return
	}
	n := op.Dst.Rows
	for item := range op.Dst.Batch {
		_, l, ldl := b.operand(op.L, item)
		_, x, ldx := b.operand(op.Dst, item)
		for r := range n {
			copy(x[r*ldx:], l[r*ldl:][:r+1])
			clear(x[r*ldx:][r+1 : n])
		}
		gonum.Implementation{}.Dtrtri(blas.Lower, blas.NonUnit, n, x, ldx)
	}
}

func (b *backend) Tridiagonalize(op kernels.Tridiagonalize) {
	if !b.admit(op.Check(b.needs)) {
		return
	}
	n := op.A.Rows
	tau, work := b.shared[:n], b.shared[n:]
	for item := range op.A.Batch {
		_, a, lda := b.operand(op.A, item)
		_, q, ldq := b.operand(op.Basis, item)
		_, t, ldt := b.operand(op.T, item)
		gonum.Implementation{}.Dsytrd(blas.Lower, n, a, lda, t[:n], t[ldt:][:n-1], tau[:n-1], work, len(work))
		gonum.Implementation{}.Dorgtr(blas.Lower, n, a, lda, tau[:n-1], work, len(work))
		t[ldt+n-1] = 0
		for r := range n {
			for c := range n {
				q[r*ldq+c] = a[c*lda+r]
			}
		}
	}
}
