#pragma once

#include <memory>

#include "bench/harness/settings.hpp"

namespace poolfft::bench {

/// A contender's input and output on the GPU, with twins on the host for the checker to fill and check.
class DeviceArrays {
 public:
  /// In place, the two share storage of the larger size. Throws where there is no GPU.
  DeviceArrays(const Problem& problem, Index input_bytes, Index output_bytes, int rank_in_node = 0);

  struct Array {
    std::shared_ptr<void> on_host;
    std::shared_ptr<void> on_device;
    Index bytes = 0;
  };
  [[nodiscard]] const Array& input() const { return input_; }
  [[nodiscard]] const Array& output() const { return output_; }

  /// These two only queue the copy.
  void upload() const;
  void download() const;
  static void wait();

 private:
  Array input_;
  Array output_;
};

}  // namespace poolfft::bench
