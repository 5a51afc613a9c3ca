package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// machine emits code for one instruction set. Everything that differs between the
// two sets is in this file and in vec.go.
type machine struct {
	*build.Context
	name  string
	lanes int // float64 values in a register
	group int // registers that a long computation interleaves, to hide its latency

	data      operand.Mem
	dataSize  int
	addresses map[string]operand.Mem
	labels    int
	table     []string // the fields of the Kernels literal
}

func newMachine(name string, lanes, group int) *machine {
	m := &machine{Context: build.NewContext(), name: name, lanes: lanes, group: group, addresses: map[string]operand.Mem{}}
	m.data = m.StaticGlobal("constants")
	m.DataAttributes(attr.RODATA | attr.NOPTR)
	return m
}

// wide reports whether the machine is AVX-512.
func (m *machine) wide() bool { return m.lanes == 8 }

// function emits a function, and returns its symbol.
func (m *machine) function(name, signature string, body func()) string {
	symbol := name + m.name
	m.Function(symbol)
	m.Attributes(attr.NOSPLIT)
	m.SignatureExpr(signature)
	m.Pragma("noescape")
	m.labels = 0
	body()
	m.VZEROUPPER()
	m.RET()
	return symbol
}

// kernel emits the function for a field of Kernels.
func (m *machine) kernel(field, signature string, body func()) {
	m.table = append(m.table, field+": "+m.function(strings.ToLower(field[:1])+field[1:], signature, body))
}

// words returns the address of read-only data.
func (m *machine) words(values ...uint64) operand.Mem {
	key := fmt.Sprint(values)
	if _, ok := m.addresses[key]; !ok {
		m.addresses[key] = m.data.Offset(m.dataSize)
		for _, v := range values {
			m.AddDatum(m.dataSize, operand.U64(v))
			m.dataSize += 8
		}
	}
	return m.addresses[key]
}

func (m *machine) bits(v uint64) vec      { return m.broadcast(m.words(v)) }
func (m *machine) constant(v float64) vec { return m.bits(math.Float64bits(v)) }

// perLane returns a register of integers.
func (m *machine) perLane(value func(lane int) int) vec {
	values := make([]uint64, m.lanes)
	for lane := range values {
		values[lane] = uint64(value(lane))
	}
	v := m.registers(1)
	m.VMOVUPD(m.words(values...), v[0])
	return v
}

func (m *machine) address(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// These four read a parameter.

func (m *machine) base(name string) reg.Register    { return m.Load(m.Param(name).Base(), m.GP64()) }
func (m *machine) length(name string) reg.Register  { return m.Load(m.Param(name).Len(), m.GP64()) }
func (m *machine) integer(name string) reg.Register { return m.Load(m.Param(name), m.GP64()) }
func (m *machine) scalar(name string) vec           { return m.broadcast(m.address(m.Param(name))) }

func (m *machine) copyOf(r reg.Register) reg.Register {
	c := m.GP64()
	m.MOVQ(r, c)
	return c
}

func (m *machine) zeroIndex() reg.Register {
	i := m.GP64()
	m.XORQ(i, i)
	return i
}

func (m *machine) newLabel(name string) operand.LabelRef {
	m.labels++
	return operand.LabelRef(fmt.Sprint(name, m.labels))
}

func (m *machine) place(l operand.LabelRef) { m.Label(string(l)) }

// element is the address of base[index].
func element(base, index reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: 8}
}

// span is the consecutive registers' worth of a row that one pass of a loop handles.
type span struct {
	*machine
	index reg.Register // of its first entry
	count int
	valid mask // nil if every lane is within the row
}

// loop emits body twice: for whole spans of main registers while they fit in n entries,
// then for masked spans of tail registers. It uses up n.
func (m *machine) loop(n reg.Register, main, tail int, body func(span)) {
	whole, rest, partial, done := m.newLabel("whole"), m.newLabel("rest"), m.newLabel("partial"), m.newLabel("done")
	index, step, tailStep := m.zeroIndex(), operand.U8(main*m.lanes), operand.U8(tail*m.lanes)
	m.SUBQ(step, n)
	m.JL(rest)
	m.place(whole)
	body(span{m, index, main, nil})
	m.ADDQ(step, index)
	m.SUBQ(step, n)
	m.JGE(whole)
	m.place(rest)
	m.ADDQ(step, n)
	m.JE(done)
	m.place(partial)
	body(span{m, index, tail, m.firstLanes(n, tail)})
	m.ADDQ(tailStep, index)
	m.SUBQ(tailStep, n)
	m.JG(partial)
	m.place(done)
}

// firstLanes selects the first n lanes of count registers.
func (m *machine) firstLanes(n reg.Register, count int) mask {
	limit, valid := m.registers(1)[0], m.masks(count)
	if m.wide() {
		m.VPBROADCASTQ(n, limit)
	} else {
		m.VMOVQ(n, limit.AsX())
		m.VPBROADCASTQ(limit.AsX(), limit)
	}
	for i := range valid {
		m.VPCMPGTQ(m.perLane(func(lane int) int { return i*m.lanes + lane })[0], limit, valid[i])
	}
	return valid
}

// load reads the span of the row at base. Lanes past the row are 0, and not touched.
func (s span) load(base reg.Register) vec {
	v := s.registers(s.count)
	for i := range v {
		s.loadOne(element(base, s.index), i, v[i])
	}
	return v
}

// loadOne reads register i of a span that starts at from.
func (s span) loadOne(from operand.Mem, i int, to reg.Register) {
	switch from = from.Offset(8 * s.lanes * i); {
	case s.valid == nil:
		s.VMOVUPD(from, to)
	case s.wide():
		s.VMOVUPD_Z(from, s.valid[i], to)
	default:
		s.VMASKMOVPD(from, s.valid[i], to)
	}
}

func (s span) store(base reg.Register, v vec) {
	for i := range s.count {
		switch to := element(base, s.index).Offset(8 * s.lanes * i); {
		case s.valid == nil:
			s.VMOVUPD(v[i], to)
		case s.wide():
			s.VMOVUPD(v[i], s.valid[i], to)
		default:
			s.VMASKMOVPD(v[i], s.valid[i], to)
		}
	}
}
