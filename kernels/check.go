package kernels

import "fmt"

// CheckTransfer reports whether m, which must be row-major, can be uploaded from
// or downloaded to a slice of the given length.
func CheckTransfer(m Matrix, length int, reserved Needs) error {
	c := newChecker("transfer", reserved, m)
	c.rowMajor("the view", m, m.Rows, m.Cols)
	c.require(length == m.Len(), "the slice and the view differ in length")
	return c.err
}

// checker keeps the first fault found in one operation's operands. It allocates
// only when there is one.
type checker struct {
	op       string
	reserved Needs
	batch    int
	err      error
}

func newChecker(op string, reserved Needs, dst Matrix) checker {
	c := checker{op: op, reserved: reserved, batch: dst.Batch}
	c.require(dst.Present(), "there is no output")
	c.require(dst.Batch <= reserved.Batch, "the batch is larger than was reserved")
	return c
}

func (c *checker) require(ok bool, fault string) {
	if !ok && c.err == nil {
		c.err = fmt.Errorf("kernels: %s: %s", c.op, fault)
	}
}

func (c *checker) requireOf(name string, m Matrix, ok bool, fault string) {
	if !ok && c.err == nil {
		c.err = fmt.Errorf("kernels: %s: %s %s: %+v", c.op, name, fault, m)
	}
}

func (c *checker) input(name string, m Matrix, rows, cols int) {
	c.requireOf(name, m, m.Batch > 0 && m.Rows > 0 && m.Cols > 0, "is empty")
	c.requireOf(name, m, m.Rows == rows && m.Cols == cols, "has the wrong size")
	c.requireOf(name, m, m.Batch == 1 || m.Batch == c.batch, "has the wrong batch")
	c.requireOf(name, m, m.Shape == Full || m.Rows == m.Cols, "is triangular but not square")
	inside := min(m.Offset, m.BatchStride, m.RowStride, m.ColStride) >= 0 &&
		m.Index(m.Batch-1, m.Rows-1, m.Cols-1) < c.reserved.Values
	c.requireOf(name, m, inside, "lies outside the reserved memory")
}

// factor checks an optional input that is broadcast.
func (c *checker) factor(name string, m Matrix, rows, cols int) {
	if m.Present() {
		m.Shape = Full
		c.input(name, m.Stretch(c.batch, rows, cols), rows, cols)
	}
}

func (c *checker) output(name string, m Matrix, rows, cols int) {
	c.input(name, m, rows, cols)
	c.requireOf(name, m, m.Batch == c.batch, "has the wrong batch")
	distinct := (m.Batch == 1 || m.BatchStride > 0) && (m.Rows == 1 || m.RowStride > 0) && (m.Cols == 1 || m.ColStride > 0)
	c.requireOf(name, m, distinct, "is a broadcast view")
}

func (c *checker) rowMajor(name string, m Matrix, rows, cols int) {
	c.output(name, m, rows, cols)
	c.requireOf(name, m, m.RowMajor(), "is not row-major")
}

func (c *checker) rowMajorInput(name string, m Matrix, rows, cols int) {
	c.input(name, m, rows, cols)
	c.requireOf(name, m, m.RowMajor(), "is not row-major")
}

func (c *checker) factored(name string, m Matrix, order int) {
	c.rowMajor(name, m, order, order)
	c.requireOf(name, m, order <= c.reserved.Order, "has a larger order than was reserved")
}

func (c *checker) outerScaled(dst, left, right Matrix, terms int) {
	c.rowMajor("Dst", dst, dst.Rows, dst.Cols)
	c.rowMajorInput("Left", left, terms, dst.Rows)
	c.rowMajorInput("Right", right, terms, dst.Cols)
	c.require(dst.Shape != Upper, "Dst may not be Upper")
}

func (c *checker) shifted(t, shifts Matrix) {
	c.rowMajorInput("T", t, 2, t.Cols)
	c.rowMajorInput("Shifts", shifts, 1, shifts.Cols)
	c.require(t.Cols <= c.reserved.Order, "T has a larger order than was reserved")
	c.require(shifts.Cols <= c.reserved.Shifts, "there are more shifts than were reserved")
}
