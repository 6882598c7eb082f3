#include "cli/files/hdf5/types.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <optional>

namespace poolfft::cli::hdf5 {
namespace {

using Names = std::array<std::string, 2>;

Handle copy_of(const std::string& native) {
  return Handle{POOLFFT_H5(H5Tcopy)(constant(("H5T_NATIVE_" + native + "_g").c_str()))};
}

Handle real_type(int bytes) { return copy_of(bytes == 4 ? "FLOAT" : "DOUBLE"); }

Handle complex_type(int part_bytes, const Names& names) {
  Handle type{POOLFFT_H5(H5Tcreate)(H5T_COMPOUND, 2 * part_bytes)};
  for (int part = 0; part < 2; ++part)
    POOLFFT_H5(H5Tinsert)(type, names[part].c_str(), part * part_bytes, real_type(part_bytes));
  return type;
}

/// The library converts halves and long doubles to the precision in which they are transformed.
int real_bytes_for(hid_t stored) { return POOLFFT_H5(H5Tget_size)(stored) <= 4 ? 4 : 8; }

MemoryType integer_for(hid_t stored) {
  const auto bytes =
      static_cast<int>(std::min<std::size_t>(8, std::bit_ceil(POOLFFT_H5(H5Tget_size)(stored))));
  const bool is_signed = POOLFFT_H5(H5Tget_sign)(stored) != H5T_SGN_NONE;
  return {{is_signed ? Dtype::Kind::signed_integer : Dtype::Kind::unsigned_integer, bytes},
          copy_of((is_signed ? "INT" : "UINT") + std::to_string(8 * bytes))};
}

std::string member_name(hid_t compound, unsigned member) {
  char* const text = POOLFFT_H5(H5Tget_member_name)(compound, member);
  std::string name = text != nullptr ? text : "";
  POOLFFT_H5(H5free_memory)(text);
  return name;
}

std::optional<MemoryType> complex_for(hid_t stored) {
  if (POOLFFT_H5(H5Tget_nmembers)(stored) != 2) return std::nullopt;
  // h5py's names, and those of MATLAB and many C programs.
  const std::array<Names, 3> spellings{{{"r", "i"}, {"re", "im"}, {"real", "imag"}}};
  Names names;
  int bytes = 0;
  for (unsigned member = 0; member < 2; ++member) {
    const Handle type{POOLFFT_H5(H5Tget_member_type)(stored, member)};
    const H5T_class_t kind = POOLFFT_H5(H5Tget_class)(type);
    if (kind != H5T_FLOAT && kind != H5T_INTEGER) return std::nullopt;
    bytes = std::max(bytes, kind == H5T_FLOAT ? real_bytes_for(type) : 8);
    const std::string name = member_name(stored, member);
    std::string lower = name;
    std::ranges::transform(name, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    for (const Names& spelling : spellings) {
      if (lower == spelling[0] || lower == spelling[1]) names[lower == spelling[0] ? 0 : 1] = name;
    }
  }
  if (names[0].empty() || names[1].empty()) return std::nullopt;
  return MemoryType{{Dtype::Kind::complex, 2 * bytes}, complex_type(bytes, names)};
}

}  // namespace

MemoryType type_for_reading(hid_t stored, const std::string& name) {
  const H5T_class_t kind = POOLFFT_H5(H5Tget_class)(stored);
  if (kind == H5T_INTEGER) return integer_for(stored);
  // h5py's booleans are an enumeration.
  if (kind == H5T_ENUM) return integer_for(Handle{POOLFFT_H5(H5Tget_super)(stored)});
  if (kind == H5T_FLOAT)
    return {{Dtype::Kind::real, real_bytes_for(stored)}, real_type(real_bytes_for(stored))};
  if (kind == H5T_COMPOUND) {
    if (std::optional<MemoryType> type = complex_for(stored)) return std::move(*type);
    throw Error{ErrorKind::argument,
                name + ": holds records, and not complex numbers with the parts r and i"};
  }
  throw Error{ErrorKind::argument, name + (kind == H5T_STRING ? ": holds text, not numbers"
                                                              : ": holds values that are not numbers")};
}

Handle type_for_writing(const Dtype& dtype) {
  return dtype.kind == Dtype::Kind::complex ? complex_type(dtype.bytes / 2, {"r", "i"})
                                            : real_type(dtype.bytes);
}

}  // namespace poolfft::cli::hdf5
