// Runs a claim on a core or a device.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "runtime/execution/operands.hpp"
#include "runtime/injection/injector.hpp"
#include "runtime/memory/mapping.hpp"

namespace poolfft::runtime {

/// What a worker has to do a graph's arithmetic with.
struct Tools {
  const std::vector<StageCodelets>* on_core = nullptr;
  codelets::Device* device = nullptr;
  const DeviceCodelets* on_device = nullptr;
  /// The call's arrays lie on that device, and the worker is a core that does what the device cannot.
  bool holds_data = false;
};

/// Owns the workers' scratch.
class Executor {
 public:
  Executor(const Workspace& needs, const scheduler::WorkerSet& workers, Injector& injector);

  struct Outcome {
    /// 0 or an errno.
    int error = 0;
    /// From the user's function.
    std::exception_ptr exception;
    /// It may have stored something, and so cannot run again.
    bool has_committed = false;
    bool loses_worker = false;
    double preparation_seconds = 0;
    Index bytes_copied = 0;
    bool is_skipped = false;
    /// A device's own words for the error.
    std::string cause{};
    /// Where set, the device is still at work.
    std::unique_ptr<codelets::Completion> completion{};
  };
  Outcome run(const BoundGraph& call, const Tools& tools, int worker, const scheduler::Claim& claim) noexcept;
  /// For a worker whose device holds the data.
  static Outcome start_copy(const BoundGraph& call, const scheduler::Copy& copy, Index memory_limit) noexcept;

  [[nodiscard]] std::byte* scratch_of(int worker) const { return workers_[worker].scratch; }

 private:
  struct alignas(scheduler::cache_line_bytes) Worker {
    std::byte* scratch = nullptr;
    Operands operands;
  };
  /// A claim in the hands of its worker.
  struct Task;

  Outcome run_with(const Task& task, codelets::Device* device, double slowdown);
  static void compute_on_device(const Task& task, bool may_return_early, Outcome& outcome);
  static void call_on_device(const Task& task, const Box& tile, tasks::View arrays, Outcome& outcome);
  static void compute_on_core(const Task& task);
  static void middle(const Task& task);
  static void run_middle_in_parts(const Task& task, const Box& region, const Index3& part_shape);
  static void move_rows(const Task& task);

  Injector& injector_;
  Index scratch_bytes_;
  Mapping memory_;
  std::vector<Worker> workers_;
};

}  // namespace poolfft::runtime
