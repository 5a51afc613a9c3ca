//go:build cuda

package gpu_test

import (
	"testing"

	"github.com/randfeat/randfeat/gpu"
	"github.com/randfeat/randfeat/kernels/kerneltest"
)

func TestConformance(t *testing.T) {
	for _, route := range []string{"", "batched", "single"} {
		t.Run(route, func(t *testing.T) {
			t.Setenv("RANDFEAT_CUDA_ROUTE", route)
			b, err := gpu.Open(0)
			if err != nil {
				t.Fatal(err)
			}
			defer b.Close()
			for _, check := range kerneltest.Checks() {
				t.Run(check.Name, func(t *testing.T) {
					if err := check.Run(b); err != nil {
						t.Error(err)
					}
				})
			}
		})
	}
}
