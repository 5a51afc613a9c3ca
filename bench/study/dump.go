package study

import (
	"io"
	"os"
	"path/filepath"

	"codeberg.org/sbinet/npyio"

	"github.com/randfeat/randfeat/bench/study/internal/store"
	"github.com/randfeat/randfeat/solver"
)

const dumpDir = "dump"

// dumpBytes is the host memory of one cell's data.
func dumpBytes(c solver.Cell) float64 {
	return 8 * float64(c.D+1) * float64(c.Samples+c.Features+c.D)
}

func writeDump(folder store.Folder, data solver.Data) error {
	if err := os.MkdirAll(folder.Path(dumpDir), 0o777); err != nil {
		return err
	}
	for name, array := range map[string]any{"X": data.X, "W": data.W, "G": data.G, "y": data.Y, "beta": data.Beta} {
		write := func(w io.Writer) error { return npyio.Write(w, array) }
		if err := folder.Replace(filepath.Join(dumpDir, name+".npy"), write); err != nil {
			return err
		}
	}
	return nil
}
