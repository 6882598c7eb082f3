#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include <poolfft/poolfft.hpp>

#include "bench/harness/element_type.hpp"
#include "cli/commands/commands.hpp"
#include "cli/files/array_reader.hpp"
#include "cli/files/array_writer.hpp"
#include "cli/job_ending.hpp"
#include "cli/liveness_monitor.hpp"
#include "cli/progress.hpp"

namespace poolfft::cli {
namespace {

/// The shape of physical space.
Index3 grid_for(const TransformRequest& request, const ArrayReader& reader) {
  Index3 grid = reader.format().grid();
  if (request.real && request.inverse) {
    grid[2] = request.nx.value_or(2 * (grid[2] - 1));
    if (grid[2] == 0)
      reader.refuse("its last axis has one mode, so the result's length must be given with --nx");
  } else if (request.real && reader.format().dtype.kind == Dtype::Kind::complex) {
    reader.refuse("holds complex numbers, but --real without --inverse needs real ones");
  }
  return grid;
}

void warn_of_non_finite_values(const Job& job, const ArrayReader& reader, Index own_count,
                               Progress& progress) {
  std::array<double, 1> count{static_cast<double>(own_count)};
  job.sum(count);
  if (count[0] == 0 || !job.is_first()) return;
  progress.clear();
  print_diagnostic(fmt::format("warning: {}: NaN or infinity in {}, which will spread through the result",
                               reader.name(), format_count(static_cast<Index>(count[0]), "element")));
}

/// Adds what the library does not know: which file its grid came from, and which rank it has waited for in
/// vain.
template <class Step>
auto explaining(const ArrayReader& reader, const LivenessMonitor& monitor, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::failure && error.ranks().empty()) monitor.await_verdict();
    if (error.kind() != ErrorKind::limit && error.kind() != ErrorKind::memory) throw;
    throw Error{error.kind(), reader.name() + ": " + error.what(), error.ranks()};
  }
}

/// The ranks enter the call together, so one that is late is as lost as one that falls silent in it.
RuntimeOptions with_join_timeout(RuntimeOptions options) {
  options.join_timeout = options.timeout;
  if (const char* own = std::getenv("POOLFFT_JOIN_TIMEOUT"); own != nullptr && *own != '\0') return options;
  const char* const variable = std::getenv("POOLFFT_TIMEOUT");
  if (options.flags.contains("timeout")) {
    options.flags.emplace("join-timeout", options.flags["timeout"]);
  } else if (variable != nullptr && *variable != '\0') {
    options.flags.emplace("join-timeout", variable);
  }
  return options;
}

/// Lets a resilient plan do without copies of its input.
template <class From>
auto reloading_from(ArrayReader& reader) {
  return [&reader](const Box& box, void* data) {
    const ArrayView<From> array{static_cast<From*>(data), box.size(), box, dense_strides(box.shape)};
    std::ranges::fill(array, From{});  // --nx may ask for modes that the file lacks.
    reader.read(array, [](double) {});
  };
}

/// The draft that all ranks shared is given up, since a lost one that wakes would remove it.
template <class To>
[[noreturn]] void write_on_survivors(const Job& survivors, const std::vector<int>& lost,
                                     const std::string& path, const std::vector<Index>& shape,
                                     const ArrayView<To>& result, Progress& progress) {
  try {
    ArrayWriter<To>{survivors, path, shape}.write(result, progress.phase("writing"));
  } catch (const Error& error) {
    throw Error{ErrorKind::failure, error.what(), lost};
  }
  progress.clear();
  if (survivors.is_first()) {
    print_diagnostic(fmt::format("warning: lost {} {}; the others have written all of {}",
                                 lost.size() == 1 ? "rank" : "ranks", fmt::join(lost, ", "), path));
  }
  throw EndedAfterLoss{lost};
}

template <class T>
void transform(const Job& job, const TransformRequest& request, ArrayReader& reader, const Index3& grid,
               LivenessMonitor& monitor) {
  const Runtime runtime = job.make_runtime(with_join_timeout(request.runtime));
  monitor.set_timeout(runtime.info().timeout);
  auto plan = explaining(reader, monitor, [&] { return Plan<T>{runtime, grid, request.plan}; });
  const auto buffer = explaining(reader, monitor, [&] { return plan.make_buffer(); });
  Progress progress{job.is_first() ? request.progress : false};

  const auto read_transform_write = [&]<class From, class To>(const ArrayView<From>& from,
                                                              const ArrayView<To>& to,
                                                              const Index3& result_grid, const auto& execute,
                                                              auto recovered_result) {
    const std::vector<Index> shape{result_grid.end() - std::ssize(reader.format().shape), result_grid.end()};
    // Opened first, so that a bad path or a full disk shows before the long part.
    std::optional<ArrayWriter<To>> writer{std::in_place, job, request.output, shape};
    Index non_finite = 0;
    job.agree([&] { non_finite = reader.read(from, progress.phase("reading")); });
    warn_of_non_finite_values(job, reader, non_finite, progress);
    monitor.pause();
    execute(CallOptions{.progress = progress.phase("transforming"), .reload = reloading_from<From>(reader)});
    const auto recovery = plan.recovery();
    monitor.resume(recovery ? recovery->lost : std::vector<int>{});
    if (recovery) {
      writer.reset();
      write_on_survivors<To>(Job{recovery->runtime.communicator()}, recovery->lost, request.output, shape,
                             (*recovery).*recovered_result, progress);
    }
    writer->write(to, progress.phase("writing"));
  };
  if (request.inverse) {
    read_transform_write(
        buffer.output(), buffer.input(), plan.shape(),
        [&](const CallOptions& call) { plan.backward(buffer.output(), buffer.input(), call); },
        &Recovery<Plan<T>>::input);
  } else {
    read_transform_write(
        buffer.input(), buffer.output(), plan.spectrum_shape(),
        [&](const CallOptions& call) { plan.forward(buffer.input(), buffer.output(), call); },
        &Recovery<Plan<T>>::output);
  }
}

}  // namespace

void run(const Job& job, const TransformRequest& request) {
  LivenessMonitor monitor{job};
  ArrayReader reader{job, request.input, request.raw_format};
  const Index3 grid = grid_for(request, reader);
  const ElementType type = bench::element_type(request.real, reader.format().dtype.gives_single_precision());
  bench::with_element_type(type, [&]<class T>(T) { transform<T>(job, request, reader, grid, monitor); });
}

}  // namespace poolfft::cli
