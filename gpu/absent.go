//go:build !cuda

package gpu

import (
	"errors"

	"github.com/randfeat/randfeat/kernels"
)

var errNotBuilt = errors.New("not built with CUDA")

func devices() ([]Device, error) { return nil, errNotBuilt }

func versions() (map[string]string, error) { return nil, errNotBuilt }

func open(int) (kernels.Backend, error) { return nil, errNotBuilt }
