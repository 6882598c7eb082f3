// A machine as a TOML file describes it, for the models and the simulator.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace poolfft::model {

enum class Network {
  torus,     ///< In three dimensions.
  fat_tree,  ///< With full bisection bandwidth.
};

/// All CPUs of a node together, or one GPU.
struct Processor {
  double peak = 0;         ///< Flops a second in double precision.
  double memory_rate = 0;  ///< Bytes a second, read and written together.
  double cache_bytes = 0;
  double memory_bytes = 0;  ///< 0 where it is not known.
  /// The share of the peak that poolfft's codelets reach on data in the cache, at 5 n log2 n flops a line.
  double efficiency = 0.25;
  // For these, 0 stands for not known.
  double strided_rate = 0;  ///< The memory rate for lines that cross whole planes.
  double cache_rate = 0;
  double core_cache_bytes = 0;  ///< What each core has to itself.
};

struct Machine {
  std::string name;
  double year = 0;  ///< 0 where it is not known.
  std::int64_t nodes = 1;

  int cores = 0;  ///< Of a node. 0 where only its GPUs are described.
  Processor cpu;
  double task_seconds = 2e-6;  ///< What scheduling one task costs a core.

  int gpus = 0;  ///< Of a node.
  Processor gpu;
  double bus_rate = 0;   ///< Bytes a second between the host and one GPU, each way. 0 where there is no bus.
  double peer_rate = 0;  ///< The same between one GPU and the others of its node. 0 where they use the bus.

  Network network = Network::fat_tree;
  double link_rate = 0;        ///< Bytes a second, each way. 0 only for a single node.
  double link_latency = 1e-6;  ///< Seconds.

  /// Flops a second that one core, or one GPU, reaches on lines in its cache.
  [[nodiscard]] double core_rate() const { return cpu.peak * cpu.efficiency / cores; }
  [[nodiscard]] double gpu_rate() const { return gpu.peak * gpu.efficiency; }
  /// GPUs without a bus share the host's memory.
  [[nodiscard]] double rate_between_gpus() const {
    return peer_rate > 0 ? peer_rate : bus_rate > 0 ? bus_rate : gpu.memory_rate / 2;
  }
};

/// Throws an Error of kind `argument`, in one line that starts with `origin`.
Machine parse_machine(std::string_view text, const std::string& origin);

/// A shipped machine by its name, or else a file. Throws as above.
Machine read_machine(const std::string& name_or_path);

/// As "cpu-2020, gpu-2020".
std::string shipped_machine_names();

/// What `parse_machine` reads.
std::string to_toml(const Machine& machine);

std::string name_of(Network network);

}  // namespace poolfft::model
