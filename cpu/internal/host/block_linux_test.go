package host

import "testing"

func TestUntouchedPagesAreNotFree(t *testing.T) {
	const n = 5 * hugePage / 8
	block, err := Allocate(n)
	if err != nil {
		t.Fatal(err)
	}
	if got := untouched(); got != 8*n {
		t.Errorf("a new block has %d untouched bytes, want %d", got, 8*n)
	}
	for i := range block.Values[:2*hugePage/8] {
		block.Values[i] = 1
	}
	if got := untouched(); got != 3*hugePage {
		t.Errorf("a block in use has %d untouched bytes, want %d", got, 3*hugePage)
	}
	if err := block.Release(); err != nil || untouched() != 0 {
		t.Errorf("Release gave %v, and left %d untouched bytes", err, untouched())
	}
}
