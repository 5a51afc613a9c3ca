//go:build !linux

package host

import (
	"os"
	"runtime/debug"
)

// Block is a large piece of memory. The zero Block is empty.
type Block struct {
	Values []float64
}

// Allocate makes a block of n values. Go starts large objects on a page.
func Allocate(n int) (Block, error) {
	values := make([]float64, n)
	for i, page := 0, os.Getpagesize()/8; i < n; i += page {
		values[i] = 1 // so that the system counts the page as taken
	}
	return Block{Values: values}, nil
}

func untouched() int64 { return 0 }

// Release gives the memory back and empties b.
func (b *Block) Release() error {
	if b.Values != nil {
		b.Values = nil
		debug.FreeOSMemory() // or the next block would stand beside this one
	}
	return nil
}
