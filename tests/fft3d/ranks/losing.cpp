// losing MODE ARRAYS: transforms while POOLFFT_INJECT takes ranks away, and prints what each rank that is
// left has seen. MODE is plain, absent (rank 1 never joins), opened (it dies between two messages of an
// opened call), copy or reload. The launcher's status says nothing once a rank is killed.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <poolfft/poolfft.hpp>

namespace {

using poolfft::Index;
using Complex = std::complex<double>;

constexpr poolfft::Index3 shape{24, 20, 18};

/// Its spectrum is the number of points at {1, 2, 3}, and 0 elsewhere.
double wave(const poolfft::Index3& index) {
  return 2 * std::cos(2 * M_PI *
                      (static_cast<double>(index[0]) / 24 + static_cast<double>(index[1]) / 10 +
                       static_cast<double>(index[2]) / 6));
}

bool is_spectrum(const poolfft::Plan<double>& plan, const Complex* values) {
  for (const poolfft::Point& point : plan.output_points()) {
    const double expected =
        point.index == poolfft::Index3{1, 2, 3} ? static_cast<double>(shape.product()) : 0;
    if (!(std::abs(values[point.offset] - expected) < 1e-9)) return false;
  }
  return true;
}

std::string list_of(const std::vector<int>& ranks) {
  std::string text;
  for (const int rank : ranks) text += " " + std::to_string(rank);
  return text;
}

int sends_until_death = -1;

std::string transform_briefly(const poolfft::Runtime& runtime) {
  const poolfft::Plan<Complex> plan{runtime, shape};
  auto field = plan.make_input();
  for (int call = 0; call < 3; ++call) plan.forward(field, field);
  if (plan.statistics().ranks[0].control_messages_sent > 0) return "WRONG: not opened";
  if (runtime.rank() == 1) sends_until_death = runtime.ranks() - 1;
  plan.forward(field, field);
  return "no loss";
}

std::string transform(const poolfft::Runtime& runtime, const std::string& mode, bool on_host) {
  poolfft::Plan<double> plan{runtime, shape, {.grain = 8, .resilient = mode == "copy" || mode == "reload"}};
  const auto buffer = plan.make_buffer();
  std::vector<double> own(plan.buffer_size());
  double* const data = on_host ? own.data() : buffer.data();
  auto* const spectrum = reinterpret_cast<Complex*>(data);
  for (const poolfft::Point& point : plan.input_points()) data[point.offset] = wave(point.index);
  poolfft::CallOptions options;
  if (mode == "reload") {
    options.reload = [](const poolfft::Box& box, void* values) {
      for (const poolfft::Point& point : poolfft::Points{box, poolfft::dense_strides(box.shape), shape})
        static_cast<double*>(values)[point.offset] = wave(point.index);
    };
  }
  if (mode == "absent" && runtime.rank() == 1) sleep(3);
  plan.forward(data, spectrum, options);

  auto recovery = plan.recovery();
  if (!recovery) return "no loss";
  if (!is_spectrum(plan, spectrum) || !is_spectrum(recovery->plan, recovery->output.data())) return "WRONG";
  plan = std::move(recovery->plan);
  std::ranges::fill(recovery->output, 0);
  plan.forward(recovery->input, recovery->output);
  return is_spectrum(plan, recovery->output.data()) ? "right without" + list_of(recovery->lost) : "WRONG";
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" POOLFFT_API int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag,
                                     MPI_Comm communicator, MPI_Request* request) {
  if (sends_until_death >= 0 && sends_until_death-- == 0) std::raise(SIGKILL);
  return PMPI_Isend(data, count, type, peer, tag, communicator, request);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    const poolfft::Runtime runtime{MPI_COMM_WORLD, {.workers = 1, .policy = "owner"}};
    std::string verdict;
    try {
      verdict = argv[1] == std::string{"opened"}
                    ? transform_briefly(runtime)
                    : transform(runtime, argv[1], argv[2] == std::string{"host"});
    } catch (const poolfft::Error& error) {
      verdict = "error naming" + list_of(error.ranks()) + " (" + error.what() + ")";
    }
    std::printf("rank %d: %s\n", runtime.rank(), verdict.c_str());
  }
  std::fflush(stdout);
  // Open MPI 5 would tell a rank that comes late only that the others have ended.
  const char* const faults = std::getenv("POOLFFT_INJECT");
  if (argv[1] == std::string{"absent"} || (faults != nullptr && std::strstr(faults, "stall") != nullptr))
    sleep(4);
  // MPI_Finalize may wait for the dead.
  _exit(0);
}
