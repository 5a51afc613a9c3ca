//go:build !amd64

package vector

var assembly map[string]*Kernels
