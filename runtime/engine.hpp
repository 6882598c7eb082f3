// What the plans of one runtime share.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <poolfft/statistics.hpp>

#include "runtime/codelet_set.hpp"
#include "runtime/communicator.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/injector.hpp"
#include "runtime/json_list.hpp"
#include "runtime/mailbox.hpp"
#include "runtime/node.hpp"
#include "runtime/tally.hpp"
#include "runtime/workers.hpp"
#include "scheduler/policy.hpp"
#include "scheduler/watch.hpp"

namespace poolfft::runtime {

enum class Transport {
  automatic,
  shared,    ///< Never copies from or to another process's private memory.
  messages,  ///< Each rank is a node.
};

/// Checked, and the same on all ranks but for workers, devices, `simd_target` and `faults`.
struct EngineSettings {
  int workers = 0;
  std::string policy;
  Transport transport = Transport::automatic;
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
  scheduler::Patience patience;
};

class Driver;
class Program;

Tally::Kind kind_of(const codelets::Device& device);

class Engine {
 public:
  /// The engine that has lost ranks, and those of its ranks that go on.
  struct Succession {
    const Engine* predecessor = nullptr;
    std::vector<int> survivors;
  };
  /// Collective.
  Engine(std::unique_ptr<Communicator> communicator, EngineSettings settings, const Succession& succession);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  [[nodiscard]] const EngineSettings& settings() const { return settings_; }
  [[nodiscard]] Communicator& communicator() const { return *communicator_; }
  [[nodiscard]] int rank() const { return communicator_->rank(); }
  [[nodiscard]] int ranks() const { return communicator_->size(); }
  [[nodiscard]] Node& node() { return *node_; }
  [[nodiscard]] const Workers& workers() const { return *workers_; }
  [[nodiscard]] const scheduler::Policy& policy() const { return *policy_; }
  /// One of StarPU's own policies places the tasks.
  [[nodiscard]] bool delegates() const { return delegates_; }
  [[nodiscard]] scheduler::Roster& roster() { return *roster_; }
  [[nodiscard]] bool is_retired(int worker) const;
  [[nodiscard]] const std::vector<std::shared_ptr<codelets::Device>>& devices() const { return devices_; }
  [[nodiscard]] std::vector<Tally::Kind> worker_kinds() const;
  /// The same number for the ranks of one machine.
  [[nodiscard]] const std::vector<int>& hosts() const { return hosts_; }
  [[nodiscard]] Injector& injector() { return *injector_; }
  [[nodiscard]] Trace& trace() { return *trace_; }
  [[nodiscard]] Mailbox& mailbox() { return *mailbox_; }
  [[nodiscard]] Driver& driver() { return *driver_; }
  /// What all ranks plan for: the most workers and the smallest caches.
  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  /// Some node's cores have more workers than hardware threads.
  [[nodiscard]] bool is_crowded() const { return is_crowded_; }
  /// Whether some call may have to send array data through MPI.
  [[nodiscard]] bool may_need_messages() const;

  /// Collective operations keep one order on all ranks, so those of several threads take turns.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn();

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
  void record_after_call(const Program& program, bool all_are_here);

 private:
  void start_workers();
  void agree_on_hardware();
  void start_observers(const Succession& succession);
  std::unique_ptr<Communicator> communicator_;
  EngineSettings settings_;
  std::vector<int> hosts_;
  Hardware hardware_;
  bool is_crowded_ = false;
  std::unique_ptr<scheduler::Policy> policy_;
  bool delegates_ = false;
  std::vector<std::shared_ptr<codelets::Device>> devices_;
  std::optional<Workers> workers_;
  std::optional<scheduler::Roster> roster_;
  std::optional<Node> node_;
  std::shared_ptr<Trace> trace_;
  std::shared_ptr<Injector> injector_;
  std::optional<Mailbox> mailbox_;
  std::optional<JsonList> statistics_file_;
  std::unique_ptr<Driver> driver_;
};

}  // namespace poolfft::runtime
