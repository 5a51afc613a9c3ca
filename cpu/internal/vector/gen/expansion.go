package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// arcCosineKernel computes the form for |x| > ½ only where a span has such an entry, and
// then takes it for those entries alone.
func (m *machine) arcCosineKernel() {
	m.kernel("ArcCosine", "func(dst, right []float64, linear, even float64)", func() {
		dst, right := m.base("dst"), m.base("right")
		m.loop(m.length("dst"), m.group, 1, func(s span) {
			x, ready := s.load(dst), m.newLabel("ready")
			square := m.mul(x, x)
			h := m.mul(square, m.polynomial(square, arcNearZero))
			far := m.less(m.constant(0.25), square)
			m.jumpIfNone(far, ready)
			a := m.abs(m.assign(x, m.clip(x)))
			w := m.sub(m.constant(1), a)
			line := m.mulAdd(a, m.constant(math.Pi/2), m.constant(-1))
			m.choose(h, far, m.addMul(line, m.mul(w, m.sqrt(w)), m.polynomial(w, arcNearOne)))
			m.place(ready)
			s.store(dst, m.mul(m.addMul(m.mul(h, m.scalar("even")), x, m.scalar("linear")), s.load(right)))
		})
	})
}

func (m *machine) seriesKernel() {
	m.kernel("Series", "func(dst, left, right []float64, stride int, recurrence []float64)", func() {
		dst, recurrence := m.base("dst"), m.base("recurrence")
		t := terms{left: m.base("left"), stride: m.integer("stride"), last: m.length("left"), lastRight: m.base("right")}
		m.SHLQ(operand.U8(3), t.stride)
		m.DECQ(t.last)
		offset := m.copyOf(t.last)
		m.IMULQ(t.stride, offset)
		m.ADDQ(offset, t.lastRight)

		powers, done := m.newLabel("powers"), m.newLabel("done")
		m.CMPQ(m.length("recurrence"), operand.U8(0))
		m.JE(powers)
		m.loop(m.length("dst"), unroll, m.group, func(s span) { s.store(dst, t.over(s).clenshaw(m.clip(s.load(dst)), recurrence)) })
		m.JMP(done)
		m.place(powers)
		m.loop(m.length("dst"), unroll, m.group, func(s span) { s.store(dst, t.over(s).horner(m.clip(s.load(dst)))) })
		m.place(done)
	})
}

// terms locates the coefficients of a series. The stride is in bytes.
type terms struct {
	left, stride, last, lastRight reg.Register
}

// termWalk goes down the terms of a span's series, from the last.
type termWalk struct {
	span
	terms
	term, right reg.Register
}

func (t terms) over(s span) termWalk {
	w := termWalk{s, t, s.copyOf(t.last), s.GP64()}
	s.LEAQ(element(t.lastRight, s.index), w.right)
	return w
}

// coefficients hands use the current term's, a register at a time to spare registers.
func (w termWalk) coefficients(use func(i int, a vec)) {
	left := w.broadcast(element(w.left, w.term))
	for i := range w.count {
		a := w.registers(1)
		w.loadOne(operand.Mem{Base: w.right}, i, a[0])
		use(i, w.mul(a, left))
	}
}

func (w termWalk) lastCoefficients() (all vec) {
	w.coefficients(func(_ int, a vec) { all = append(all, a...) })
	return all
}

// down moves to the term before, and sets the flags to "less" if there is none.
func (w termWalk) down() {
	w.SUBQ(w.stride, w.right)
	w.DECQ(w.term)
}

func (w termWalk) horner(x vec) vec {
	b, next, done := w.lastCoefficients(), w.newLabel("term"), w.newLabel("summed")
	w.down()
	w.JL(done)
	w.place(next)
	w.coefficients(func(i int, a vec) { w.mulAdd(b[i:i+1], x[i:i+1], a) })
	w.down()
	w.JGE(next)
	w.place(done)
	return b
}

// clenshaw runs bₘ = aₘ − recurrence[m+1]·bₘ₊₂ + x·bₘ₊₁ down to b₀, which is the sum. It
// takes two terms a pass, so that the two b's need not change places.
func (w termWalk) clenshaw(x vec, recurrence reg.Register) vec {
	b, c := w.lastCoefficients(), w.widen(w.constant(0), w.count)
	step := func(older, newer vec) {
		weight := w.broadcast(element(recurrence, w.term).Offset(8))
		w.coefficients(func(i int, a vec) { w.addMul(w.mulSubFrom(older[i:i+1], weight, a), x[i:i+1], newer[i:i+1]) })
		w.down()
	}
	next, midway, done := w.newLabel("term"), w.newLabel("midway"), w.newLabel("summed")
	w.down()
	w.JL(done)
	w.place(next)
	step(c, b)
	w.JL(midway)
	step(b, c)
	w.JGE(next)
	w.JMP(done)
	w.place(midway)
	w.assign(b, c)
	w.place(done)
	return b
}
