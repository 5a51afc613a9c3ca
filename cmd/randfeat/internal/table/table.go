// Package table reads tables as people save them: delimited text, or NumPy arrays.
//
// [Open] finds the layout and keeps the cells as they were written. [Table.Extract]
// turns the chosen columns into numbers, so a column that is not chosen can hold
// anything. Errors and notes are single lines that name the flags of
// [Options.AddFlags].
package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"codeberg.org/sbinet/npyio/npy"
)

// Limits on a table.
const (
	maxBytes   = 512 << 20
	maxRows    = 5_000_000 // for text, lines
	maxColumns = 100_000
	maxCells   = 25_000_000 // also once text columns have become indicators
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Table is a file's cells, not yet interpreted.
type Table struct {
	source  string // the file's name in messages
	options Options
	columns []column
	rows    int
	// headed says that the names came from the file.
	headed bool
	// title is the last line that was passed over above the table, quoted, or "".
	title string
	notes []string

	// Of a text table only:
	text      string
	delimiter byte
	lines     []int32     // the line of each row
	ragged    map[int]int // the number of fields, by row, where it is wrong
}

// column holds either spans of the table's text or an array's values.
type column struct {
	name string
	// twin is the name given to a later column that had the same name.
	twin string
	// rowLabels marks the unnamed first column that R and pandas write.
	rowLabels bool
	cells     []span
	values    []float64
}

// Open reads the file at path, or stdin if path is [Stdin].
func Open(path string, stdin io.Reader, o Options) (*Table, error) {
	if path == Stdin {
		return fromReader(stdin, "standard input", o)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return fromReader(file, path, o)
}

// fromReader reads a table, whose format it tells from the content. Messages call it source.
func fromReader(r io.Reader, source string, o Options) (*Table, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	t := &Table{source: source, options: o}
	if err := t.read(r); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return t, nil
}

var (
	errTooLarge = fmt.Errorf("larger than the limit of %d MiB", maxBytes>>20)
	errTooWide  = fmt.Errorf("more than the limit of %d columns", maxColumns)
	errNoRows   = errors.New("there are no rows of data")
)

// otherFormats are files that people mistake for tables, by their first bytes.
var otherFormats = map[string]string{
	"PK\x03\x04":       "a zip archive, such as .xlsx or .npz",
	"\xd0\xcf\x11\xe0": "an Excel workbook",
	"\x1f\x8b":         "compressed with gzip",
	"PAR1\x15":         "a Parquet file",
	"\x89HDF":          "an HDF5 file",
}

func (t *Table) read(r io.Reader) error {
	var size int64
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return errors.New("this is a folder, not a table")
		} else if err == nil {
			size = info.Size()
		}
	}
	if size > maxBytes {
		return errTooLarge
	}
	input := bufio.NewReaderSize(r, 1<<16)
	start, err := input.Peek(len(npy.Magic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.Equal(start, npy.Magic[:]) {
		return t.readArray(input)
	}
	for magic, format := range otherFormats {
		if bytes.HasPrefix(start, []byte(magic)) {
			return fmt.Errorf("this is %s: save the table as CSV or .npy", format)
		}
	}
	if t.text, err = decode(input, int(size)); err != nil {
		return err
	}
	return t.parse()
}

func checkSize(rows, columns int) error {
	switch {
	case rows > maxRows:
		return fmt.Errorf("more than the limit of %d rows", maxRows)
	case columns > maxColumns:
		return errTooWide
	case rows*columns > maxCells:
		return fmt.Errorf("more than the limit of %d cells", maxCells)
	}
	return nil
}

// Names lists the columns. They differ from each other, and are 1, 2, … without a header.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

// cell is the text of a cell, without quotes and surrounding space.
func (t *Table) cell(c *column, row int) string {
	if c.values != nil {
		return strconv.FormatFloat(c.values[row], 'f', -1, 64)
	}
	return c.cells[row].value(t.text)
}

// place names a row as its author would find it.
func (t *Table) place(row int) string {
	if t.lines == nil {
		return fmt.Sprintf("row %d", row+1)
	}
	return fmt.Sprintf("line %d", t.lines[row])
}

func (t *Table) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", t.source, fmt.Sprintf(format, args...))
}
