package vector

var assembly map[string]*Kernels
