package tabular

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/randfeat/randfeat/solver"
	"github.com/randfeat/randfeat/solver/tabular/internal/engine"
)

// The model file is described in docs/model-file.md.
const (
	magic       = "\x89RFMODEL"
	fileVersion = 1
	// maxHeader bounds the header's bytes, and so its decoded size.
	maxHeader = 1 << 24
)

var (
	errForeign   = errors.New("not a randfeat model file")
	errTruncated = errors.New("the model file is truncated")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("the model file is damaged: "+format, args...)
}

// header is the JSON part of a model file. It gives the sizes of the arrays.
type header struct {
	Description
	dropped
	Columns     []column `json:"columns"`
	Offset      float64  `json:"offset"`
	Variance    float64  `json:"variance"`
	Ridge       float64  `json:"ridge"`
	MaxLeverage float64  `json:"max_leverage"`
	Dual        bool     `json:"dual"`
	Fixed       int      `json:"fixed"`
	Order       int      `json:"order"`
	Scores      int      `json:"scores"`
}

// WriteTo writes the model file. The same model always gives the same bytes.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	text, err := json.Marshal(m.header)
	if err != nil {
		return 0, fmt.Errorf("encoding the model: %w", err)
	}
	if len(text) > maxHeader {
		return 0, fmt.Errorf("the model's column names and levels take more than %d bytes", maxHeader)
	}
	file := binary.LittleEndian.AppendUint32([]byte(magic), fileVersion)
	file = append(binary.LittleEndian.AppendUint32(file, uint32(len(text))), text...)
	p := m.posterior
	arrays := [][]float64{
		p.Weights.RawMatrix().Data, p.Coordinates.RawMatrix().Data, p.Projection.RawMatrix().Data,
		p.Linear, p.Alpha, m.scores,
	}
	for k := range m.header.Features {
		arrays = append(arrays, m.header.factorRow(p.Factor, k))
	}
	arrays = append(arrays, m.header.weights)
	size := 4
	for _, values := range arrays {
		size += 8 * len(values)
	}
	file = slices.Grow(file, size)
	for _, values := range arrays {
		for _, v := range values {
			file = binary.LittleEndian.AppendUint64(file, math.Float64bits(v))
		}
	}
	n, err := w.Write(binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file)))
	return int64(n), err
}

// factorRow is the stored part of the factor's row k: a triangular factor's zeros are left out.
func (h header) factorRow(factor *mat.Dense, k int) []float64 {
	if h.Dual {
		return factor.RawRowView(k)
	}
	return factor.RawRowView(k)[:k+1]
}

// ReadModel reads a model file, which must be all that r holds. It allocates in
// proportion to the bytes that r really has, whatever sizes they claim.
func ReadModel(r io.Reader) (*Model, error) {
	buffered, checksum := bufio.NewReader(r), crc32.NewIEEE()
	summed := io.TeeReader(buffered, checksum)
	h, err := readHeader(summed)
	if err != nil {
		return nil, err
	}
	body, err := readBytes(summed, 8*h.values())
	if err != nil {
		return nil, err
	}
	trailer, err := readBytes(buffered, 4)
	if err != nil {
		return nil, err
	}
	if binary.LittleEndian.Uint32(trailer) != checksum.Sum32() {
		return nil, damaged("its checksum does not match")
	}
	if _, err := buffered.ReadByte(); !errors.Is(err, io.EOF) {
		return nil, errors.Join(damaged("more follows its end"), err)
	}
	return h.decode(body)
}

func readBytes(r io.Reader, count int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, count))
	if err == nil && int64(len(data)) < count {
		err = errTruncated
	}
	return data, err
}

func readHeader(r io.Reader) (h header, err error) {
	start, err := readBytes(r, int64(len(magic))+8)
	switch {
	case err != nil && !errors.Is(err, errTruncated):
		return h, err
	case len(start) == 0:
		return h, fmt.Errorf("%w: it is empty", errForeign)
	case !bytes.HasPrefix([]byte(magic), start[:min(len(start), len(magic))]):
		return h, errForeign
	case err != nil:
		return h, err
	}
	version, length := binary.LittleEndian.Uint32(start[len(magic):]), binary.LittleEndian.Uint32(start[len(magic)+4:])
	if version != fileVersion {
		return h, fmt.Errorf("the model file has version %d, and this release reads version %d", version, fileVersion)
	}
	if length > maxHeader {
		return h, damaged("its header claims %d bytes", length)
	}
	text, err := readBytes(r, int64(length))
	if err != nil {
		return h, err
	}
	if err := json.Unmarshal(text, &h); err != nil {
		return h, damaged("%w", err)
	}
	return h, h.check()
}

func (h header) check() error {
	within := func(size, most int) bool { return size >= 1 && size <= most }
	d := len(h.Columns)
	switch {
	case !within(h.Features, MaxFeatures) || !within(d, len(h.Names)) || !within(h.Fixed, d+1),
		!encodes(h.Encoding, len(h.Names)),
		!within(h.Order, solver.MaxSize) || !h.Dual && h.Order != h.Features,
		!within(h.Rows, math.MaxInt32) || h.Scores < 0 || h.Scores > h.Rows:
		return damaged("its sizes do not fit together")
	case h.Method != Default && h.Method != KnownCovariance && h.Method != Raw:
		return damaged("unknown method %q", h.Method)
	case checkLevel(h.Level) != nil || h.Variance < 0 || h.Ridge <= 0:
		return damaged("its level, variance or ridge is out of range")
	}
	columns := slices.Concat(h.Columns, h.Dependents)
	for _, c := range h.Constants {
		columns = append(columns, column{Index: c.Index, Scale: 1})
	}
	for _, c := range columns {
		if c.Index < 0 || c.Index >= len(h.Names) || c.Scale <= 0 {
			return damaged("a column's index or scale is out of range")
		}
	}
	return nil
}

// values is the number of float64 values after the header.
func (h header) values() int64 {
	width, inputs, fixed := int64(h.Features), int64(len(h.Columns)+1), int64(h.Fixed)
	factor := width * (width + 1) / 2
	if h.Dual {
		factor = width * int64(h.Order)
	}
	return width*inputs + inputs*fixed + width*fixed + fixed + width + int64(h.Scores) + factor + int64(len(h.Dependents))*inputs
}

// decode builds the model from the bytes of its arrays.
func (h header) decode(body []byte) (*Model, error) {
	finite := true
	fill := func(values []float64) []float64 {
		for i := range values {
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(body))
			finite = finite && math.Abs(values[i]) <= math.MaxFloat64
			body = body[8:]
		}
		return values
	}
	vector := func(length int) []float64 { return fill(make([]float64, length)) }
	matrix := func(rows, cols int) *mat.Dense { return mat.NewDense(rows, cols, vector(rows*cols)) }

	inputs := len(h.Columns) + 1
	p := engine.Posterior{Activation: h.Activation, Ridge: h.Ridge, Dual: h.Dual}
	p.Weights = matrix(h.Features, inputs)
	p.Coordinates = matrix(inputs, h.Fixed)
	p.Projection = matrix(h.Features, h.Fixed)
	p.Linear = vector(h.Fixed)
	p.Alpha = vector(h.Features)
	scores := vector(h.Scores)
	p.Factor = mat.NewDense(h.Features, h.Order, nil)
	for k := range h.Features {
		fill(h.factorRow(p.Factor, k))
	}
	h.weights = vector(len(h.Dependents) * inputs)
	if !finite || !slices.IsSorted(scores) || len(scores) > 0 && scores[0] < 0 {
		return nil, damaged("it holds numbers that no fit gives")
	}
	return &Model{h, p, scores}, nil
}
