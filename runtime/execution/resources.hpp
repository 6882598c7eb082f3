// What the calls of one runtime share.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/execution/codelet_set.hpp"
#include "runtime/execution/settings.hpp"
#include "runtime/injection/injector.hpp"
#include "runtime/observation/counters.hpp"
#include "runtime/transport/communicator.hpp"
#include "runtime/transport/mpi_transport.hpp"
#include "runtime/transport/node.hpp"
#include "runtime/workers/worker_pool.hpp"
#include "scheduler/policies/policy.hpp"
#include "scheduler/pool/worker_set.hpp"
#include "scheduler/protocol/agreement.hpp"

namespace poolfft::runtime {

Counters::Kind kind_of(const codelets::Device& device);

/// How fast this rank has been in calls of any graph.
struct PaceRecord {
  double seconds = 0;
  double weighted_paces = 0;

  void add(double pace, double call_seconds) {
    if (pace == 0) return;
    seconds += call_seconds;
    weighted_paces += pace * call_seconds;
  }
  /// Seconds for a unit of work; 0 if the rank has had none.
  [[nodiscard]] double pace() const { return seconds > 0 ? weighted_paces / seconds : 0; }
};

/// The context sets them up.
class Resources {
 public:
  Resources(const Resources&) = delete;
  Resources& operator=(const Resources&) = delete;

  [[nodiscard]] const ContextSettings& settings() const { return settings_; }
  [[nodiscard]] Communicator& communicator() const { return *communicator_; }
  [[nodiscard]] int rank() const { return communicator_->rank(); }
  [[nodiscard]] int ranks() const { return communicator_->size(); }
  [[nodiscard]] Node& node() { return *node_; }
  [[nodiscard]] WorkerPool& workers() { return *workers_; }
  [[nodiscard]] const scheduler::Policy& policy() const { return *policy_; }
  /// One of StarPU's own policies places the tasks.
  [[nodiscard]] bool delegates() const { return delegates_; }
  [[nodiscard]] scheduler::WorkerSet& worker_set() { return *worker_set_; }
  [[nodiscard]] bool is_retired(int worker) const;
  [[nodiscard]] const std::vector<std::shared_ptr<codelets::Device>>& devices() const { return devices_; }
  [[nodiscard]] std::vector<Counters::Kind> worker_kinds() const;
  /// The same number for the ranks of one machine.
  [[nodiscard]] const std::vector<int>& hosts() const { return hosts_; }
  /// Calls add to it once there is one.
  [[nodiscard]] std::optional<PaceRecord>& pace_record() { return pace_record_; }
  [[nodiscard]] Injector& injector() { return *injector_; }
  [[nodiscard]] Trace& trace() { return *trace_; }
  [[nodiscard]] MpiTransport& transport() { return *transport_; }
  [[nodiscard]] const scheduler::AgreementRoutes& routes() const { return *routes_; }
  /// Of all ranks.
  [[nodiscard]] int fewest_wave_buffers() const { return fewest_wave_buffers_; }
  /// What all ranks plan for: the most workers and the smallest caches.
  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  /// This rank's cores have more workers than hardware threads.
  [[nodiscard]] bool is_crowded() const { return workers_->binding().is_crowded; }
  /// Whether some call may have to send array data through MPI.
  [[nodiscard]] bool may_need_messages() const;
  /// Otherwise the caller does all, and StarPU is not started.
  [[nodiscard]] bool needs_threads() const { return delegates_ || worker_set_->workers() > 1; }

  /// Collective. Throws the same Error on all ranks if their machines lack `bytes` for each rank.
  void check_memory(Index bytes, const std::string& purpose) const;
  /// Collective. Memory for a grid, with each worker's share near it. `fill` says that it will be used.
  /// What only messages reach is faster in private memory.
  std::shared_ptr<Segment> allocate_array(Index bytes, bool fill, bool only_by_messages);
  /// Where there are devices, locks the memory for their copies.
  void pin(Segment& segment) const;

 private:
  friend class Context;
  Resources(std::unique_ptr<Communicator> communicator, ContextSettings settings);
  ~Resources() = default;

  std::unique_ptr<Communicator> communicator_;
  ContextSettings settings_;
  std::vector<int> hosts_;
  std::optional<PaceRecord> pace_record_;
  Hardware hardware_;
  int fewest_wave_buffers_ = 1;
  std::unique_ptr<scheduler::Policy> policy_;
  bool delegates_ = false;
  std::vector<std::shared_ptr<codelets::Device>> devices_;
  std::optional<WorkerPool> workers_;
  std::optional<scheduler::WorkerSet> worker_set_;
  std::optional<Node> node_;
  std::optional<scheduler::AgreementRoutes> routes_;
  std::shared_ptr<Trace> trace_;
  std::shared_ptr<Injector> injector_;
  std::optional<MpiTransport> transport_;
};

}  // namespace poolfft::runtime
