#include "runtime/memory/process_copy.hpp"

#include <sys/uio.h>

#include <cerrno>

namespace poolfft::runtime {
namespace {

/// Collects ranges of the other process, and copies them in as few calls as the kernel's limits allow.
class Batch {
 public:
  Batch(pid_t process, std::byte* here, CopyDirection direction)
      : process_(process), here_(here), direction_(direction) {}

  void add(std::byte* there, Index bytes) {
    if (bytes_ + bytes > most_bytes || count_ == ranges_.size()) flush();
    bytes_ += bytes;
    iovec* const last = count_ > 0 ? &ranges_[count_ - 1] : nullptr;
    if (last != nullptr && static_cast<std::byte*>(last->iov_base) + last->iov_len == there) {
      last->iov_len += bytes;
    } else {
      ranges_[count_++] = {there, static_cast<std::size_t>(bytes)};
    }
  }

  int flush() {
    if (count_ > 0 && error_ == 0) {
      const iovec local{here_, static_cast<std::size_t>(bytes_)};
      const auto copy = direction_ == CopyDirection::from_there ? process_vm_readv : process_vm_writev;
      const ssize_t copied = copy(process_, &local, 1, ranges_.data(), count_, 0);
      if (copied != bytes_) error_ = copied < 0 ? errno : EFAULT;
    }
    here_ += bytes_;
    bytes_ = 0;
    count_ = 0;
    return error_;
  }

 private:
  // One call moves less than 2 GiB. A row has at most 256 MiB.
  static constexpr Index most_bytes = Index{1} << 30;

  pid_t process_;
  std::byte* here_;
  CopyDirection direction_;
  std::array<iovec, 512> ranges_;
  std::size_t count_ = 0;
  Index bytes_ = 0;
  int error_ = 0;
};

}  // namespace

int copy_between_processes(pid_t process, const Payload& there, std::byte* here, CopyDirection direction) {
  const auto [slow, middle, fast] = there.order;
  const Index3& shape = there.block.box.shape;
  const Index3& strides = there.block.strides;
  const Index run = strides[fast] == there.element_bytes ? shape[fast] : 1;
  Batch batch{process, here, direction};
  for (Index i = 0; i < shape[slow]; ++i) {
    for (Index j = 0; j < shape[middle]; ++j) {
      std::byte* const row = there.block.data + i * strides[slow] + j * strides[middle];
      for (Index k = 0; k < shape[fast]; k += run)
        batch.add(row + k * strides[fast], run * there.element_bytes);
    }
  }
  return batch.flush();
}

}  // namespace poolfft::runtime
