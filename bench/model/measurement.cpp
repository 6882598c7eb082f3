#include "bench/model/measurement.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "bench/harness/pages.hpp"
#include "bench/harness/thread_pool.hpp"
#include "bench/model/rate_loops.hpp"
#include "bench/model/timed_plan.hpp"

namespace poolfft::model {
namespace {

constexpr Index mebibyte = Index{1} << 20;
constexpr ElementType type = ElementType::complex128;

double this_year() {
  const std::chrono::year_month_day today{
      std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now())};
  return static_cast<int>(today.year());
}

/// Rates are a node's.
class Surveyor {
 public:
  Surveyor(const bench::Job& job, RuntimeOptions options)
      : job_(job),
        options_(std::move(options)),
        runtime_(runtime_with_grain("auto")),
        info_(runtime_.info()),
        ranks_per_node_(job.ranks() / info_.nodes),
        workers_(static_cast<int>(job.maximum(runtime_.workers()))),
        // Far more than the cache holds.
        large_bytes_(static_cast<Index>(job.maximum(
            static_cast<double>(std::max({8 * info_.l3_bytes / ranks_per_node_, 32 * mebibyte * workers_,
                                          256 * mebibyte / ranks_per_node_}))))) {}

  Machine survey() && {
    machine_.name = job_.broadcast(info_.processor.empty() ? "this machine" : info_.processor);
    machine_.year = this_year();
    machine_.nodes = info_.nodes;
    machine_.cores = workers_ * ranks_per_node_;
    machine_.cpu.core_cache_bytes = job_.maximum(static_cast<double>(info_.l2_bytes));
    {
      bench::ThreadPool thread_pool{
          {info_.worker_cpus.begin(), info_.worker_cpus.begin() + runtime_.workers()}};
      const bench::ThreadPool::Engagement engagement{thread_pool};
      measure_peak(thread_pool);
      measure_memory_and_cache(thread_pool);
    }
    measure_tasks();
    measure_codelets();
    measure_strided_lines();
    if (info_.nodes > 1) measure_link();
    return machine_;
  }

 private:
  /// As flags, since only those beat the user's variables.
  [[nodiscard]] Runtime runtime_with_grain(const std::string& grain) const {
    RuntimeOptions options = options_;
    for (const char* choice : {"fusion", "block", "waves", "codelet"}) options.flags[choice] = "auto";
    for (const char* file : {"wisdom", "stats", "trace"}) options.flags[file] = "";
    options.flags["grain"] = grain;
    options.flags["effort"] = "estimate";
    options.flags["devices"] = "cpu";
    return job_.make_runtime(options);
  }

  void measure_peak(bench::ThreadPool& thread_pool) {
    constexpr Index rounds = 200'000;
    const double flops = job_.maximum(multiply_and_add(rounds));
    machine_.cpu.peak = machine_.cores * flops / median_seconds(job_, 0.05, [&] {
                          thread_pool.run(thread_pool.size(), [](int) { multiply_and_add(rounds); });
                        });
  }

  /// The size of the cache is where sweeps slow down, since a job seldom has all that the processor has.
  void measure_memory_and_cache(bench::ThreadPool& thread_pool) {
    std::shared_ptr<void> memory;
    job_.agree([&] { memory = bench::allocate_pages({}, large_bytes_); });
    const auto seconds_a_byte = [&](Index bytes, double duration) {
      const Index repeats = std::max<Index>(1, 32 * mebibyte / bytes);
      const double seconds = median_seconds(job_, duration, [&] {
        thread_pool.share_out(bytes / 8, [&](int, Index begin, Index end) {
          for (Index repeat = 0; repeat < repeats; ++repeat)
            sweep(static_cast<std::uint64_t*>(memory.get()) + begin, end - begin);
        });
      });
      return seconds / static_cast<double>(2 * bytes * repeats * ranks_per_node_);
    };
    const double in_memory = seconds_a_byte(large_bytes_, 0.3);
    Index bytes = std::min(large_bytes_, 3 * static_cast<Index>(machine_.cpu.core_cache_bytes) * workers_);
    const double in_cache = std::min(in_memory, seconds_a_byte(bytes, 0.05));
    while (bytes * 3 / 2 < large_bytes_ && seconds_a_byte(bytes * 3 / 2, 0.02) < (in_cache + in_memory) / 2)
      bytes = bytes * 3 / 2;
    machine_.cpu.memory_rate = 1 / in_memory;
    machine_.cpu.cache_rate = 1 / in_cache;
    // A cache that does not evict in order still speeds up sweeps of twice its size, but holds no more.
    constexpr double fewest_cores_of_a_cache = 4;
    const double most_bytes = job_.maximum(static_cast<double>(info_.l3_bytes)) *
                              std::ceil(machine_.cores / fewest_cores_of_a_cache);
    machine_.cpu.cache_bytes = std::min(static_cast<double>(bytes * ranks_per_node_), most_bytes);
  }

  /// One short line a task, which is next to no arithmetic.
  void measure_tasks() {
    const PlanOptions options{.kinds = {AxisKind::none, AxisKind::none, AxisKind::periodic}};
    const PlanTiming timing =
        time_plan(job_, runtime_with_grain("line"), type, {workers_ * job_.ranks(), 1024, 8}, options, 0.05);
    machine_.task_seconds = timing.seconds / timing.tasks_per_worker;
  }

  /// Small planes in the cache, and enough of them for the workers to get up to speed.
  void measure_codelets() {
    const Index3 shape{16 * workers_ * job_.ranks(), 96, 128};
    const PlanOptions options{.kinds = {AxisKind::none, AxisKind::periodic, AxisKind::periodic}};
    const double seconds =
        time_plan(job_, runtime_with_grain("plane"), type, shape, options, 0.2).busy_seconds;
    const double points = static_cast<double>(shape.product()) / info_.nodes;
    const double arithmetic = std::max(seconds - 2 * 16 * points / machine_.cpu.cache_rate, seconds / 2);
    const double flops = 5 * points * std::log2(static_cast<double>(shape[1] * shape[2]));
    machine_.cpu.efficiency = std::clamp(flops / arithmetic / machine_.cpu.peak, 0.001, 2.0);
  }

  /// What is left of the time of Z lines beside their arithmetic. Each rank holds its lines whole.
  void measure_strided_lines() {
    constexpr Index length = 320;
    constexpr Index row = 288;
    const Index rows = std::max<Index>(1, large_bytes_ / (length * row * 16)) | 1;
    const Box box{{0, rows * job_.rank(), 0}, {length, rows, row}};
    const PlanOptions options{.input = box, .kinds = {AxisKind::periodic, AxisKind::none, AxisKind::none}};
    const double seconds =
        time_plan(job_, runtime_, type, {length, rows * job_.ranks(), row}, options, 0.3).seconds;
    const auto points = static_cast<double>(box.size() * ranks_per_node_);
    const double arithmetic =
        5 * points * std::log2(static_cast<double>(length)) / (machine_.core_rate() * machine_.cores);
    machine_.cpu.strided_rate = 2 * 16 * points / std::max(seconds - arithmetic, seconds / 4);
  }

  /// Through poolfft, so that its transport and any injected limit count.
  void measure_link() {
    const int across = (job_.rank() + job_.ranks() / 2) % job_.ranks();
    const auto seconds_for = [&](const Index3& piece) {
      const Redistribution<double> shift{runtime_,
                                         {piece[0] * job_.ranks(), piece[1], piece[2]},
                                         {.input = Box{{piece[0] * job_.rank(), 0, 0}, piece},
                                          .output = Box{{piece[0] * across, 0, 0}, piece}}};
      auto from = shift.make_input();
      auto to = shift.make_output();
      return median_seconds(job_, 0.1, [&] { shift.forward(from, to); });
    };
    // A call takes four trips at least: the ranks meet, ask, answer and part.
    const double least_seconds = seconds_for({1, 1, 1});
    machine_.link_latency = least_seconds / 4;
    const Index3 piece{32, 256, 256};
    const double seconds = seconds_for(piece);
    machine_.link_rate = static_cast<double>(8 * piece.product() * ranks_per_node_) /
                         std::max(seconds - least_seconds, seconds / 2);
  }

  const bench::Job& job_;
  RuntimeOptions options_;
  Runtime runtime_;
  RuntimeInfo info_;
  int ranks_per_node_;
  int workers_;
  Index large_bytes_;
  Machine machine_;
};

}  // namespace

Machine measure_this_machine(const bench::Job& job, const RuntimeOptions& options) {
  return Surveyor{job, options}.survey();
}

}  // namespace poolfft::model
