#include "go_asm.h"
#include "textflag.h"

#define ZERO(v) VEOR v.B16, v.B16, v.B16
#define ZERO6(a, b, c, d, e, f) ZERO(a); ZERO(b); ZERO(c); ZERO(d); ZERO(e); ZERO(f)

// ADD_ROW adds x times the row in V0–V5 to six sums.
#define ADD_ROW(x, a, b, c, d, e, f) \
	VFMLA x.D2, V0.D2, a.D2; VFMLA x.D2, V1.D2, b.D2; VFMLA x.D2, V2.D2, c.D2; \
	VFMLA x.D2, V3.D2, d.D2; VFMLA x.D2, V4.D2, e.D2; VFMLA x.D2, V5.D2, f.D2

// STORE_HALF writes Alpha (V6) times three sums, plus Beta (V7) times V0–V2, to p.
#define STORE_HALF(p, a, b, c) \
	ZERO(V3); ZERO(V4); ZERO(V5); \
	VFMLA V6.D2, a.D2, V3.D2; VFMLA V6.D2, b.D2, V4.D2; VFMLA V6.D2, c.D2, V5.D2; \
	VFMLA V7.D2, V0.D2, V3.D2; VFMLA V7.D2, V1.D2, V4.D2; VFMLA V7.D2, V2.D2, V5.D2; \
	VST1  [V3.D2, V4.D2, V5.D2], (p); ADD R12, p

#define UPDATE_HALF(p, a, b, c) VLD1 (p), [V0.D2, V1.D2, V2.D2]; STORE_HALF(p, a, b, c)

// NEXT_ROW points next at the row of A after prev, or at prev if there are only n.
#define NEXT_ROW(n, prev, next) ADD R5, prev, next; CMP $n, R9; CSEL GT, next, prev, next

// func fullTileNEON(t *Tile, c *float64, stride int)
TEXT ·fullTileNEON(SB), NOSPLIT, $0-24
	MOVD t+0(FP), R0
	MOVD c+8(FP), R10
	MOVD stride+16(FP), R12
	MOVD Tile_A(R0), R1
	MOVD Tile_ARow(R0), R5
	MOVD Tile_ACol(R0), R6
	MOVD Tile_B(R0), R7
	MOVD Tile_Depth(R0), R8
	MOVD Tile_Rows(R0), R9
	LSL  $3, R5
	LSL  $3, R6
	LSL  $3, R12
	ADD  $48, R10, R11
	NEXT_ROW(1, R1, R2)
	NEXT_ROW(2, R2, R3)
	NEXT_ROW(3, R3, R4)
	ZERO6(V8, V9, V10, V11, V12, V13)
	ZERO6(V14, V15, V16, V17, V18, V19)
	ZERO6(V20, V21, V22, V23, V24, V25)
	ZERO6(V26, V27, V28, V29, V30, V31)
	CBZ  R8, finish

step:
	VLD1.P  48(R7), [V0.D2, V1.D2, V2.D2]
	VLD1.P  48(R7), [V3.D2, V4.D2, V5.D2]
	VLD1R.P (R1)(R6), [V6.D2]
	VLD1R.P (R2)(R6), [V7.D2]
	ADD_ROW(V6, V8, V9, V10, V11, V12, V13)
	VLD1R.P (R3)(R6), [V6.D2]
	ADD_ROW(V7, V14, V15, V16, V17, V18, V19)
	VLD1R.P (R4)(R6), [V7.D2]
	ADD_ROW(V6, V20, V21, V22, V23, V24, V25)
	ADD_ROW(V7, V26, V27, V28, V29, V30, V31)
	SUBS    $1, R8
	BNE     step

finish:
	MOVD Tile_Alpha(R0), R1
	MOVD Tile_Beta(R0), R2
	VDUP R1, V6.D2
	VDUP R2, V7.D2
	LSL  $1, R2 // drops the sign
	CBZ  R2, overwrite
	UPDATE_HALF(R10, V8, V9, V10)
	UPDATE_HALF(R11, V11, V12, V13)
	UPDATE_HALF(R10, V14, V15, V16)
	UPDATE_HALF(R11, V17, V18, V19)
	UPDATE_HALF(R10, V20, V21, V22)
	UPDATE_HALF(R11, V23, V24, V25)
	UPDATE_HALF(R10, V26, V27, V28)
	UPDATE_HALF(R11, V29, V30, V31)
	RET

overwrite:
	ZERO(V0)
	ZERO(V1)
	ZERO(V2)
	STORE_HALF(R10, V8, V9, V10)
	STORE_HALF(R11, V11, V12, V13)
	STORE_HALF(R10, V14, V15, V16)
	STORE_HALF(R11, V17, V18, V19)
	STORE_HALF(R10, V20, V21, V22)
	STORE_HALF(R11, V23, V24, V25)
	STORE_HALF(R10, V26, V27, V28)
	STORE_HALF(R11, V29, V30, V31)
	RET

// FOUR_ROWS points R2–R4 at the rows after R1, which are R5 values apart.
#define FOUR_ROWS ADD R5<<3, R1, R2; ADD R5<<3, R2, R3; ADD R5<<3, R3, R4

// LOAD_BLOCK takes the next four values of each of the rows into V0–V7.
#define LOAD_BLOCK \
	VLD1.P 32(R1), [V0.D2, V1.D2]; VLD1.P 32(R2), [V2.D2, V3.D2]; \
	VLD1.P 32(R3), [V4.D2, V5.D2]; VLD1.P 32(R4), [V6.D2, V7.D2]

// ADD_LANES adds the lanes of a and b to the next value at R0. V30 holds ones.
#define ADD_LANES(a, b) \
	VFMLA V30.D2, b.D2, a.D2; VDUP a.D[0], V0.D2; VDUP a.D[1], V1.D2; \
	FADDD F1, F0; FMOVD (R0), F1; FADDD F1, F0; FMOVD.P F0, 8(R0)

// func fourDotsNEON(sums, m *float64, stride, cols int, x *float64)
TEXT ·fourDotsNEON(SB), NOSPLIT, $0-40
	MOVD sums+0(FP), R0
	MOVD m+8(FP), R1
	MOVD stride+16(FP), R5
	MOVD cols+24(FP), R6
	MOVD x+32(FP), R7
	FOUR_ROWS
	ZERO6(V16, V17, V18, V19, V20, V21)
	ZERO(V22)
	ZERO(V23)

step:
	LOAD_BLOCK
	VLD1.P 32(R7), [V8.D2, V9.D2]
	VFMLA  V8.D2, V0.D2, V16.D2
	VFMLA  V9.D2, V1.D2, V17.D2
	VFMLA  V8.D2, V2.D2, V18.D2
	VFMLA  V9.D2, V3.D2, V19.D2
	VFMLA  V8.D2, V4.D2, V20.D2
	VFMLA  V9.D2, V5.D2, V21.D2
	VFMLA  V8.D2, V6.D2, V22.D2
	VFMLA  V9.D2, V7.D2, V23.D2
	SUBS   $4, R6
	BNE    step

	FMOVD $1.0, F30
	VDUP  V30.D[0], V30.D2
	ADD_LANES(V16, V17)
	ADD_LANES(V18, V19)
	ADD_LANES(V20, V21)
	ADD_LANES(V22, V23)
	RET

// func fourAxpysNEON(y, m *float64, stride, cols int, weights *float64)
TEXT ·fourAxpysNEON(SB), NOSPLIT, $0-40
	MOVD  y+0(FP), R0
	MOVD  m+8(FP), R1
	MOVD  stride+16(FP), R5
	MOVD  cols+24(FP), R6
	MOVD  weights+32(FP), R7
	FOUR_ROWS
	VLD4R (R7), [V16.D2, V17.D2, V18.D2, V19.D2]

step:
	LOAD_BLOCK
	VLD1   (R0), [V8.D2, V9.D2]
	VFMLA  V16.D2, V0.D2, V8.D2
	VFMLA  V16.D2, V1.D2, V9.D2
	VFMLA  V17.D2, V2.D2, V8.D2
	VFMLA  V17.D2, V3.D2, V9.D2
	VFMLA  V18.D2, V4.D2, V8.D2
	VFMLA  V18.D2, V5.D2, V9.D2
	VFMLA  V19.D2, V6.D2, V8.D2
	VFMLA  V19.D2, V7.D2, V9.D2
	VST1.P [V8.D2, V9.D2], 32(R0)
	SUBS   $4, R6
	BNE    step
	RET

// func copyWideNEON(dst *float64, dstStride int, src *float64, srcStride, n int)
TEXT ·copyWideNEON(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD dstStride+8(FP), R7
	MOVD src+16(FP), R1
	MOVD srcStride+24(FP), R5
	MOVD n+32(FP), R6

row:
	FLDPQ (R1), (F0, F1)
	FLDPQ 32(R1), (F2, F3)
	FLDPQ 64(R1), (F4, F5)
	FSTPQ (F0, F1), (R0)
	FSTPQ (F2, F3), 32(R0)
	FSTPQ (F4, F5), 64(R0)
	ADD   R5<<3, R1
	ADD   R7<<3, R0
	SUBS  $1, R6
	BNE   row
	RET

// func copyNarrowNEON(dst *float64, dstStride int, src *float64, srcStride, n int)
TEXT ·copyNarrowNEON(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD dstStride+8(FP), R7
	MOVD src+16(FP), R1
	MOVD srcStride+24(FP), R5
	MOVD n+32(FP), R6

row:
	FLDPQ (R1), (F0, F1)
	FSTPQ (F0, F1), (R0)
	ADD   R5<<3, R1
	ADD   R7<<3, R0
	SUBS  $1, R6
	BNE   row
	RET

#define STORE_COLUMN(zip, a, b, c, d) \
	zip b.D2, a.D2, V8.D2; zip d.D2, c.D2, V9.D2; VST1.P [V8.D2, V9.D2], (R0)(R7)

// func transposeNEON(dst *float64, dstStride int, src *float64, srcStride, n int)
TEXT ·transposeNEON(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD dstStride+8(FP), R7
	MOVD src+16(FP), R1
	MOVD srcStride+24(FP), R5
	MOVD n+32(FP), R6
	LSL  $3, R7

rows:
	FOUR_ROWS

block:
	LOAD_BLOCK
	STORE_COLUMN(VZIP1, V0, V2, V4, V6)
	STORE_COLUMN(VZIP2, V0, V2, V4, V6)
	STORE_COLUMN(VZIP1, V1, V3, V5, V7)
	STORE_COLUMN(VZIP2, V1, V3, V5, V7)
	SUB $4, R6
	CMP $4, R6
	BGE block
	CBZ R6, done

	// Step back, so that the last block ends at the edge.
	SUB  $4, R6
	ADD  R6<<3, R1
	MUL  R7, R6
	ADD  R6, R0
	MOVD $4, R6
	B    rows

done:
	RET
