// The codelets of a plan's stages, and the memory that running them takes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codelets/cpu/codelet.hpp"
#include "codelets/device/device.hpp"
#include "runtime/platform/topology.hpp"
#include "tasks/graph.hpp"

namespace poolfft::runtime {

struct Hardware {
  int workers = 1;
  Caches caches;
};

/// What a core needs for a stage. Those that move rows or only call a function have no codelet.
struct StageCodelets {
  const codelets::CpuCodelet* first = nullptr;
  /// For the middle of a round trip, which goes through a task in parts whose fields stay in the cache.
  const codelets::CpuCodelet* back = nullptr;
  Index3 part;
  Index3 thin_part;  ///< As many lines, but only one along the contiguous axis.
  Index field_bytes = 0;
};

/// Where a middle keeps a field of a part.
tasks::Block middle_block(const tasks::Operation& operation, const Box& part, std::byte* scratch);

/// Null where the device has no form of a stage. Only the middle of a convolution has the second.
struct DeviceStageCodelets {
  codelets::DeviceCodelet* first = nullptr;
  codelets::DeviceCodelet* back = nullptr;
};
using DeviceCodelets = std::vector<DeviceStageCodelets>;

/// Stages that do the same share one codelet.
class CodeletSet {
 public:
  CodeletSet(const Hardware& hardware, bool fftw_only, std::string simd_target)
      : hardware_(hardware), fftw_only_(fftw_only), simd_target_(std::move(simd_target)) {}

  /// One for each stage. They live as long as the set.
  std::vector<StageCodelets> plan(const tasks::Graph& graph);
  DeviceCodelets plan(const tasks::Graph& graph, codelets::Device& device, Index memory_limit);

 private:
  struct Key {
    tasks::Operation operation;
    Index3 tile;
    tasks::AxisOrder memory_order;
    bool disposable_source = false;
    const codelets::Device* device = nullptr;
    codelets::MiddleHalf middle = codelets::MiddleHalf::none;
    bool operator==(const Key&) const = default;
  };

  const codelets::CpuCodelet* cpu_codelet(const Key& key, Index array_bytes);
  StageCodelets plan_middle(const tasks::Stage& stage, Index array_bytes);

  Hardware hardware_;
  bool fftw_only_;
  std::string simd_target_;
  std::vector<std::pair<Key, std::unique_ptr<codelets::CpuCodelet>>> for_cores_;
  std::vector<std::pair<Key, std::unique_ptr<codelets::DeviceCodelet>>> for_devices_;
};

/// The memory that a rank needs beside the caller's arrays, in bytes.
struct Workspace {
  std::vector<Index> arrays;  ///< For each storage of the graph; 0 for the caller's.
  Index pool = 0;
  Index scratch = 0;   ///< For each worker.
  Index staging = 0;   ///< For each worker: a task's pieces of arrays that it cannot touch.
  Index exchange = 0;  ///< For messages between nodes.
  Index spectrum = 0;  ///< Of a task in the middle of a convolution. Only a device holds that.

  static Workspace of(const tasks::Graph& graph, const std::vector<StageCodelets>& codelets, int rank,
                      bool needs_staging, int wave_buffers);
  /// Grows to serve `other` as well.
  void cover(const Workspace& other);
  /// How many tasks a device's staging holds.
  [[nodiscard]] Index staged_tasks() const;
  [[nodiscard]] Index for_workers(int cores, int devices) const;
  [[nodiscard]] Index total(int cores, int devices = 0) const;
};

}  // namespace poolfft::runtime
