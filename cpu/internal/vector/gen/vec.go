package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vec is one value of an algorithm, held in several registers that go through each
// step together. A vec of one register, such as a constant, pairs with each of them.
type vec []reg.VecVirtual

// mask selects lanes of a vec. It is in mask registers, or on AVX2 in sign bits.
type mask []reg.Register

// instruction takes its operands in the assembler's order, the destination last.
type instruction func(...operand.Op)

const signBit = 1 << 63

func (v vec) at(i int) reg.VecVirtual { return v[i%len(v)] }

func (m *machine) registers(n int) vec {
	v := make(vec, n)
	for i := range v {
		if m.wide() {
			v[i] = m.ZMM()
		} else {
			v[i] = m.YMM()
		}
	}
	return v
}

func (m *machine) masks(n int) mask {
	k := make(mask, n)
	for i := range k {
		if m.wide() {
			k[i] = m.K()
		} else {
			k[i] = m.YMM()
		}
	}
	return k
}

func (m *machine) broadcast(from operand.Mem) vec {
	v := m.registers(1)
	m.VBROADCASTSD(from, v[0])
	return v
}

// broadcast32 puts a 32-bit word in both halves of each lane.
func (m *machine) broadcast32(from operand.Mem) vec {
	v := m.registers(1)
	m.VPBROADCASTD(from, v[0])
	return v
}

// assign overwrites dst with src.
func (m *machine) assign(dst, src vec) vec {
	for i := range dst {
		m.VMOVAPD(src.at(i), dst[i])
	}
	return dst
}

// widen returns v in n registers, which are v's own if it has that many.
func (m *machine) widen(v vec, n int) vec {
	if len(v) >= n {
		return v
	}
	return m.assign(m.registers(n), v)
}

// into overwrites dst with op(a, b).
func (m *machine) into(dst vec, op instruction, a, b vec) vec {
	for i := range dst {
		op(b.at(i), a.at(i), dst[i])
	}
	return dst
}

func (m *machine) binary(op instruction, a, b vec) vec {
	return m.into(m.registers(max(len(a), len(b))), op, a, b)
}

func (m *machine) add(a, b vec) vec { return m.binary(m.VADDPD, a, b) }
func (m *machine) sub(a, b vec) vec { return m.binary(m.VSUBPD, a, b) }
func (m *machine) mul(a, b vec) vec { return m.binary(m.VMULPD, a, b) }
func (m *machine) div(a, b vec) vec { return m.binary(m.VDIVPD, a, b) }
func (m *machine) and(a, b vec) vec { return m.binary(m.VANDPD, a, b) }
func (m *machine) or(a, b vec) vec  { return m.binary(m.VORPD, a, b) }
func (m *machine) xor(a, b vec) vec { return m.binary(m.VXORPD, a, b) }
func (m *machine) abs(a vec) vec    { return m.and(a, m.bits(signBit-1)) }

// atLeast and atMost keep a NaN in x.

func (m *machine) atLeast(x, limit vec) vec { return m.binary(m.VMAXPD, limit, x) }
func (m *machine) atMost(x, limit vec) vec  { return m.binary(m.VMINPD, limit, x) }

func (m *machine) clip(x vec) vec { return m.atMost(m.atLeast(x, m.constant(-1)), m.constant(1)) }

func (m *machine) sqrt(a vec) vec {
	v := m.registers(len(a))
	for i := range v {
		m.VSQRTPD(a[i], v[i])
	}
	return v
}

func (m *machine) shift(op instruction, a vec, bits uint8) vec {
	v := m.registers(len(a))
	for i := range v {
		op(operand.U8(bits), a[i], v[i])
	}
	return v
}

func (m *machine) shiftLeft(a vec, bits uint8) vec  { return m.shift(m.VPSLLQ, a, bits) }
func (m *machine) shiftRight(a vec, bits uint8) vec { return m.shift(m.VPSRLQ, a, bits) }

// The operations from here to choose use up their first vec, to hold the result.

func (m *machine) fused(op instruction, dst, a, b vec) vec {
	return m.into(m.widen(dst, max(len(a), len(b))), op, a, b)
}

// mulAdd is x·a + b, and mulSubFrom is b − x·a.

func (m *machine) mulAdd(x, a, b vec) vec     { return m.fused(m.VFMADD213PD, x, a, b) }
func (m *machine) mulSubFrom(x, a, b vec) vec { return m.fused(m.VFNMADD213PD, x, a, b) }

// addMul is x + a·b, and subMul is x − a·b.

func (m *machine) addMul(x, a, b vec) vec { return m.fused(m.VFMADD231PD, x, a, b) }
func (m *machine) subMul(x, a, b vec) vec { return m.fused(m.VFNMADD231PD, x, a, b) }

func (m *machine) xor3(x, a, b vec) vec {
	if !m.wide() {
		return m.xor(m.xor(x, b), a)
	}
	const parity = operand.U8(0x96)
	return m.fused(func(ops ...operand.Op) { m.VPTERNLOGQ(parity, ops[0], ops[1], ops[2]) }, x, a, b)
}

// choose is x, with the lanes in where taken from other.
func (m *machine) choose(x vec, where mask, other vec) vec {
	x = m.widen(x, len(where))
	for i := range x {
		if m.wide() {
			m.VMOVAPD(other.at(i), where[i], x[i])
		} else {
			m.VBLENDVPD(where[i], other.at(i), x[i], x[i])
		}
	}
	return x
}

func (m *machine) clone(v vec) vec { return m.assign(m.registers(len(v)), v) }

// less selects the lanes where a < b, which leaves out those with a NaN.
func (m *machine) less(a, b vec) mask {
	const lessOrderedQuiet = operand.U8(0x11)
	k := m.masks(max(len(a), len(b)))
	for i := range k {
		m.VCMPPD(lessOrderedQuiet, b.at(i), a.at(i), k[i])
	}
	return k
}

// signs selects the lanes whose top bit is set. On AVX2 the mask is v itself.
func (m *machine) signs(v vec) mask {
	k := m.masks(len(v))
	for i := range k {
		if m.wide() {
			m.VPMOVQ2M(v[i], k[i])
		} else {
			k[i] = v[i]
		}
	}
	return k
}

// jumpIfNone jumps when k selects no lane.
func (m *machine) jumpIfNone(k mask, to operand.LabelRef) {
	all := k[0]
	for _, next := range k[1:] {
		union := m.masks(1)[0]
		if m.wide() {
			m.KORB(all, next, union)
		} else {
			m.VORPD(all, next, union)
		}
		all = union
	}
	if m.wide() {
		m.KORTESTB(all, all)
	} else {
		m.VTESTPD(all, all)
	}
	m.JE(to)
}

// polynomial evaluates by Horner's rule. The constant term comes first.
func (m *machine) polynomial(x vec, coefficients []float64) vec {
	p := m.constant(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		p = m.mulAdd(m.widen(p, len(x)), x, m.constant(coefficients[i]))
	}
	return p
}

// fold combines every lane of v by op, as a balanced tree, into the lowest lane.
func (m *machine) fold(op instruction, v vec) reg.Register {
	for len(v) > 1 {
		v = m.binary(op, v[:len(v)/2], v[len(v)/2:])
	}
	x, high := v[0], m.registers(1)[0]
	if m.wide() {
		m.VEXTRACTF64X4(operand.U8(1), x, high.AsY())
		op(high.AsY(), x.AsY(), x.AsY())
	}
	m.VEXTRACTF128(operand.U8(1), x.AsY(), high.AsX())
	op(high.AsX(), x.AsX(), x.AsX())
	m.VUNPCKHPD(x.AsX(), x.AsX(), high.AsX())
	op(high.AsX(), x.AsX(), x.AsX())
	return x.AsX()
}
