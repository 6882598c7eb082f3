// A plan's graphs with all that running them takes. It is made once, and a call allocates nothing large.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/execution/executor.hpp"
#include "runtime/execution/resources.hpp"
#include "runtime/memory/device_storage.hpp"
#include "runtime/memory/peer_mappings.hpp"
#include "runtime/observation/counters.hpp"
#include "scheduler/protocol/exchange.hpp"

namespace poolfft::runtime {

class CompiledGraph {
 public:
  struct Options {
    /// The first this many graphs are those of plain calls, whose working arrays are filled at once.
    std::size_t likely_graphs = 1;
    /// Some rank's arrays lie on a device.
    bool on_device = false;
    /// No other rank, and no MPI request, ever touches the caller's arrays.
    bool is_resilient = false;
    /// Leaves the SIMD kernels out, even where the runtime does not.
    bool fftw_only = false;
    /// With `on_device`: `device_of` this rank's arrays, in every call.
    std::shared_ptr<codelets::Device> device{};
  };
  /// Collective. All graphs have the same storages.
  CompiledGraph(Resources& resources, std::vector<tasks::Graph> graphs, const Options& options);

  [[nodiscard]] Index workspace_bytes() const {
    return needs_.total(resources_.worker_set().cores(), static_cast<int>(resources_.devices().size()));
  }
  [[nodiscard]] const Options& options() const { return options_; }
  /// Collective: of the last call.
  [[nodiscard]] Statistics statistics() const;
  /// Seconds for a unit of work on this rank; 0 before it has run a task.
  [[nodiscard]] double pace() const { return speeds_.rank_pace(); }
  [[nodiscard]] const tasks::Graph& graph(std::size_t number) const { return variants_[number].graph; }

  /// Runs a transform between host arrays here and now, on the calling thread and with no pool. It does
  /// nothing, and gives false, unless the grid is small and nothing observes or disturbs the calls.
  [[nodiscard]] bool run_directly(std::size_t graph, std::byte* from, std::byte* to, double scale) const;
  /// The same with statistics, in which all tasks are the first worker's. It also leaves the call to the pool
  /// where the user has chosen a policy.
  [[nodiscard]] bool run_and_count(std::size_t graph, std::byte* from, std::byte* to, double scale);

 private:
  friend class Execution;

  /// A graph under one grouping of ranks into nodes.
  struct Schedule {
    Schedule(CompiledGraph& compiled, const tasks::Graph& graph, const tasks::NodeMap& nodes,
             std::span<std::byte* const> parts, std::optional<scheduler::ShortCallPlan> plan);
    scheduler::Pool pool;
    scheduler::Dispatcher dispatcher;
    scheduler::Exchange exchange;
  };
  struct Variant {
    tasks::Graph graph;
    Columns columns;
    std::vector<StageKind*> kinds;      // For each stage.
    std::vector<int> working_storages;  // Those that it uses on this rank.
    std::vector<StageCodelets> on_core;
    std::map<const codelets::Device*, DeviceCodelets> on_device;
    /// For each stage, the longest that a task has taken on the first worker.
    std::vector<double> longest_seconds;
    /// Each stage is one task, which no other worker need wake for.
    bool is_tiny = false;
    /// The tasks of each stage, if one core is done with all before the pool would have paid. Else empty.
    std::vector<Index> direct_tasks;
    /// By the last verdict on it, its next call begins with data.
    bool opens = false;
    std::optional<Schedule> together;
    /// For calls in which neighbours cannot or must not reach each other's arrays.
    std::optional<Schedule> apart;
  };

  void add_variant(tasks::Graph graph);
  [[nodiscard]] bool may_run_directly(const Variant& variant) const;
  void run_whole_stage(const Variant& variant, std::size_t index, std::byte* from, std::byte* to,
                       double scale) const;
  void allocate(const Workspace& likely_needs);
  void make_schedules(Variant& variant);
  [[nodiscard]] Tools tools_for(Variant& variant, codelets::Device* device);

  /// Collective. Whether on every node the ranks' devices can map each other's memory.
  [[nodiscard]] bool try_to_share_devices() const;
  void provide_on_device(const Variant& variant);
  /// Null unless MPI can take messages from the device. The host's memory is pinned then.
  [[nodiscard]] std::byte* provide_exchange_for_device();
  [[nodiscard]] std::byte* find_on_device(int part) const {
    return device_storage_ ? device_storage_->find(part) : nullptr;
  }

  /// Each rank writes the address of each storage at the start of its part of the pool's memory before it
  /// joins a call.
  [[nodiscard]] Index header_bytes() const;
  [[nodiscard]] std::span<Address> addresses_in(std::size_t part) const;
  /// These follow, where devices are shared.
  [[nodiscard]] std::span<codelets::SharedAllocation> allocations_in(std::size_t part) const;

  Resources& resources_;
  Options options_;
  CodeletSet codelets_;
  std::deque<Variant> variants_;
  StageKind& copy_kind_;
  Workspace needs_;

  std::shared_ptr<Segment> pool_memory_;
  std::vector<std::shared_ptr<Segment>> working_arrays_;  // For each storage.
  std::shared_ptr<Segment> exchange_memory_;
  std::optional<Executor> executor_;
  bool shares_devices_ = false;
  std::shared_ptr<DeviceStorage> device_storage_;
  std::shared_ptr<PeerMappings> peer_mappings_;

  scheduler::Speeds speeds_;
  std::vector<std::vector<Base>> bases_;
  std::vector<Tools> tools_;  // For each worker, in the current call.
  std::vector<Lease::Worker> leased_workers_;
  Counters counters_;
};

}  // namespace poolfft::runtime
