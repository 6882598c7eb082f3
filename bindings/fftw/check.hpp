// Comparing a call of poolfft's with FFTW's.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "fftw/transform.hpp"

namespace poolfft::fftw {

/// FFTW's result for a call that is about to be made, computed on copies of its arrays.
class Reference {
 public:
  Reference(const Transform& transform, Precision precision, const void* input, const void* output,
            const std::function<void(void*, void*)>& run_fftw);

  /// The relative L2 difference over all ranks, or 0 where FFTW's own result is not finite.
  [[nodiscard]] double difference_of(const void* output) const;

 private:
  const Transform& transform_;
  Precision precision_;
  std::vector<std::byte> storage_;
  std::byte* result_ = nullptr;
};

}  // namespace poolfft::fftw
