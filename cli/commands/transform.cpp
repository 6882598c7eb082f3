#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include <poolfft/poolfft.hpp>

#include "bench/harness/element_type.hpp"
#include "cli/axis_map.hpp"
#include "cli/commands/commands.hpp"
#include "cli/files/array_reader.hpp"
#include "cli/files/array_writer.hpp"
#include "cli/files/known_formats.hpp"
#include "cli/job_ending.hpp"
#include "cli/liveness_monitor.hpp"
#include "cli/progress.hpp"

namespace poolfft::cli {
namespace {

AxisMap map_axes(const TransformRequest& request, const ArrayReader& reader) {
  try {
    return {reader.format(), request};
  } catch (const FormatError& error) {
    reader.refuse(error.what());
  }
}

void warn_of_gaps(const Job& job, const ArrayReader& reader, const Gaps& own, Progress& progress) {
  std::array<double, 2> counts{static_cast<double>(own.non_finite), static_cast<double>(own.missing)};
  job.sum(counts);
  std::vector<std::string> found;
  for (const auto& [count, what] :
       {std::pair{counts[0], "NaN or infinity"}, std::pair{counts[1], "a missing value, read as NaN,"}}) {
    if (count > 0)
      found.push_back(fmt::format("{} in {}", what, format_count(static_cast<Index>(count), "element")));
  }
  if (found.empty() || !job.is_first()) return;
  progress.clear();
  print_diagnostic(fmt::format("warning: {}: {}, which will spread through the result; --fill replaces them",
                               reader.name(), fmt::join(found, " and ")));
}

void warn_of_extension(const Job& job, const std::string& path) {
  const std::optional<std::string_view> promised = format_named_by(path);
  if (!promised || hdf5::parse_location(path) || !job.is_first()) return;
  print_diagnostic(fmt::format(
      "warning: {}: is written as .npy, and not as {}; only .npy and HDF5 are written", path, *promised));
}

/// The library notices a loss by itself, but does not know which file its grid came from.
template <class Step>
auto planning(const ArrayReader& reader, LivenessMonitor& monitor, const Step& step) {
  monitor.pause();
  try {
    auto made = step();
    monitor.resume({});
    return made;
  } catch (const Error& error) {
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

/// Takes a file through a plan, in place.
struct FileTransform {
  const Job& job;
  const TransformRequest& request;
  ArrayReader& reader;
  const AxisMap& axes;
  LivenessMonitor& monitor;
  Progress& progress;

  /// Lets a resilient plan do without copies of its input.
  template <class From>
  void reload(const Box& box, void* data) const {
    const ArrayView<From> array{static_cast<From*>(data), box.size(), box, dense_strides(box.shape)};
    std::ranges::fill(array, From{});  // --nx may ask for modes that the file lacks.
    reader.read(axes.view(array, axes.volumes()), request.fill, [](double) {});
  }

  /// The draft that all ranks shared is given up, since a lost one that wakes would remove it.
  template <class To>
  [[noreturn]] void write_on_survivors(const Job& survivors, const std::vector<int>& lost,
                                       const ArrayView<To>& result) const {
    try {
      ArrayWriter writer{survivors, request.output, axes.result()};
      writer.write(axes.view(result, axes.volumes()), progress.phase("writing"));
      writer.commit();
    } catch (const Error& error) {
      throw Error{ErrorKind::failure, error.what(), lost};
    }
    progress.clear();
    if (survivors.is_first()) {
      print_diagnostic(fmt::format("warning: lost {} {}; the others have written all of {}",
                                   lost.size() == 1 ? "rank" : "ranks", fmt::join(lost, ", "),
                                   request.output));
    }
    throw EndedAfterLoss{lost};
  }

  /// `execute(data, options)` transforms a buffer of `plan`, which `from` and `to` are views of.
  template <class T, class From, class To, class Execute, class Member>
  void run_volume(Plan<T>& plan, const ArrayView<From>& from, const ArrayView<To>& to, const Execute& execute,
                  Member recovered_result) const {
    // Opened first, so that a bad path or a full disk shows before the long part.
    std::optional<ArrayWriter> writer{std::in_place, job, request.output, axes.result()};
    Gaps gaps;
    job.agree([&] {
      gaps = reader.read(axes.view(from, axes.volumes()), request.fill, progress.phase("reading"));
      reader.finish();
    });
    warn_of_gaps(job, reader, gaps, progress);
    monitor.pause();
    execute(from.data(),
            CallOptions{.progress = progress.phase("transforming"),
                        .reload = [this](const Box& box, void* data) { reload<From>(box, data); }});
    const auto recovery = plan.recovery();
    monitor.resume(recovery ? recovery->lost : std::vector<int>{});
    if (recovery) {
      writer.reset();
      write_on_survivors<To>(Job{recovery->runtime.communicator()}, recovery->lost,
                             (*recovery).*recovered_result);
    }
    writer->write(axes.view(to, axes.volumes()), progress.phase("writing"));
    writer->commit();
  }

  /// Reads, transforms and writes one batch after another. A batch of several volumes has memory of its own.
  template <class T, class From, class To, class Execute>
  void run_series(Plan<T>& plan, const ArrayView<From>& from, const ArrayView<To>& to,
                  const Execute& execute) const {
    ArrayWriter writer{job, request.output, axes.result()};
    const ReportProgress report = progress.phase("transforming");
    const Index distance = plan.buffer_size() + plan.buffer_size() % 2;  // Whole complex numbers.
    std::vector<T> storage;
    Gaps gaps;
    Index done = 0;
    axes.for_each_batch(reader.block_shape(), [&](const Hyperslab& batch) {
      const Index count = batch.size();
      T* data = reinterpret_cast<T*>(from.data());
      const auto view = [&]<class Element>(const ArrayView<Element>& like) {
        const ArrayView first{reinterpret_cast<Element*>(data), like.size(), like.box(), like.strides()};
        return axes.view(first, batch, distance * Index{sizeof(T)} / Index{sizeof(Element)});
      };
      job.agree([&] {
        if (count > 1) {
          storage.assign(count * distance, T{});
          data = storage.data();
        } else if (request.nx) {
          std::fill_n(data, plan.buffer_size(), T{});  // It may ask for modes that the file lacks.
        }
        const Gaps found = reader.read(view(from), request.fill, [](double) {});
        gaps = {gaps.non_finite + found.non_finite, gaps.missing + found.missing};
      });
      monitor.pause();
      for (Index volume = 0; volume < count; ++volume) {
        execute(data + volume * distance, CallOptions{});
        if (const auto recovery = plan.recovery()) {
          throw Error{ErrorKind::failure,
                      fmt::format("lost rank {}, and a series of volumes is not resumed",
                                  fmt::join(recovery->lost, ", ")),
                      recovery->lost};
        }
      }
      monitor.resume({});
      writer.write(view(to), [](double) {});
      report(static_cast<double>(done += count) / static_cast<double>(axes.volumes().size()));
    });
    job.agree([&] { reader.finish(); });
    warn_of_gaps(job, reader, gaps, progress);
    writer.commit();
  }

  template <class T>
  void run(const Runtime& runtime) const {
    using Mode = typename Plan<T>::output_type;
    auto plan = planning(reader, monitor, [&] { return Plan<T>{runtime, axes.grid(), axes.options()}; });
    const auto buffer = planning(reader, monitor, [&] { return plan.make_buffer(); });
    const auto execute = [&](void* data, const CallOptions& call) {
      request.inverse ? plan.backward(static_cast<Mode*>(data), static_cast<T*>(data), call)
                      : plan.forward(static_cast<T*>(data), static_cast<Mode*>(data), call);
    };
    const auto run_between = [&](const auto& from, const auto& to, auto recovered_result) {
      axes.volumes().size() > 1 ? run_series(plan, from, to, execute)
                                : run_volume(plan, from, to, execute, recovered_result);
    };
    request.inverse ? run_between(buffer.output(), buffer.input(), &Recovery<Plan<T>>::input)
                    : run_between(buffer.input(), buffer.output(), &Recovery<Plan<T>>::output);
  }
};

}  // namespace

void run(const Job& job, const TransformRequest& request) {
  LivenessMonitor monitor{job};
  ArrayReader reader{job, request.input, request.raw_format};
  const AxisMap axes = map_axes(request, reader);
  const Runtime runtime = job.make_runtime(with_join_timeout(request.runtime));
  monitor.set_timeout(runtime.info().timeout);
  Progress progress{job.is_first() ? request.progress : false};
  const FileTransform transform{job, request, reader, axes, monitor, progress};
  const ElementType type =
      bench::element_type(axes.needs_real_plan(), reader.format().dtype.gives_single_precision());
  bench::with_element_type(type, [&]<class T>(T) { transform.run<T>(runtime); });
  progress.clear();
  warn_of_extension(job, request.output);
}

}  // namespace poolfft::cli
