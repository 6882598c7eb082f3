// The arithmetic of the emulator's cuFFT: FFTW, with the liberties that cuFFT's manual takes.
#pragma once

#include <cstddef>
#include <vector>

namespace poolfft::emulator {

struct Transform {
  enum class Kind { forward, backward, real_to_complex, complex_to_real };
  /// Strides are in elements.
  struct Dimension {
    std::ptrdiff_t length;
    std::ptrdiff_t input_stride;
    std::ptrdiff_t output_stride;
  };

  Kind kind = Kind::forward;
  bool is_double = true;
  /// The last is the real one.
  std::vector<Dimension> dimensions;
  Dimension batch{};

  [[nodiscard]] std::size_t complex_bytes() const { return is_double ? 16 : 8; }
  /// From the first byte of an array to its last.
  [[nodiscard]] std::size_t span_bytes(bool is_input) const;
  /// Of its elements alone.
  [[nodiscard]] std::size_t data_bytes(bool is_input) const;

  /// Complex to real destroys its input, and gives NaN unless that is Hermitian.
  void run(std::byte* input, std::byte* output) const;
};

}  // namespace poolfft::emulator
