package study

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/randfeat/randfeat/bench/study/internal/store"
	"github.com/randfeat/randfeat/solver"
)

const (
	formatVersion = 1
	manifestName  = "study.json"
)

// manifest is a folder's study.json.
type manifest struct {
	FormatVersion int `json:"format_version"`
	// Source is that of the last run that had something to compute.
	Source
	Spec       Spec      `json:"spec"`
	BestLambda []float64 `json:"best_lambda,omitempty"`
	// Shards is the number of shards that the study was last run in.
	Shards int `json:"shards"`
	// Axes describes results.npy.
	Axes []storedAxis `json:"axes,omitempty"`
}

var errNotStudy = errors.New("is not the record of a randfeat study")

// readManifest wraps fs.ErrNotExist where the folder has none.
func readManifest(folder store.Folder) (*manifest, error) {
	path := folder.Path(manifestName)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var version struct {
		Number int `json:"format_version"`
	}
	if err := json.Unmarshal(text, &version); err != nil {
		return nil, fmt.Errorf("%s %w, or is damaged: %w", path, errNotStudy, err)
	}
	if version.Number > formatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this program reads up to version %d: use a newer randfeat",
			path, version.Number, formatVersion)
	}
	m := new(manifest)
	if err := json.Unmarshal(text, m); err != nil {
		return nil, fmt.Errorf("%s %w, or is damaged: %w", path, errNotStudy, err)
	}
	if m.FormatVersion < 1 || m.Shards < 1 || m.Shards > MaxShards {
		return nil, fmt.Errorf("%s %w", path, errNotStudy)
	}
	return m, nil
}

// updateManifest applies change to the folder's manifest, or to fresh if it has
// none. It holds a lock meanwhile, so that shards that start together agree.
func updateManifest(folder store.Folder, fresh *manifest, change func(*manifest) error) error {
	lock, err := folder.Lock("study")
	if err != nil {
		return err
	}
	defer lock.Release()

	var before []byte
	m, err := readManifest(folder)
	if err == nil {
		before, err = json.MarshalIndent(m, "", "  ")
	} else if fresh != nil && errors.Is(err, fs.ErrNotExist) {
		m, err = fresh, nil
	}
	if err != nil {
		return err
	}
	if err := change(m); err != nil {
		return err
	}
	after, err := json.MarshalIndent(m, "", "  ")
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return folder.Replace(manifestName, func(w io.Writer) error {
		_, err := w.Write(append(after, '\n'))
		return err
	})
}

func (m *manifest) grid(folder store.Folder) (*grid, error) {
	g, err := newGrid(m.Spec, m.BestLambda)
	if err != nil {
		// Not wrapped: a FieldError would blame a flag for what the file holds.
		return nil, fmt.Errorf("%s is damaged: %s", folder.Path(manifestName), err.Error())
	}
	return g, nil
}

// adopt returns the folder's own grid with asked's number of replicates, or else
// says how the two studies differ.
func (m *manifest) adopt(folder store.Folder, asked *grid) (*grid, error) {
	stored, err := m.grid(folder)
	if err != nil {
		return nil, err
	}
	differences := stored.differences(asked)
	if len(differences) == 0 {
		stored.spec.Replicates = asked.spec.Replicates
		return stored, nil
	}
	var had, given []string
	for _, pair := range differences {
		had, given = append(had, pair[0].brief()), append(given, pair[1].brief())
	}
	return nil, fieldError(differences[0][1].name, "%s holds a different study, with %s where this one has %s: "+
		"repeat its flags, or choose another --out", folder, strings.Join(had, " "), strings.Join(given, " "))
}

// differences pairs g's flags with other's, where they ask for different work.
func (g *grid) differences(other *grid) (pairs [][2]flagValue) {
	sameSizes := slices.Equal(g.sizes(), other.sizes())
	for i, a := range g.axes {
		b := other.axes[i]
		same := a.Name == b.Name && slices.Equal(a.Words, b.Words) && slices.EqualFunc(a.Values, b.Values, nearlyEqual)
		// The same sizes may be typed as counts or as ratios.
		if !same && (i > axisFeatures || !sameSizes) {
			pairs = append(pairs, [2]flagValue{a.flag(), b.flag()})
		}
	}
	ours, theirs := g.spec.scalars(), other.spec.scalars()
	for i := range min(len(ours), len(theirs)) { // only --metrics can change their number
		if ours[i] != theirs[i] {
			pairs = append(pairs, [2]flagValue{ours[i], theirs[i]})
		}
	}
	return pairs
}

// nearlyEqual allows for the last digits of a log range, which vary with the machine.
func nearlyEqual(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a) }

func (g *grid) sizes() []solver.Cell {
	sizes := make([]solver.Cell, len(g.cells))
	for i, c := range g.cells {
		sizes[i] = solver.Cell{D: c.D, Samples: c.Samples, Features: c.Features}
	}
	return slices.Compact(sizes)
}

// digest ties parts to their study. It covers all that decides a record's values
// and layout, and is fixed by the format version.
func (g *grid) digest() string {
	hash := sha256.New()
	for _, flag := range g.spec.scalars() {
		fmt.Fprintf(hash, "%s=%s\n", flag.name, flag.value)
	}
	var line []byte
	for _, cell := range g.cells {
		line = append(appendCell(line[:0], cell), '\n')
		hash.Write(line)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
