// The calls of ducc. They are compiled for the machine of the build, so they keep clear of poolfft's inline
// code.
#pragma once

#include <cstddef>

namespace poolfft::bench {

struct DuccTransform {
  enum class Kind { complex, real, cosine, sine };
  static constexpr int most_dimensions = 4;

  Kind kind = Kind::complex;
  int type = 0;  ///< Of a cosine or sine transform.
  bool is_single = false;
  int threads = 1;
  /// The transformed dimensions come last.
  int dimensions = 0;
  int transformed = 0;
  std::size_t lengths[most_dimensions]{};
  std::ptrdiff_t input_strides[most_dimensions]{};
  std::ptrdiff_t output_strides[most_dimensions]{};
  void* input = nullptr;
  void* output = nullptr;
};

void run_ducc(const DuccTransform& transform);

}  // namespace poolfft::bench
