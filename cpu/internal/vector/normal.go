package vector

import "math"

// Stream is a place in the random stream that kernels.NormalPair defines.
type Stream struct {
	counter [4]uint32
	keys    [20]uint32 // the two of each round
}

// Seek moves s to a pair of draws.
func (s *Stream) Seek(seed uint64, replicate, array, row, pair uint32) {
	s.counter = [4]uint32{pair, row, array, replicate}
	for round := range uint32(10) {
		s.keys[2*round] = uint32(seed) + round*0x9E3779B9
		s.keys[2*round+1] = uint32(seed>>32) + round*0xBB67AE85
	}
}

// Normal fills rows of cols entries, stride apart, with the draws that start at s.
// It moves s down the rows.
func (k *Kernels) Normal(dst []float64, stride, rows, cols int, s *Stream) {
	for r := 0; r < rows; r += k.normalRows {
		count := min(k.normalRows, rows-r)
		k.normal(dst[r*stride:][:cols], stride, count, &s.counter, &s.keys)
		s.counter[1] += uint32(count)
	}
}

// normal fills one row with uniforms and then transforms them, since two short loops
// overlap their iterations better than one long one.
func normal(dst []float64, _, _ int, counter *[4]uint32, keys *[20]uint32) {
	pairs := len(dst) / 2
	for i := range pairs {
		dst[2*i], dst[2*i+1] = uniforms(counter[0]+uint32(i), counter, keys)
	}
	for i := range pairs {
		dst[2*i], dst[2*i+1] = boxMuller(dst[2*i], dst[2*i+1])
	}
	if len(dst)%2 == 1 {
		dst[2*pairs], _ = boxMuller(uniforms(counter[0]+uint32(pairs), counter, keys))
	}
}

func uniforms(pair uint32, counter *[4]uint32, keys *[20]uint32) (u, v float64) {
	c0, c1, c2, c3 := pair, counter[1], counter[2], counter[3]
	for i := 0; i < len(keys)-1; i += 2 {
		p0, p1 := 0xD2511F53*uint64(c0), 0xCD9E8D57*uint64(c2)
		c0, c1, c2, c3 = uint32(p1>>32)^(c1^keys[i]), uint32(p1), uint32(p0>>32)^(c3^keys[i+1]), uint32(p0)
	}
	return uniform(c0, c1), uniform(c2, c3)
}

// uniform is (k + ½)/2⁵², exactly, for k the top 52 bits of the two words.
func uniform(low, high uint32) float64 {
	return math.Float64frombits(bitsOfOne|uint64(high)<<20|uint64(low)>>12) - (1 - 0x1p-53)
}

const (
	bitsOfOne      = 0x3FF0000000000000
	bitsOfRootHalf = 0x3FE6A09E667F3BCD
	halfPiHigh     = 0x1.921fb54442dp0 // short enough that its small multiples are exact
	halfPiLow      = math.Pi/2 - halfPiHigh
)

// boxMuller follows the assembly, whose generator explains the steps.
func boxMuller(u, v float64) (even, odd float64) {
	moved := math.Float64bits(u) + (bitsOfOne - bitsOfRootHalf)
	f := math.Float64frombits(moved&(1<<52-1) + bitsOfRootHalf)
	s := (f - 1) / (f + 1)
	radius := math.Sqrt(-2 * (s*logRatio(s*s) + float64(int(moved>>52)-1023)*math.Ln2))

	quarters := int(4*v + 0.5)
	r := float64(2*math.Pi*v) - float64(quarters)*halfPiHigh - float64(quarters)*halfPiLow
	sin, cos := r*sinRatio(r*r), cosine(r*r)
	turns := [4]float64{sin, cos, -sin, -cos}
	return radius * turns[(quarters+1)&3], radius * turns[quarters&3]
}
