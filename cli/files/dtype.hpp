#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace poolfft::cli {

/// How a file stores one number.
struct Dtype {
  /// The values are NumPy's letters.
  enum class Kind : char {
    boolean = 'b',
    signed_integer = 'i',
    unsigned_integer = 'u',
    real = 'f',
    complex = 'c'
  };

  Kind kind = Kind::real;
  /// A complex number of 4 is two 16-bit integers, as in MRC.
  int bytes = 8;
  /// Whether its byte order is not this machine's.
  bool swapped = false;

  /// True for float16, float32 and complex64, as in NumPy 2.
  [[nodiscard]] bool gives_single_precision() const {
    return (kind == Kind::real && bytes <= 4) || (kind == Kind::complex && bytes == 8);
  }
  /// As "<f4".
  [[nodiscard]] std::string code() const;

  friend bool operator==(const Dtype&, const Dtype&) = default;
};

/// Takes NumPy's names, as "float32", and codes, as ">i2". Gives nothing for all that is not a number.
std::optional<Dtype> parse_dtype(std::string_view text);

/// All names, for a message.
std::string dtype_names();

}  // namespace poolfft::cli
