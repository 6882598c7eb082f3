#include "fftw/local_transform.hpp"

#include <fftw3.h>

#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>
#include <span>
#include <tuple>

#include "fftw/layer_lock.hpp"
#include "fftw/rule.hpp"
#include "fftw/runtimes.hpp"
#include "fftw/settings.hpp"

namespace poolfft::fftw {
namespace {

/// A runtime runs one call at a time. So there are as many as the host has had threads in FFTW at once.
class RuntimeLease {
 public:
  explicit RuntimeLease(int workers) {
    struct Entry {
      Entry(int count, Runtime started) : workers(count), runtime(std::move(started)) {}
      int workers;
      Runtime runtime;
      std::mutex in_use;
    };
    // Threads that keep to their own runtimes never wait for each other.
    thread_local Entry* latest = nullptr;
    const auto try_to_take = [&](Entry& entry) {
      if (entry.workers == workers) in_use_ = std::unique_lock{entry.in_use, std::try_to_lock};
      latest = &entry;
      runtime_ = &entry.runtime;
    };
    if (latest != nullptr) try_to_take(*latest);
    if (in_use_) return;

    const auto lock = lock_layer();
    // Never destroyed, since the host may transform while it exits.
    static auto& entries = *new std::list<Entry>;
    for (auto entry = entries.begin(); !in_use_; ++entry) {
      if (entry == entries.end()) {
        entry = entries.emplace(entry, workers, start_runtime(workers, [](const RuntimeOptions& options) {
                                  return Runtime{options};
                                }));
      }
      try_to_take(*entry);
    }
  }

  [[nodiscard]] const Runtime& runtime() const { return *runtime_; }

 private:
  std::unique_lock<std::mutex> in_use_;
  const Runtime* runtime_ = nullptr;
};

class LocalTransform final : public Transform {
 public:
  LocalTransform(const Problem& problem, std::vector<Pass> passes, int workers)
      : passes_(std::move(passes)),
        arrays_{problem.input_layout(), problem.output_layout()},
        input_span_(arrays_.input.span()),
        output_span_(arrays_.output.span()),
        scalar_bytes_(problem.scalar_bytes()),
        is_in_place_(problem.is_in_place()),
        wanted_workers_(workers) {
    const RuntimeLease lease{workers};
    plans_on(lease.runtime());
    workers_ = lease.runtime().workers();
  }

  bool execute(void* input, void* output) override {
    if (!suits(input, output)) return false;
    const auto address = [&](Place place) {
      return static_cast<std::byte*>(place == Place::input ? input : output);
    };
    bool has_written = false;
    try {
      const RuntimeLease lease{wanted_workers_};
      const std::vector<bindings::AnyPlan>& plans = plans_on(lease.runtime());
      for (std::size_t index = 0; index < passes_.size(); ++index) {
        const Pass& pass = passes_[index];
        for_each_call(pass.loops, address(pass.from), address(pass.to),
                      [&](const void* from, const void* to) {
                        plans[index].execute(pass.direction, detail::Operand{from}, detail::Operand{to}, {});
                        has_written = true;
                      });
      }
    } catch (const Error& error) {
      // A lack of threads or memory shows before a call writes.
      if (has_written || error.kind() == ErrorKind::failure) throw;
      return false;
    }
    return true;
  }

  [[nodiscard]] const Arrays& arrays() const override { return arrays_; }
  [[nodiscard]] int workers() const override { return workers_; }

 private:
  struct RuntimePlans {
    const Runtime* runtime;
    std::vector<bindings::AnyPlan> plans;
    const RuntimePlans* earlier;
  };

  /// Arrays that break FFTW's rules for a plan, or that are interleaved, get whatever FFTW does with them.
  [[nodiscard]] bool suits(const void* input, const void* output) const {
    const auto from = static_cast<Index>(reinterpret_cast<std::uintptr_t>(input));
    const auto to = static_cast<Index>(reinterpret_cast<std::uintptr_t>(output));
    if (from == 0 || to == 0 || from % scalar_bytes_ != 0 || to % scalar_bytes_ != 0) return false;
    if (from == to) return is_in_place_;
    return !is_in_place_ && (from + input_span_.second <= to + output_span_.first ||
                             to + output_span_.second <= from + input_span_.first);
  }

  /// The caller has leased the runtime, so no other thread plans on it.
  const std::vector<bindings::AnyPlan>& plans_on(const Runtime& runtime) {
    for (const RuntimePlans* known = latest_plans_; known != nullptr; known = known->earlier) {
      if (known->runtime == &runtime) return known->plans;
    }
    const auto lock = lock_layer();
    std::vector<bindings::AnyPlan> plans;
    plans.reserve(passes_.size());
    for (const Pass& pass : passes_) plans.push_back(pass.plan(runtime));
    plans_.push_back({&runtime, std::move(plans), latest_plans_});
    latest_plans_ = &plans_.back();
    return plans_.back().plans;
  }

  template <class Call>
  static void for_each_call(std::span<const Pass::Loop> loops, std::byte* from, std::byte* to,
                            const Call& call) {
    if (loops.empty()) return call(from, to);
    for (Index index = 0; index < loops[0].length; ++index)
      for_each_call(loops.subspan(1), from + index * loops[0].from_bytes, to + index * loops[0].to_bytes,
                    call);
  }

  std::vector<Pass> passes_;
  Arrays arrays_;
  std::pair<Index, Index> input_span_;
  std::pair<Index, Index> output_span_;
  Index scalar_bytes_;
  bool is_in_place_;
  int wanted_workers_;
  int workers_ = 1;
  std::list<RuntimePlans> plans_;
  /// Leads through `plans_` without a lock.
  std::atomic<const RuntimePlans*> latest_plans_ = nullptr;
};

/// Some programs plan anew for every call, which FFTW makes cheap. So the latest small transforms are kept.
std::shared_ptr<Transform> find_or_make(const Problem& problem, std::vector<Pass> passes, int workers) {
  constexpr std::size_t most_kept = 8;
  if (problem.points() > 0x1p20) return std::make_shared<LocalTransform>(problem, std::move(passes), workers);
  std::tuple key{problem.precision, problem.kind, problem.is_in_place(), problem.flags & FFTW_PRESERVE_INPUT,
                 workers,           problem.axes};
  using Kept = std::pair<decltype(key), std::shared_ptr<Transform>>;
  const auto lock = lock_layer();
  static auto& latest = *new std::list<Kept>;
  if (const auto known = std::ranges::find(latest, key, &Kept::first); known != latest.end()) {
    latest.splice(latest.begin(), latest, known);
  } else {
    latest.emplace_front(std::move(key),
                         std::make_shared<LocalTransform>(problem, std::move(passes), workers));
    if (latest.size() > most_kept) latest.pop_back();
  }
  return latest.front().second;
}

}  // namespace

Choice choose_local(const Problem& problem) {
  const bool takes_all = settings().share == Share::all;
  const char* reason = obstacle_in_lengths(problem);
  if (reason == nullptr && !takes_all) reason = doubt_about_size(problem);
  if (reason == nullptr) reason = obstacle_in_layout(problem);
  if (reason == nullptr && !takes_all) reason = doubt_about_layout(problem);
  if (reason != nullptr) return {nullptr, reason};

  const int workers = wanted_workers(problem.precision);
  std::vector<Pass> passes = local_passes(problem, workers);
  if (!takes_all) reason = doubt_about_passes(passes, workers);
  if (reason != nullptr) return {nullptr, reason};
  return {find_or_make(problem, std::move(passes), workers)};
}

}  // namespace poolfft::fftw
