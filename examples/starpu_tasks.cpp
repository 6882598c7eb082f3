// A StarPU program with a transform between two tasks of its own. The main thread only submits, and waits
// once.
#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>
#include <vector>

#include <poolfft/poolfft.hpp>
#include <poolfft/starpu.hpp>

namespace {

using Complex = std::complex<double>;
constexpr poolfft::Index n = 32;
constexpr poolfft::Index wavenumber = 5;

Complex* values_of(void* vector) { return reinterpret_cast<Complex*>(STARPU_VECTOR_GET_PTR(vector)); }

void make_wave(void** buffers, void* /*argument*/) {
  for (poolfft::Index point = 0; point < n * n * n; ++point)
    values_of(buffers[0])[point] = std::polar(1.0, 2 * std::numbers::pi * wavenumber * (point % n) / n);
}

void find_peak(void** buffers, void* peak) {
  const Complex* const spectrum = values_of(buffers[0]);
  const auto is_weaker = [](Complex a, Complex b) { return std::abs(a) < std::abs(b); };
  *static_cast<poolfft::Index*>(peak) =
      std::max_element(spectrum, spectrum + n * n * n, is_weaker) - spectrum;
}

starpu_codelet codelet_of(starpu_cpu_func_t function, starpu_data_access_mode mode) {
  starpu_codelet codelet{};
  codelet.cpu_funcs[0] = function;
  codelet.nbuffers = 1;
  codelet.modes[0] = mode;
  return codelet;
}

bool submit(starpu_codelet& codelet, starpu_data_handle_t data, void* argument) {
  starpu_task* const task = starpu_task_create();
  task->cl = &codelet;
  task->handles[0] = data;
  task->cl_arg = argument;
  return starpu_task_submit(task) == 0;
}

starpu_data_handle_t registered(std::vector<Complex>& values) {
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<uintptr_t>(values.data()),
                              values.size(), sizeof(Complex));
  return handle;
}

}  // namespace

int main() {
  if (starpu_init(nullptr) != 0) return 1;
  const poolfft::Runtime runtime;  // Its workers are StarPU's.
  const poolfft::Plan<Complex> plan{runtime, {n, n, n}};
  std::vector<Complex> field(n * n * n);
  std::vector<Complex> spectrum(n * n * n);
  starpu_data_handle_t field_handle = registered(field);
  starpu_data_handle_t spectrum_handle = registered(spectrum);
  poolfft::Graph graph{runtime};
  graph.forward(plan, field, spectrum);

  starpu_codelet before = codelet_of(make_wave, STARPU_W);
  starpu_codelet after = codelet_of(find_peak, STARPU_R);
  poolfft::Index peak = -1;
  if (!submit(before, field_handle, nullptr)) return 1;
  poolfft::Future transform =
      poolfft::starpu::submit(runtime, graph, {{field_handle, STARPU_R}, {spectrum_handle, STARPU_W}});
  if (!submit(after, spectrum_handle, &peak)) return 1;
  starpu_task_wait_for_all();
  transform.wait();  // Throws if it failed.

  std::printf("a wave at kx = %d\n", static_cast<int>(peak));
  starpu_data_unregister(field_handle);
  starpu_data_unregister(spectrum_handle);
  starpu_shutdown();
  return peak == wavenumber ? 0 : 1;
}
