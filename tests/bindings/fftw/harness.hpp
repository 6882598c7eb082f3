// Calling this layer and the real FFTW by name, and comparing what they leave in memory.
#pragma once

#include <dlfcn.h>
#include <fftw3.h>

#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::fftw {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int between(int lowest, int highest) {
    return lowest + static_cast<int>(engine_() % (highest - lowest + 1));
  }
  bool one_in(int count) { return between(1, count) == 1; }
  template <class T>
  T among(std::initializer_list<T> values) {
    return values.begin()[between(0, static_cast<int>(values.size()) - 1)];
  }

 private:
  std::mt19937 engine_;
};

enum Family { dft, dft_r2c, dft_c2r, r2r };
inline const std::string family_names[] = {"dft", "dft_r2c", "dft_c2r", "r2r"};

inline fftw_r2r_kind random_kind(Dice& dice) {
  return static_cast<fftw_r2r_kind>(dice.between(dice.one_in(12) ? FFTW_R2HC : FFTW_REDFT00, FFTW_RODFT11));
}

/// Functions of one precision, with the types of the arguments that they are given.
struct Library {
  bool is_single;
  /// Only its advanced and guru planners are sure not to call the layer.
  bool is_real_fftw;

  template <class Result = void*, class... Arguments>
  Result call(const std::string& name, Arguments... arguments) const {
    const std::string file = std::string{is_single ? "libfftw3f" : "libfftw3"} +
                             (name.starts_with("mpi_") ? "_mpi" : "") + ".so.3";
    return find<Result, Arguments...>(is_real_fftw ? dlopen(file.c_str(), RTLD_LAZY) : RTLD_DEFAULT,
                                      (is_single ? "fftwf_" : "fftw_") + name)(arguments...);
  }

  template <class... Arguments>
  void call_fortran(const std::string& name, Arguments*... arguments) const {
    find<void, Arguments*...>(RTLD_DEFAULT, (is_single ? "sfftw_" : "dfftw_") + name)(arguments...);
  }

 private:
  template <class Result, class... Arguments>
  static auto find(void* library, const std::string& name) {
    void* const function = dlsym(library, name.c_str());
    if (function == nullptr) throw std::runtime_error{"there is no " + name};
    return reinterpret_cast<Result (*)(Arguments...)>(function);
  }
};

/// Random reals of either precision, with a margin on both sides.
class Reals {
 public:
  static constexpr Index margin = 16;

  /// Value 0 lies `shift` reals after an aligned address.
  Reals(bool is_single, Index count, Index shift, unsigned seed)
      : width_(is_single ? 4 : 8),
        count_(count),
        shift_(shift),
        blocks_((count + shift + 2 * margin) * width_ / 64 + 1) {
    std::minstd_rand engine{seed + 1};
    for (Index index = -margin; index < count + margin; ++index) {
      const double value = static_cast<double>(engine() % 2001) / 1000 - 1;
      if (is_single) {
        *static_cast<float*>(at(index)) = static_cast<float>(value);
      } else {
        *static_cast<double*>(at(index)) = value;
      }
    }
  }

  [[nodiscard]] Index size() const { return count_; }
  [[nodiscard]] void* at(Index index) const {
    return const_cast<char*>(blocks_.front().bytes) + (margin + shift_ + index) * width_;
  }
  double operator[](Index index) const {
    return width_ == 4 ? *static_cast<float*>(at(index)) : *static_cast<double*>(at(index));
  }

  /// The first index, margins included, that differs from `before` and is not among `allowed`.
  [[nodiscard]] std::string change_since(const Reals& before, const std::vector<Index>& allowed) const {
    Reals restored = *this;
    for (const Index index : allowed) std::memcpy(restored.at(index), before.at(index), width_);
    for (Index index = -margin; index < count_ + margin; ++index) {
      if (restored[index] != before[index]) return "real " + std::to_string(index);
    }
    return "";
  }

 private:
  struct alignas(64) Block {
    char bytes[64];
  };
  Index width_;
  Index count_;
  Index shift_;
  std::vector<Block> blocks_;
};

/// Squared norms.
struct Difference {
  Difference(const Reals& found, const Reals& expected, const std::vector<Index>& indices) {
    for (const Index index : indices) {
      error += std::pow(found[index] - expected[index], 2);
      norm += std::pow(expected[index], 2);
    }
  }
  /// poolfft's bound for 2^16 points, and as much again for FFTW. NaN fails.
  [[nodiscard]] bool is_rounding(bool is_single) const {
    return std::sqrt(error) <= 16 * (is_single ? 0x1p-23 : 0x1p-52) * std::sqrt(std::max(norm, 1.0));
  }

  double error = 0;
  double norm = 0;
};

}  // namespace poolfft::fftw
