//go:build !linux

package host

import "runtime/debug"

// Block is a large piece of memory. The zero Block is empty.
type Block struct {
	Values []float64
}

// Allocate makes a block of n values. Go starts large objects on a page.
func Allocate(n int) (Block, error) {
	return Block{Values: make([]float64, n)}, nil
}

// Release gives the memory back and empties b.
func (b *Block) Release() error {
	if b.Values != nil {
		b.Values = nil
		debug.FreeOSMemory() // or the next block would stand beside this one
	}
	return nil
}
