package vector

var assembly = map[string]*Kernels{"avx512": &avx512, "avx2": &avx2}
