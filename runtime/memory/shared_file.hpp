// Memory that other processes of the node can map. It has no name, so that nothing outlives the job.
#pragma once

#include <sys/types.h>

#include "runtime/memory/mapping.hpp"
#include "runtime/platform/process.hpp"

namespace poolfft::runtime {

class SharedFile {
 public:
  /// How a process finds the file while it is open: through its owner's descriptor.
  struct Offer {
    pid_t process = 0;
    int descriptor = -1;
    Index bytes = 0;
    dev_t device = 0;
    ino_t inode = 0;

    /// Empty where that fails.
    [[nodiscard]] Mapping map() const;
  };

  SharedFile() = default;
  /// Where the system refuses, its offer maps nothing.
  explicit SharedFile(Index bytes);
  [[nodiscard]] const Offer& offer() const { return offer_; }

 private:
  Descriptor file_;
  Offer offer_;
};

}  // namespace poolfft::runtime
