// What the plans of one runtime share.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <poolfft/statistics.hpp>

#include "runtime/execution/codelet_set.hpp"
#include "runtime/injection/injector.hpp"
#include "runtime/observation/counters.hpp"
#include "runtime/observation/json_list.hpp"
#include "runtime/platform/device_choice.hpp"
#include "runtime/transport/communicator.hpp"
#include "runtime/transport/mpi_transport.hpp"
#include "runtime/transport/node.hpp"
#include "runtime/workers/worker_pool.hpp"
#include "scheduler/policies/policy.hpp"
#include "scheduler/protocol/failure_detector.hpp"

namespace poolfft::runtime {

enum class TransportMode {
  automatic,
  shared,    ///< Never copies from or to another process's private memory.
  messages,  ///< Each rank is a node.
};

/// Checked, and the same on all ranks but for workers, devices, `simd_target` and `faults`.
struct ContextSettings {
  int workers = 0;
  std::string policy;
  TransportMode transport = TransportMode::automatic;
  int ranks_per_node = 0;
  int wave_buffers = 1;
  bool synchronous_sends = false;
  bool fftw_only = false;
  std::string simd_target;
  std::vector<Fault> faults;
  std::string statistics_path;
  std::string trace_path;
  DeviceRequest devices;
  Index device_memory = 0;
  scheduler::Timeouts timeouts;
};

class ProgressLoop;
class CompiledGraph;

Counters::Kind kind_of(const codelets::Device& device);

class Context {
 public:
  /// The context that has lost ranks, and those of its ranks that go on.
  struct Succession {
    const Context* predecessor = nullptr;
    std::vector<int> survivors;
  };
  /// Collective.
  Context(std::unique_ptr<Communicator> communicator, ContextSettings settings, const Succession& succession);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] const ContextSettings& settings() const { return settings_; }
  [[nodiscard]] Communicator& communicator() const { return *communicator_; }
  [[nodiscard]] int rank() const { return communicator_->rank(); }
  [[nodiscard]] int ranks() const { return communicator_->size(); }
  [[nodiscard]] Node& node() { return *node_; }
  [[nodiscard]] const WorkerPool& workers() const { return *workers_; }
  [[nodiscard]] const scheduler::Policy& policy() const { return *policy_; }
  /// One of StarPU's own policies places the tasks.
  [[nodiscard]] bool delegates() const { return delegates_; }
  [[nodiscard]] scheduler::WorkerSet& worker_set() { return *worker_set_; }
  [[nodiscard]] bool is_retired(int worker) const;
  [[nodiscard]] const std::vector<std::shared_ptr<codelets::Device>>& devices() const { return devices_; }
  [[nodiscard]] std::vector<Counters::Kind> worker_kinds() const;
  /// The same number for the ranks of one machine.
  [[nodiscard]] const std::vector<int>& hosts() const { return hosts_; }
  [[nodiscard]] Injector& injector() { return *injector_; }
  [[nodiscard]] Trace& trace() { return *trace_; }
  [[nodiscard]] MpiTransport& transport() { return *transport_; }
  [[nodiscard]] ProgressLoop& loop() { return *loop_; }
  /// What all ranks plan for: the most workers and the smallest caches.
  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  /// Some node's cores have more workers than hardware threads.
  [[nodiscard]] bool is_crowded() const { return is_crowded_; }
  /// Whether some call may have to send array data through MPI.
  [[nodiscard]] bool may_need_messages() const;

  /// Collective operations keep one order on all ranks, so those of several threads take turns.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock_collectives();

  /// Collective. Throws the same Error on all ranks if their machines lack `bytes` for each rank.
  void check_memory(Index bytes, const std::string& purpose) const;
  /// Collective. Memory for a grid, with each worker's share near it. `fill` says that it will be used.
  std::shared_ptr<Segment> allocate_array(Index bytes, bool fill);

  /// Where there are devices, locks the memory for their copies.
  void pin(Segment& segment) const;

  [[nodiscard]] bool records_statistics() const { return !settings_.statistics_path.empty(); }
  /// Collective.
  void record(const Statistics& run) const;
  /// Collective. Where all ranks have just left the call together, one that is silent for too long is lost;
  /// the next call tells.
  void record_after_call(const CompiledGraph& compiled, bool all_are_here);

 private:
  void start_workers();
  void agree_on_hardware();
  void start_observers(const Succession& succession);
  std::unique_ptr<Communicator> communicator_;
  ContextSettings settings_;
  std::vector<int> hosts_;
  Hardware hardware_;
  bool is_crowded_ = false;
  std::unique_ptr<scheduler::Policy> policy_;
  bool delegates_ = false;
  std::vector<std::shared_ptr<codelets::Device>> devices_;
  std::optional<WorkerPool> workers_;
  std::optional<scheduler::WorkerSet> worker_set_;
  std::optional<Node> node_;
  std::shared_ptr<Trace> trace_;
  std::shared_ptr<Injector> injector_;
  std::optional<MpiTransport> transport_;
  std::optional<JsonList> statistics_file_;
  std::unique_ptr<ProgressLoop> loop_;
};

}  // namespace poolfft::runtime
