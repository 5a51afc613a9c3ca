// Binds the driver's stubs to a library from dlopen, and returns the result of its
// cuInit. A function that this driver lacks returns CUDA_ERROR_NOT_FOUND.
int randfeat_start_driver(void *library);

// Each binds a library's stubs, and returns the name of a function that it lacks, or NULL.
const char *randfeat_bind_blas(void *library);
const char *randfeat_bind_solver(void *library);
