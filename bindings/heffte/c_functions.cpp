// heFFTe's C functions.
#include <heffte_c.h>
#include <heffte_transform.h>

#include <cstdio>
#include <exception>

// NOLINTNEXTLINE(readability-identifier-naming)
struct heffte_fft_plan {
  int backend;
  heffte::detail::problem problem;
  heffte::detail::transform transform;
};

namespace {

bool is_known(int backend) {
  return backend == Heffte_BACKEND_STOCK || backend == Heffte_BACKEND_FFTW || backend == Heffte_BACKEND_CUFFT;
}

heffte::box3d<long long> box_from(const int* low, const int* high, const int* order) {
  using Corner = std::array<long long, 3>;
  return {Corner{low[0], low[1], low[2]}, Corner{high[0], high[1], high[2]},
          order != nullptr ? std::array{order[0], order[1], order[2]} : std::array{0, 1, 2}};
}

int create(int backend, const heffte::box3d<long long>& input, const heffte::box3d<long long>& output,
           bool is_halved, int halved_dimension, MPI_Comm communicator, heffte_plan* plan) {
  *plan = nullptr;
  if (!is_known(backend)) return 1;
  // C has no batches, which alone need a copy on the device.
  const heffte::detail::problem problem{
      input, output, heffte::detail::kind::fourier, is_halved, halved_dimension, nullptr, nullptr};
  try {
    *plan = new heffte_fft_plan{backend, problem, {problem, communicator}};
    return Heffte_SUCCESS;
  } catch (const std::exception& error) {
    if (heffte::mpi::comm_rank(communicator) == 0) std::fprintf(stderr, "poolfft: %s\n", error.what());
    return 2;
  }
}

enum Way : bool { forward, backward };
enum Values { s, c, d, z };

/// `values` are those of physical space.
void run(heffte_plan plan, Way way, Values values, const void* from, void* to, int scale) {
  try {
    plan->transform.run({way, values == s || values == c, values == s || values == d, 1, from, to,
                         static_cast<heffte::scale>(scale)});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "poolfft: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

}  // namespace

int heffte_set_default_options(int backend, heffte_plan_options* options) {
  if (!is_known(backend)) return 1;
  *options = {1, Heffte_RESHAPE_ALGORITHM_ALLTOALLV, 1, 1};
  return Heffte_SUCCESS;
}

int heffte_plan_create(int backend, const int input_low[3], const int input_high[3], const int* input_order,
                       const int output_low[3], const int output_high[3], const int* output_order,
                       MPI_Comm communicator, const heffte_plan_options* /*options*/, heffte_plan* plan) {
  return create(backend, box_from(input_low, input_high, input_order),
                box_from(output_low, output_high, output_order), false, 0, communicator, plan);
}

int heffte_plan_create_r2c(int backend, const int input_low[3], const int input_high[3],
                           const int* input_order, const int output_low[3], const int output_high[3],
                           const int* output_order, int halved_dimension, MPI_Comm communicator,
                           const heffte_plan_options* /*options*/, heffte_plan* plan) {
  return create(backend, box_from(input_low, input_high, input_order),
                box_from(output_low, output_high, output_order), true, halved_dimension, communicator, plan);
}

int heffte_plan_destroy(heffte_plan plan) {
  delete plan;
  return Heffte_SUCCESS;
}

int heffte_size_inbox(heffte_plan plan) { return static_cast<int>(plan->problem.input.count()); }
int heffte_size_outbox(heffte_plan plan) { return static_cast<int>(plan->problem.output.count()); }
int heffte_size_workspace(heffte_plan plan) { return static_cast<int>(plan->transform.workspace_size()); }
int heffte_get_backend(heffte_plan plan) { return plan->backend; }
int heffte_is_r2c(heffte_plan plan) { return plan->problem.is_halved ? 1 : 0; }

void heffte_forward_s2c(heffte_plan plan, const float* input, void* output, int scale) {
  run(plan, forward, s, input, output, scale);
}
void heffte_forward_s2c_buffered(heffte_plan plan, const float* input, void* output, void* /*workspace*/,
                                 int scale) {
  run(plan, forward, s, input, output, scale);
}
void heffte_forward_c2c(heffte_plan plan, const void* input, void* output, int scale) {
  run(plan, forward, c, input, output, scale);
}
void heffte_forward_c2c_buffered(heffte_plan plan, const void* input, void* output, void* /*workspace*/,
                                 int scale) {
  run(plan, forward, c, input, output, scale);
}
void heffte_forward_d2z(heffte_plan plan, const double* input, void* output, int scale) {
  run(plan, forward, d, input, output, scale);
}
void heffte_forward_d2z_buffered(heffte_plan plan, const double* input, void* output, void* /*workspace*/,
                                 int scale) {
  run(plan, forward, d, input, output, scale);
}
void heffte_forward_z2z(heffte_plan plan, const void* input, void* output, int scale) {
  run(plan, forward, z, input, output, scale);
}
void heffte_forward_z2z_buffered(heffte_plan plan, const void* input, void* output, void* /*workspace*/,
                                 int scale) {
  run(plan, forward, z, input, output, scale);
}
void heffte_backward_c2s(heffte_plan plan, const void* input, float* output, int scale) {
  run(plan, backward, s, input, output, scale);
}
void heffte_backward_c2s_buffered(heffte_plan plan, const void* input, float* output, void* /*workspace*/,
                                  int scale) {
  run(plan, backward, s, input, output, scale);
}
void heffte_backward_c2c(heffte_plan plan, const void* input, void* output, int scale) {
  run(plan, backward, c, input, output, scale);
}
void heffte_backward_c2c_buffered(heffte_plan plan, const void* input, void* output, void* /*workspace*/,
                                  int scale) {
  run(plan, backward, c, input, output, scale);
}
void heffte_backward_z2d(heffte_plan plan, const void* input, double* output, int scale) {
  run(plan, backward, d, input, output, scale);
}
void heffte_backward_z2d_buffered(heffte_plan plan, const void* input, double* output, void* /*workspace*/,
                                  int scale) {
  run(plan, backward, d, input, output, scale);
}
void heffte_backward_z2z(heffte_plan plan, const void* input, void* output, int scale) {
  run(plan, backward, z, input, output, scale);
}
void heffte_backward_z2z_buffered(heffte_plan plan, const void* input, void* output, void* /*workspace*/,
                                  int scale) {
  run(plan, backward, z, input, output, scale);
}
