package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

// maxArrayHeader is far more than the header of an array of numbers needs.
const maxArrayHeader = 1 << 16

var errArrayHeader = errors.New("the .npy header is damaged")

// elementReaders read n elements, by NumPy's type code without its byte order.
var elementReaders = map[string]func(*npy.Reader, int) ([]float64, error){
	"f8": readElements[float64], "f4": readElements[float32], "f2": readHalves,
	"i8": readElements[int64], "i4": readElements[int32], "i2": readElements[int16], "i1": readElements[int8],
	"u8": readElements[uint64], "u4": readElements[uint32], "u2": readElements[uint16], "u1": readElements[uint8],
	"b1": readBooleans,
}

// elementReader returns the reader for a type such as '<f8', or nil.
func elementReader(dtype string) func(*npy.Reader, int) ([]float64, error) {
	if len(dtype) != len("'<f8'") || dtype[0] != '\'' || dtype[4] != '\'' || !strings.Contains("<>|=", dtype[1:2]) {
		return nil
	}
	return elementReaders[dtype[2:4]]
}

func (t *Table) readArray(input *bufio.Reader) error {
	r, err := openArray(input)
	if err != nil {
		return err
	}
	descr := r.Header.Descr
	read := elementReader(descr.Type)
	if read == nil {
		return fmt.Errorf("the array's type is %s: save it with astype(float)", quote(strings.Trim(descr.Type, "'")))
	}
	if len(descr.Shape) != 1 && len(descr.Shape) != 2 {
		return fmt.Errorf("the array has %d dimensions, and a table has 1 or 2", len(descr.Shape))
	}
	rows, columns := descr.Shape[0], 1
	if len(descr.Shape) == 2 {
		columns = descr.Shape[1]
	}
	if rows < 1 || columns < 1 {
		return errNoRows
	}
	if err := checkSize(rows, columns); err != nil {
		return fmt.Errorf("the array is %d by %d, %w", rows, columns, err)
	}
	values, err := read(r, rows*columns)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file ends before the %d by %d array that its header promises", rows, columns)
	} else if err != nil {
		return err
	}
	if _, err := input.Peek(1); err == nil {
		return fmt.Errorf("the file goes on after the %d by %d array that its header promises", rows, columns)
	}
	t.setArray(values, rows, columns, descr.Fortran)
	return nil
}

// openArray reads the header. npyio trusts its stated length, and panics on some bad ones.
func openArray(input *bufio.Reader) (r *npy.Reader, err error) {
	defer func() {
		if recover() != nil {
			r, err = nil, errArrayHeader
		}
	}()
	start, err := input.Peek(12)
	if err != nil || start[6] > 1 && binary.LittleEndian.Uint32(start[8:]) > maxArrayHeader {
		return nil, errArrayHeader
	}
	if r, err = npy.NewReader(input); err != nil {
		return nil, fmt.Errorf("%w: %s", errArrayHeader, quote(err.Error()))
	}
	return r, nil
}

func (t *Table) setArray(values []float64, rows, columns int, columnMajor bool) {
	t.rows, t.columns = rows, make([]column, columns)
	for j := range t.columns {
		if columnMajor {
			t.columns[j].values = values[j*rows : (j+1)*rows]
			continue
		}
		t.columns[j].values = make([]float64, rows)
		for i := range rows {
			t.columns[j].values[i] = values[i*columns+j]
		}
	}
	t.nameColumns(nil)
}

type element interface {
	float64 | float32 | int64 | int32 | int16 | int8 | uint64 | uint32 | uint16 | uint8
}

func readElements[T element](r *npy.Reader, n int) ([]float64, error) {
	return readChunks(r, n, func(v T) float64 { return float64(v) })
}

// readHalves reads float16 as its bits, since npyio misreads its subnormal values.
func readHalves(r *npy.Reader, n int) ([]float64, error) {
	r.Header.Descr.Type = strings.Replace(r.Header.Descr.Type, "f2", "u2", 1)
	return readChunks(r, n, func(bits uint16) float64 {
		sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&0x1f), float64(bits&0x3ff)
		switch {
		case exponent == 0:
			return sign * math.Ldexp(fraction, -24)
		case exponent < 0x1f:
			return sign * math.Ldexp(1024+fraction, exponent-25)
		case fraction == 0:
			return math.Inf(int(sign))
		}
		return math.NaN()
	})
}

func readBooleans(r *npy.Reader, n int) ([]float64, error) {
	return readChunks(r, n, func(v bool) float64 {
		if v {
			return 1
		}
		return 0
	})
}

// readChunks takes memory as data arrives, whatever the header promised.
func readChunks[T any](r *npy.Reader, n int, convert func(T) float64) ([]float64, error) {
	var values []float64
	chunk := make([]T, min(n, 1<<16))
	for len(values) < n {
		chunk = chunk[:min(len(chunk), n-len(values))]
		if err := r.Read(&chunk); err != nil {
			return nil, err
		}
		for _, v := range chunk {
			values = append(values, convert(v))
		}
	}
	return values, nil
}
