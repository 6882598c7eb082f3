#pragma once

#include <mpi.h>

#include <climits>

#include "runtime/memory/payload.hpp"

namespace poolfft::runtime {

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

}  // namespace poolfft::runtime
