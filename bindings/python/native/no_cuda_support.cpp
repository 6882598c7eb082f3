// Stands in for MPIX_Query_cuda_support in a portable wheel's MPI modules. Not every MPI of an ABI has that
// function, and such a wheel has no CUDA.
extern "C" int poolfft_no_cuda_support() { return 0; }
