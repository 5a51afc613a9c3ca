package vector_test

import (
	"os"
	"slices"
	"syscall"
	"testing"
	"unsafe"

	"github.com/randfeat/randfeat/cpu/internal/vector"
)

// fenced returns a page of values between two pages that fault when touched.
func fenced(tb *testing.T) []float64 {
	page := os.Getpagesize()
	block, err := syscall.Mmap(-1, 0, 3*page, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = syscall.Munmap(block) })
	if err := syscall.Mprotect(block[page:2*page], syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		tb.Fatal(err)
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(&block[page])), page/8)
}

// A read past either end of a row, even one whose value is not used, crashes this test.
func TestKernelsStayInsideTheirRows(tb *testing.T) {
	first, second := fenced(tb), fenced(tb)
	eachPath(func(path string) {
		k := vector.For(path)
		for n := range 70 {
			for _, start := range []int{0, len(first) - n} {
				dst, a := first[start:][:n], second[start:][:n]
				copy(a, slices.Repeat([]float64{2}, n))
				for _, kernel := range entrywise(k) {
					kernel(dst, a)
				}
				got := [...]float64{k.Sum(a), k.Dot(a, a), k.Dot3(a, a, a), k.MaxAbs(a)}
				if count := float64(n); got != [...]float64{2 * count, 4 * count, 8 * count, 2 * min(count, 1)} {
					tb.Fatalf("%s: %d twos reduce to %v", path, n, got)
				}
				if n == 0 {
					continue
				}
				k.Normal(dst, n, 1, n, new(vector.Stream))
				var f vector.Factors
				k.Factor(&f, make([]float64, vector.FactorsSize(n)), a, make([]float64, n), []float64{2})
				if f.Forms(dst, 1, a, n, 1); dst[0] != float64(n) {
					tb.Fatalf("%s: the form of %d twos in I/4 is %v", path, n, dst[0])
				}
			}
		}
	})
}
