// Graphs among the host's own StarPU tasks. Optional: the host finds and links the StarPU that poolfft uses.
#pragma once

#include <starpu.h>

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include <poolfft/error.hpp>
#include <poolfft/graph.hpp>

namespace poolfft::starpu {

/// One of a graph's arrays, as StarPU knows it. It must be registered with its address in main memory.
struct Access {
  starpu_data_handle_t handle;
  starpu_data_access_mode mode;  ///< STARPU_R, STARPU_W or STARPU_RW.
};

namespace detail {

/// Holds handles from the end of the tasks before a graph to the end of the graph.
class HeldData {
 public:
  explicit HeldData(const std::vector<Access>& accesses) {
    for (const Access& access : accesses) {
      if (access.handle == nullptr || access.mode == 0 || (access.mode & ~STARPU_RW) != 0)
        throw Error(ErrorKind::argument,
                    "a graph's StarPU data needs a handle, and STARPU_R, STARPU_W or STARPU_RW");
      // A handle that is acquired twice would wait for itself.
      modes_[access.handle] |= access.mode;
    }
    missing_ = modes_.size() + 1;
  }

  static void acquire(const std::shared_ptr<HeldData>& data) {
    using Reference = std::shared_ptr<HeldData>;
    const auto on_acquired = [](void* held) {
      (*std::unique_ptr<Reference>{static_cast<Reference*>(held)})->arrive();
    };
    for (const auto& [handle, mode] : data->modes_)
      starpu_data_acquire_cb(handle, static_cast<starpu_data_access_mode>(mode), on_acquired,
                             new Reference{data});
  }
  [[nodiscard]] bool is_acquired() const { return missing_ == 1; }
  /// For each handle, and for the end of the graph, which comes first where it fails.
  void arrive() {
    if (--missing_ > 0) return;
    for (const auto& [handle, mode] : modes_) starpu_data_release(handle);
  }

 private:
  std::map<starpu_data_handle_t, int> modes_;
  std::atomic<std::size_t> missing_{0};
};

}  // namespace detail

/// As `Runtime::submit`, but the graph takes its place in the order of StarPU's tasks: it waits for the
/// earlier ones that use these handles, and later ones wait for it. It needs no `wait` to get there, except
/// on ranks below MPI_THREAD_MULTIPLE. Only the future tells of its failure. It blocks until an earlier run
/// of the same graph has ended.
[[nodiscard]] inline Future submit(const Runtime& runtime, Graph& graph,
                                   const std::vector<Access>& accesses) {
  const auto data = std::make_shared<detail::HeldData>(accesses);
  Future future = poolfft::detail::submit_when(
      runtime, graph, [data] { return data->is_acquired(); }, [data] { data->arrive(); });
  detail::HeldData::acquire(data);
  return future;
}

}  // namespace poolfft::starpu
