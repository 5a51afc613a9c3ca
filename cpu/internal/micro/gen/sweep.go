package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Vector registers of a sweep, which takes four rows at a time.
const (
	entries, partOfX, partOfY = 0, 1, 2
	firstDot, firstWeight     = 4, 8
)

// sweeper is a pass over the rows of a matrix that takes their dot products with x,
// adds multiples of them to y, or both.
type sweeper struct {
	isa
	dots, axpys              bool
	m, stride, sums, weights reg.Register
}

func (s isa) sweep(name string, dots, axpys bool) {
	s.begin(name)
	w := sweeper{isa: s, dots: dots, axpys: axpys, m: load(Param("m")), stride: loadStride(Param("stride"))}
	if dots {
		w.sums = load(Param("sums"))
	}
	if axpys {
		w.weights = load(Param("weights"))
	}
	s.setMask(load(Param("cols")))
	left := load(Param("rows"))
	for _, height := range []int{4, 1} {
		countDown(fmt.Sprintf("rows%d", height), left, height, func() { w.group(height) })
	}
	end()
}

func (w sweeper) group(height int) {
	var x, y reg.Register
	if w.dots {
		x = load(Param("x"))
		for row := range height {
			w.zero(firstDot + row)
		}
	}
	if w.axpys {
		y = load(Param("y"))
		for row := range height {
			VBROADCASTSD(Mem{Base: w.weights, Disp: 8 * row}, w.v(firstWeight+row))
		}
		ADDQ(U8(8*height), w.weights)
	}
	cursor, left := GP64(), load(Param("cols"))
	MOVQ(w.m, cursor)
	m := newRows(cursor, w.stride, height)
	countDown(fmt.Sprintf("cols%d", height), left, w.lanes, func() {
		w.step(m, height, x, y, false)
		for _, pointer := range []reg.Register{cursor, x, y} {
			if pointer != nil {
				ADDQ(U8(w.bytes()), pointer)
			}
		}
	})
	swept := fmt.Sprintf("swept%d", height)
	JZ(LabelRef(swept))
	w.step(m, height, x, y, true)
	Label(swept)
	if w.dots {
		w.addDots(height)
	}
	LEAQ(Mem{Base: w.m, Index: w.stride, Scale: uint8(height)}, w.m)
}

func (w sweeper) step(m rows, height int, x, y reg.Register, masked bool) {
	if w.dots {
		w.load(Mem{Base: x}, w.v(partOfX), masked)
	}
	if w.axpys {
		w.load(Mem{Base: y}, w.v(partOfY), masked)
	}
	for row := range height {
		w.load(m.at(row), w.v(entries), masked)
		if w.dots {
			VFMADD231PD(w.v(entries), w.v(partOfX), w.v(firstDot+row))
		}
		if w.axpys {
			VFMADD231PD(w.v(entries), w.v(firstWeight+row), w.v(partOfY))
		}
	}
	if w.axpys {
		w.store(w.v(partOfY), Mem{Base: y}, masked)
	}
}

// addDots sums each row's lanes, in the same order for either height.
func (w sweeper) addDots(height int) {
	if w.wide() {
		for row := range height {
			VEXTRACTF64X4(U8(1), w.v(firstDot+row), ymm(0))
			VADDPD(ymm(0), ymm(firstDot+row), ymm(firstDot+row))
		}
	}
	for row := 0; row < height; row += 2 {
		sums := Mem{Base: w.sums, Disp: 8 * row}
		VHADDPD(ymm(firstDot+min(row+1, height-1)), ymm(firstDot+row), ymm(0))
		VEXTRACTF128(U8(1), ymm(0), xmm(1))
		VADDPD(xmm(1), xmm(0), xmm(0))
		if height == 1 {
			VADDSD(sums, xmm(0), xmm(0))
			VMOVSD(xmm(0), sums)
		} else {
			VADDPD(sums, xmm(0), xmm(0))
			VMOVUPD(xmm(0), sums)
		}
	}
	ADDQ(U8(8*height), w.sums)
}
