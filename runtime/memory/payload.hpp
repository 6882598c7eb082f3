// Array data on its way through MPI.
#pragma once

#include <mpi.h>

#include <climits>
#include <memory>
#include <vector>

#include "codelets/device/device.hpp"
#include "runtime/memory/mapping.hpp"

namespace poolfft::runtime {

/// Memory to send or receive, in the order of the stage's axes.
struct Payload {
  tasks::Block block;
  Index element_bytes = 1;
  tasks::AxisOrder order = tasks::row_major;
  codelets::Device* device = nullptr;  ///< Where it lies, if not on the host.

  [[nodiscard]] Index bytes() const { return block.box.size() * element_bytes; }
  /// The same points, side by side from `memory` on.
  [[nodiscard]] Payload packed_at(std::byte* memory) const;
  [[nodiscard]] bool is_packed() const;
  static Payload of_bytes(void* memory, Index bytes) {
    return {{{{}, {1, 1, bytes}}, static_cast<std::byte*>(memory), {bytes, bytes, 1}}};
  }
};

/// Between payloads of one box. Returns 0 or an errno.
int copy(const Payload& from, const Payload& to);

/// Whether this MPI takes CUDA pointers.
bool mpi_is_cuda_aware();

/// A payload as MPI describes it. No count exceeds the length of an axis, so that any size fits.
class Datatype {
 public:
  explicit Datatype(const Payload& payload) : count_(static_cast<int>(payload.element_bytes)) {
    for (int place = 2; place >= 0; --place) {
      const Index length = payload.block.box.shape[payload.order[place]];
      const Index stride = payload.block.strides[payload.order[place]];
      if (length == 1) continue;
      if (type_ == MPI_BYTE && stride == count_ && length * count_ <= INT_MAX) {
        count_ *= static_cast<int>(length);
        continue;
      }
      MPI_Datatype rows = MPI_DATATYPE_NULL;
      MPI_Type_create_hvector(static_cast<int>(length), count_, stride, type_, &rows);
      release();
      type_ = rows;
      count_ = 1;
    }
    if (type_ != MPI_BYTE) MPI_Type_commit(&type_);
  }
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  /// MPI keeps it for as long as a request uses it.
  ~Datatype() { release(); }

  [[nodiscard]] MPI_Datatype type() const { return type_; }
  [[nodiscard]] int count() const { return count_; }

 private:
  void release() {
    if (type_ != MPI_BYTE) MPI_Type_free(&type_);
  }

  MPI_Datatype type_ = MPI_BYTE;
  int count_;
};

/// Buffers that stand between MPI and the caller's arrays.
class StagingBuffers {
 public:
  struct Buffer {
    Mapping memory;
    std::shared_ptr<void> pin;
    bool is_used = false;
  };

  /// Null where that would take the buffers in all beyond `limit` bytes. They are pinned for `device`, if
  /// there is one.
  Buffer* take(Index bytes, Index limit, codelets::Device* device);

 private:
  std::vector<std::unique_ptr<Buffer>> buffers_;
  Index bytes_ = 0;
};

}  // namespace poolfft::runtime
