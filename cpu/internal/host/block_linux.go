package host

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Block is memory outside the Go heap, on huge pages where the kernel has them:
// faulting in small pages costs as much as a small replicate. The zero Block is empty.
type Block struct {
	Values []float64
	mapped []byte
}

// Allocate maps a block of n values that starts on a huge page.
func Allocate(n int) (Block, error) {
	mapped, err := unix.Mmap(-1, 0, int(Size(n))+hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return Block{}, err
	}
	aligned := mapped[-uintptr(unsafe.Pointer(&mapped[0]))%hugePage:][:Size(n)]
	_ = unix.Madvise(aligned, unix.MADV_HUGEPAGE) // advice, which a kernel may decline
	return Block{Values: unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(aligned))), n), mapped: mapped}, nil
}

// Release gives the memory back and empties b.
func (b *Block) Release() error {
	mapped := b.mapped
	*b = Block{}
	if mapped == nil {
		return nil
	}
	return unix.Munmap(mapped)
}
