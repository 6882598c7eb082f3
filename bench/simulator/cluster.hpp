// A job's ranks on a described machine, and what their work costs there.
#pragma once

#include <string>
#include <vector>

#include "bench/model/machine.hpp"
#include "runtime/context.hpp"
#include "tasks/traffic.hpp"

namespace poolfft::simulator {

/// All ranks are alike. Their workers are cores first, and then GPUs.
class Cluster {
 public:
  /// Throws Error for what the machine lacks.
  Cluster(model::Machine machine, int ranks, const runtime::ContextSettings& settings, bool arrays_on_gpus);

  [[nodiscard]] const model::Machine& machine() const { return machine_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int node_count() const { return nodes_.back() + 1; }
  [[nodiscard]] const tasks::NodeMap& nodes() const { return nodes_; }
  /// Ranks of one number here share a pool. Those are a node's, unless all goes by messages.
  [[nodiscard]] const tasks::NodeMap& pools() const { return pools_; }

  [[nodiscard]] int cores() const { return cores_; }
  [[nodiscard]] int gpus() const { return gpus_; }
  /// Otherwise a rank's one core only moves messages.
  [[nodiscard]] bool cores_compute() const { return cores_compute_; }
  /// Each rank's one worker then drives its GPU, and `gpus` is 0.
  [[nodiscard]] bool has_arrays_on_gpus() const { return has_arrays_on_gpus_; }
  [[nodiscard]] bool has_gpu_aware_mpi() const { return has_gpu_aware_mpi_; }
  [[nodiscard]] std::vector<std::string> worker_kinds() const;

  /// Of a healthy worker.
  [[nodiscard]] double task_seconds(int worker, const tasks::Stage& stage, const Box& region) const;
  /// What the calling thread spends on one end of a message.
  static constexpr double message_seconds = 0.25e-6;
  /// To pack or unpack, on one of the node's `copying` cores.
  [[nodiscard]] double copy_seconds(Index bytes, int copying, int computing) const;

 private:
  model::Machine machine_;
  tasks::NodeMap nodes_;
  tasks::NodeMap pools_;
  int cores_ = 1;
  int gpus_ = 0;
  bool cores_compute_ = true;
  bool has_arrays_on_gpus_;
  bool has_gpu_aware_mpi_;
};

}  // namespace poolfft::simulator
