//go:build cuda

// Package nvidia loads NVIDIA's libraries at run time, and binds the calls that
// gorgonia.org/cu lacks or gets wrong: cuBLAS, cuSOLVER, launches and pitched copies.
//
// Its matrices are column-major, as the libraries' are. Every call but those that
// load needs the device's context to be current on the calling thread.
package nvidia

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// LibsVariable names the environment variable that lists the folders to search for
// cuBLAS and cuSOLVER, in place of the usual ones.
const LibsVariable = "RANDFEAT_CUDA_LIBS"

// release is the file names of one major release of CUDA.
type release struct {
	blas, solver string
	// needs are what those two link to, in the order to load them. Python's
	// packages keep each in its own folder, where the loader may not look.
	needs []string
}

var (
	cuda12 = release{"libcublas.so.12", "libcusolver.so.11", []string{"libnvJitLink.so.12", "libcublasLt.so.12", "libcusparse.so.12"}}
	cuda13 = release{"libcublas.so.13", "libcusolver.so.12", []string{"libnvJitLink.so.13", "libcublasLt.so.13", "libcusparse.so.12"}}
)

// layouts are the patterns of the folders that hold libraries, under one root.
var layouts = []string{
	".", "lib64", "lib", "targets/*/lib", // a toolkit or conda environment
	"*/lib", "nvidia/*/lib", // Python's nvidia folder, or the site-packages above it
	"lib*/python3*/*-packages/nvidia/*/lib", // a Python environment
}

// usualRoots lists where to look once the loader's own path has failed.
func usualRoots() []string {
	roots := []string{os.Getenv("CUDA_HOME"), "/usr/local/cuda", os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	if python, err := exec.LookPath("python3"); err == nil {
		roots = append(roots, filepath.Dir(filepath.Dir(python)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		roots = append(roots, filepath.Join(home, ".local"))
	}
	return append(roots, "/usr/local")
}

// under returns r with the paths that its files have under root. It reports false
// unless both cuBLAS and cuSOLVER are there.
func (r release) under(root string) (release, bool) {
	found := release{blas: find(root, r.blas), solver: find(root, r.solver)}
	for _, name := range r.needs {
		if path := find(root, name); path != "" {
			found.needs = append(found.needs, path)
		}
	}
	return found, found.blas != "" && found.solver != ""
}

func find(root, name string) string {
	if root == "" {
		return ""
	}
	for _, layout := range layouts {
		if matches, _ := fs.Glob(os.DirFS(root), filepath.Join(layout, name)); len(matches) > 0 {
			// Not filepath.Join: dlopen would search for a path that lost its "./".
			return root + "/" + matches[0]
		}
	}
	return ""
}
