// Where the pieces of a task lie, and copies of those that its worker cannot touch.
#pragma once

#include <sys/types.h>

#include <vector>

#include "runtime/execution/codelet_set.hpp"
#include "runtime/execution/request.hpp"
#include "runtime/execution/staging_queue.hpp"
#include "runtime/memory/payload.hpp"
#include "scheduler/pool/dispatcher.hpp"

namespace poolfft::runtime {

/// One storage of one rank, as this process reaches it.
struct Base {
  std::byte* data = nullptr;
  /// Where not 0, `data` is an address in that process.
  pid_t process = 0;
  codelets::Device* device = nullptr;
};

/// A graph as one call runs it.
struct BoundGraph {
  scheduler::Dispatcher* dispatcher = nullptr;
  const Request* request = nullptr;
  /// For each rank and storage. Only those of this node are set.
  const std::vector<std::vector<Base>>* bases = nullptr;
  std::byte* exchange_memory = nullptr;
  /// Where that lies, if not on the host.
  codelets::Device* exchange_device = nullptr;
  /// On the device that holds the arrays: room for the spectrum of a task in the middle of a convolution.
  std::byte* spectrum = nullptr;
  /// All its tasks go on the caller's stream, which keeps them in order.
  bool is_queued = false;
  /// For devices that work on the host's data.
  StagingQueue* staging = nullptr;

  [[nodiscard]] const scheduler::Pool& pool() const { return dispatcher->pool(); }
  [[nodiscard]] const tasks::Graph& graph() const { return pool().graph(); }
  [[nodiscard]] const Base& base(int rank, tasks::Storage storage) const {
    return (*bases)[rank][static_cast<std::size_t>(storage)];
  }
  /// Some of a portion, in its message and in the array of this node that it belongs to.
  [[nodiscard]] Payload in_message(const tasks::WaveSide& side, const tasks::Portion& portion,
                                   const Box& region) const;
  [[nodiscard]] Payload in_array(const tasks::WaveSide& side, const tasks::Portion& portion,
                                 const Box& region) const;
  /// Returns 0 or an errno.
  [[nodiscard]] int run(const scheduler::Copy& copy) const;
};

/// One worker's, for one task at a time.
class Operands {
 public:
  explicit Operands(std::byte* staging) : staging_(staging) {}

  /// For a worker that can touch the host's memory, and that of `device` if there is one.
  void locate(const BoundGraph& call, const scheduler::Claim& claim, const codelets::Device* device);

  [[nodiscard]] const Box& region() const { return region_; }
  [[nodiscard]] tasks::View source() const { return source_.blocks; }
  [[nodiscard]] tasks::View destination() const { return destination_.blocks; }

  [[nodiscard]] bool has_copies() const { return !source_.staged.empty() || !destination_.staged.empty(); }
  /// Fill the copies of the source, and store those of the destination. Both return 0 or an errno.
  [[nodiscard]] int fetch();
  [[nodiscard]] int commit();
  [[nodiscard]] Index bytes_copied() const { return bytes_copied_; }

 private:
  struct Staged {
    pid_t process = 0;
    Payload there;
    Payload here;
    bool is_applied = false;
  };
  struct Operand {
    std::vector<tasks::Block> blocks;
    std::vector<Staged> staged;
  };

  void add(const BoundGraph& call, const scheduler::TaskRun& run, std::size_t place,
           const codelets::Device* device, Operand& operand);
  void add_buffered(const BoundGraph& call, const tasks::WaveSide& side,
                    std::span<const tasks::Portion> portions, const codelets::Device* device);
  [[nodiscard]] Payload copy_for(const Payload& there, const tasks::Stage& stage, bool is_source,
                                 bool is_applied);
  int transfer(const Operand& operand);

  std::byte* staging_;
  Index staging_used_ = 0;
  Index bytes_copied_ = 0;
  Box region_;
  Operand source_;
  Operand destination_;
};

}  // namespace poolfft::runtime
