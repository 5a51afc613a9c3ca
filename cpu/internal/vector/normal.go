package vector

import "github.com/randfeat/randfeat/kernels"

// Stream is a place in the random stream of [kernels.NormalPair].
type Stream struct {
	Seed                        uint64
	Replicate, Array, Row, Pair uint32
}

// Normal fills rows of cols entries, stride apart, with the draws that start at s.
// It moves s down the rows.
func (k *Kernels) Normal(dst []float64, stride, rows, cols int, s *Stream) {
	k.normal(dst[:(rows-1)*stride+cols], stride, rows, cols, s)
}

func normal(dst []float64, stride, rows, cols int, s *Stream) {
	for r := range rows {
		row := dst[r*stride:][:cols]
		for c := 0; c < cols; c += 2 {
			even, odd := kernels.NormalPair(s.Seed, s.Replicate, s.Array, s.Row+uint32(r), s.Pair+uint32(c/2))
			row[c] = even
			if c+1 < cols {
				row[c+1] = odd
			}
		}
	}
}
