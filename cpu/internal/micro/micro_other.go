//go:build !amd64 && !arm64

package micro

func tuned(string) *Kernels { return nil }
