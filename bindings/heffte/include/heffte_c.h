// heFFTe's C interface. A plan that cannot be made prints why, and a call that fails ends the job.
#pragma once

#include <mpi.h>

#define Heffte_SUCCESS 0

#define Heffte_BACKEND_STOCK 0
#define Heffte_BACKEND_FFTW 1
#define Heffte_BACKEND_CUFFT 10

#define Heffte_RESHAPE_ALGORITHM_ALLTOALLV 0
#define Heffte_RESHAPE_ALGORITHM_P2P_PLINED 1
#define Heffte_RESHAPE_ALGORITHM_P2P 2

#define Heffte_SCALE_NONE 0
#define Heffte_SCALE_FULL 1
#define Heffte_SCALE_SYMMETRIC 2

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// poolfft makes its own choices.
typedef struct {
  int use_reorder;
  int algorithm;
  int use_pencils;
  int use_gpu_aware;
} heffte_plan_options;

typedef struct heffte_fft_plan* heffte_plan;

/// These return 1 for an unknown back end, and 2 for any other error. A null order is {0, 1, 2}.
int heffte_set_default_options(int backend, heffte_plan_options* options);
int heffte_plan_create(int backend, const int input_low[3], const int input_high[3], const int* input_order,
                       const int output_low[3], const int output_high[3], const int* output_order,
                       MPI_Comm communicator, const heffte_plan_options* options, heffte_plan* plan);
int heffte_plan_create_r2c(int backend, const int input_low[3], const int input_high[3],
                           const int* input_order, const int output_low[3], const int output_high[3],
                           const int* output_order, int halved_dimension, MPI_Comm communicator,
                           const heffte_plan_options* options, heffte_plan* plan);
int heffte_plan_destroy(heffte_plan plan);

int heffte_size_inbox(heffte_plan plan);
int heffte_size_outbox(heffte_plan plan);
int heffte_size_workspace(heffte_plan plan);
int heffte_get_backend(heffte_plan plan);
int heffte_is_r2c(heffte_plan plan);

/// The letters are BLAS's: s and d for reals, c and z for complex values.
void heffte_forward_s2c(heffte_plan plan, const float* input, void* output, int scale);
void heffte_forward_s2c_buffered(heffte_plan plan, const float* input, void* output, void* workspace,
                                 int scale);
void heffte_forward_c2c(heffte_plan plan, const void* input, void* output, int scale);
void heffte_forward_c2c_buffered(heffte_plan plan, const void* input, void* output, void* workspace,
                                 int scale);
void heffte_forward_d2z(heffte_plan plan, const double* input, void* output, int scale);
void heffte_forward_d2z_buffered(heffte_plan plan, const double* input, void* output, void* workspace,
                                 int scale);
void heffte_forward_z2z(heffte_plan plan, const void* input, void* output, int scale);
void heffte_forward_z2z_buffered(heffte_plan plan, const void* input, void* output, void* workspace,
                                 int scale);
void heffte_backward_c2s(heffte_plan plan, const void* input, float* output, int scale);
void heffte_backward_c2s_buffered(heffte_plan plan, const void* input, float* output, void* workspace,
                                  int scale);
void heffte_backward_c2c(heffte_plan plan, const void* input, void* output, int scale);
void heffte_backward_c2c_buffered(heffte_plan plan, const void* input, void* output, void* workspace,
                                  int scale);
void heffte_backward_z2d(heffte_plan plan, const void* input, double* output, int scale);
void heffte_backward_z2d_buffered(heffte_plan plan, const void* input, double* output, void* workspace,
                                  int scale);
void heffte_backward_z2z(heffte_plan plan, const void* input, void* output, int scale);
void heffte_backward_z2z_buffered(heffte_plan plan, const void* input, void* output, void* workspace,
                                  int scale);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
