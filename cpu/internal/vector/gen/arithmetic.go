package main

import "strings"

// unroll is the registers in one pass of a loop that needs few of them for each entry.
const unroll = 4

func (m *machine) arithmeticKernels() {
	m.productKernel("Scale", "func(dst, a []float64, s float64)", false, false)
	m.productKernel("ScaleAdd", "func(dst, a []float64, s, beta float64)", false, true)
	m.productKernel("Multiply", "func(dst, a, b []float64, s float64)", true, false)
	m.productKernel("MultiplyAdd", "func(dst, a, b []float64, s, beta float64)", true, true)
	m.kernel("Raise", "func(dst, a []float64)", func() {
		dst, a := m.base("dst"), m.base("a")
		m.loop(m.length("dst"), unroll, 1, func(s span) { s.store(dst, m.atLeast(m.abs(s.load(a)), s.load(dst))) })
	})
}

// productKernel emits dst = a∘(b·s) + beta·dst, with or without b and beta.
func (m *machine) productKernel(field, signature string, hasB, hasBeta bool) {
	m.kernel(field, signature, func() {
		dst, a, scale := m.base("dst"), m.base("a"), m.scalar("s")
		factor := func(span) vec { return scale }
		if hasB {
			b := m.base("b")
			factor = func(s span) vec { return m.mul(s.load(b), scale) }
		}
		var beta vec
		if hasBeta {
			beta = m.scalar("beta")
		}
		m.loop(m.length("dst"), unroll, 1, func(s span) {
			v := m.mul(s.load(a), factor(s))
			if hasBeta {
				v = m.addMul(v, beta, s.load(dst))
			}
			s.store(dst, v)
		})
	})
}

func (m *machine) reductionKernels() {
	m.reductionKernel("Sum", m.VADDPD, func(total vec, x []vec) { m.into(total, m.VADDPD, total, x[0]) }, "a")
	m.reductionKernel("Dot", m.VADDPD, func(total vec, x []vec) { m.addMul(total, x[0], x[1]) }, "a", "b")
	m.reductionKernel("Dot3", m.VADDPD, func(total vec, x []vec) { m.addMul(total, m.mul(x[0], x[1]), x[2]) }, "a", "b", "c")
	m.reductionKernel("MaxAbs", m.VMAXPD, func(total vec, x []vec) { m.into(total, m.VMAXPD, total, m.abs(x[0])) }, "a")
}

// reductionKernel emits a kernel that takes spans of its slices into running totals by
// update, which must ignore lanes of zeros, and combines the totals by op.
func (m *machine) reductionKernel(field string, op instruction, update func(total vec, x []vec), slices ...string) {
	m.kernel(field, "func("+strings.Join(slices, ", ")+" []float64) float64", func() {
		var loads []func(span) vec
		for _, name := range slices {
			base := m.base(name)
			loads = append(loads, func(s span) vec { return s.load(base) })
		}
		totals := m.widen(m.constant(0), unroll)
		m.loop(m.length(slices[0]), unroll, 1, func(s span) {
			var x []vec
			for _, load := range loads {
				x = append(x, load(s))
			}
			update(totals[:s.count], x)
		})
		m.VMOVSD(m.fold(op, totals), m.address(m.ReturnIndex(0)))
	})
}
