// The interface of everything that is timed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <poolfft/array.hpp>
#include <poolfft/statistics.hpp>

#include "bench/harness/device_arrays.hpp"
#include "bench/harness/job.hpp"
#include "bench/harness/settings.hpp"
#include "bench/harness/thread_pool.hpp"

namespace poolfft::bench {

/// This rank's part of a grid. Strides count elements.
struct Field {
  void* data = nullptr;
  Box box{};
  Index3 strides{};
  /// Several grids, each this many elements after the one before.
  Index count = 1;
  Index distance = 0;
};

template <class T>
Field field_of(const ArrayView<T>& array) {
  return {array.data(), array.box(), array.strides()};
}

/// Makes the input of a workload that is not one transform, and judges its result.
class Check {
 public:
  Check() = default;
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;
  virtual ~Check() = default;

  virtual void prepare(ThreadPool& thread_pool) = 0;
  /// The relative error of one call, where `calls` have run since `prepare`. Collective.
  [[nodiscard]] virtual double error_after(ThreadPool& thread_pool, int calls) = 0;
};

/// A planned workload and its arrays. Construction and `forward` are collective.
class Contender {
 public:
  struct Traits {
    std::string name;
    /// What a reader must know to judge the comparison: version, planning effort, layout.
    std::string configuration;
    double planning_seconds = 0;
    /// False for a yardstick whose output is no spectrum.
    bool transforms = true;
    /// False if it brings its own threads.
    bool runs_on_thread_pool = true;
    Field input{};
    Field output{};
    /// Where it works on device data. The fields are then the twins of these, and `forward` need not wait.
    const DeviceArrays* device_arrays = nullptr;
    /// If there is one, it stands in for the two fields.
    std::unique_ptr<Check> check{};
  };

  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }
  /// One call of the workload. A transform is unscaled.
  virtual void forward() = 0;
  /// Comes just before a sample, since a peer should not pay for waking threads that the harness let sleep.
  virtual void wake_threads(ThreadPool& thread_pool) const {
    thread_pool.run(thread_pool.size(), [](int) {});
  }
  /// Of the last call. Collective.
  [[nodiscard]] virtual std::optional<Statistics> statistics() const { return std::nullopt; }

 protected:
  Traits traits_;  // NOLINT(*-non-private-member-variables-in-classes)
};

/// What a peer is made from.
struct Arena {
  const Job& job;
  ThreadPool& thread_pool;
  const Problem& problem;
  const Settings& settings;
  /// poolfft's default boxes on this rank.
  Box input_box;
  Box output_box;
};

}  // namespace poolfft::bench
