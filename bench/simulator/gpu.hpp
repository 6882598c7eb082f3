// A GPU that holds its rank's arrays, and what the kernels that the runtime would queue on it cost.
#pragma once

#include <vector>

#include "bench/simulator/cluster.hpp"

namespace poolfft::simulator {

/// Its memory, its link to its neighbours and each direction of its bus serve one kernel or copy at a time.
class Gpu {
 public:
  /// Some of what a task or a copy reads or writes.
  struct Part {
    enum class Place { own, neighbour, message };
    Place place = Place::own;
    Index bytes = 0;
    /// cuFFT can use it where it lies.
    bool is_dense = false;
  };
  struct Times {
    /// When the calling thread is free again.
    double queued = 0;
    double start = 0;
    double end = 0;
  };

  explicit Gpu(const Cluster& cluster) : cluster_(cluster) {}

  /// Gathers the source, transforms it and scatters the result.
  Times run_task(const tasks::Stage& stage, const Box& region, const std::vector<Part>& source,
                 const std::vector<Part>& destination, double slowdown, double time);
  /// Between an array and a message.
  Times run_copy(const Part& in_array, bool packs, double time);

 private:
  struct Work {
    int launches = 0;
    /// Of its kernels one after the other, and the parts of that which keep the memory and the link busy.
    double kernel_seconds = 0;
    double memory_seconds = 0;
    double link_seconds = 0;
    /// Its gather and scatter have queues of their own.
    bool overlaps = false;
    Index uploaded = 0;
    Index downloaded = 0;
  };

  void add_move(const Part& part, Work& work) const;
  /// False where cuFFT uses it as it lies.
  bool add_side(const std::vector<Part>& parts, Index Work::*over_bus, Work& work) const;
  Times queue(const Work& work, double time);

  const Cluster& cluster_;
  double uploads_until_ = 0;
  double computes_until_ = 0;
  double downloads_until_ = 0;
  double link_until_ = 0;
  double tasks_until_ = 0;
};

}  // namespace poolfft::simulator
