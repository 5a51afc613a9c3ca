package host

import (
	"os"
	"slices"
	"sync"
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
	live.Lock()
	defer live.Unlock()
	live.blocks[&mapped[0]] = aligned
	return Block{Values: unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(aligned))), n), mapped: mapped}, nil
}

// Release gives the memory back and empties b.
func (b *Block) Release() error {
	mapped := b.mapped
	*b = Block{}
	if mapped == nil {
		return nil
	}
	live.Lock()
	defer live.Unlock()
	delete(live.blocks, &mapped[0])
	return unix.Munmap(mapped)
}

// live holds the usable part of each mapping.
var live = struct {
	sync.Mutex
	blocks map[*byte][]byte
}{blocks: map[*byte][]byte{}}

// untouched is the bytes of blocks that the kernel has yet to back with pages, and
// so still counts as free.
func untouched() (bytes int64) {
	live.Lock()
	defer live.Unlock()
	var resident [4096]byte
	page := os.Getpagesize()
	for _, block := range live.blocks {
		for part := range slices.Chunk(block, len(resident)*page) {
			clear(resident[:]) // if the call fails, no page counts as backed
			_, _, _ = unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&part[0])), uintptr(len(part)), uintptr(unsafe.Pointer(&resident[0])))
			for _, flags := range resident[:len(part)/page] {
				bytes += int64(page) * int64(^flags&1)
			}
		}
	}
	return bytes
}
