#include "cli/files/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <string_view>

namespace poolfft::cli {
namespace {

/// Reads the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : rest_(text) {}

  ArrayFormat parse() {
    std::optional<Dtype> dtype;
    std::optional<bool> fortran_order;
    std::optional<std::vector<Index>> shape;
    sequence("{", "}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        dtype = description();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape.emplace();
        sequence("(", ")", [&] { shape->push_back(length()); });
      } else {
        fail("only descr, fortran_order and shape");
      }
    });
    if (!dtype || !fortran_order || !shape) fail("all of descr, fortran_order and shape");
    skip_space();
    if (!rest_.empty()) fail("nothing after the '}'");
    Indices axis_order(*fortran_order ? shape->size() : 0);
    std::iota(axis_order.rbegin(), axis_order.rend(), 0);
    return {*dtype, *shape, axis_order};
  }

 private:
  [[noreturn]] static void fail(std::string_view expected) {
    throw FormatError{fmt::format("has a damaged .npy header: expected {}", expected)};
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  /// Items with commas between them, and perhaps one after the last.
  void sequence(std::string_view opening, std::string_view closing, const std::function<void()>& item) {
    expect(opening);
    while (!accept(closing)) {
      item();
      if (!accept(",")) return expect(closing);
    }
  }

  std::string_view string() {
    accept("u");  // From Python 2.
    const std::size_t end =
        accept("'") ? rest_.find('\'') : (accept("\"") ? rest_.find('"') : std::string_view::npos);
    if (end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  Index length() {
    skip_space();
    Index value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{} || value < 0) fail("a length from 0 to 2^63 - 1");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // From Python 2.
    return value;
  }

  Dtype description() {
    if (accept("[") || accept("("))
      throw FormatError{"has a structured dtype; save one of its fields as a plain array"};
    const std::string_view code = string();
    if (code.starts_with("|O")) throw FormatError{"holds pickled Python objects, not numbers"};
    const std::optional<Dtype> dtype = parse_dtype(code);
    if (!dtype) {
      throw FormatError{fmt::format("has the dtype '{}', which is not bool, integer, float or complex",
                                    code.substr(0, 32))};
    }
    return *dtype;
  }

  std::string_view rest_;
};

std::string read_all(const ReadBytes& read, std::size_t count) {
  std::string bytes = read(count);
  if (bytes.size() < count) throw FormatError{"is cut off inside its header"};
  return bytes;
}

}  // namespace

ArrayFormat read_npy_header(const ReadBytes& read) {
  const std::string version = read_all(read, 2);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw FormatError{fmt::format("has .npy version {}.{}; only 1.0, 2.0 and 3.0 are known", major, minor)};
  }

  const std::string little_endian = read_all(read, major == 1 ? 2 : 4);
  std::size_t size = 0;
  for (std::size_t place = 0; place < little_endian.size(); ++place) {
    size += std::size_t{static_cast<unsigned char>(little_endian[place])} << (8 * place);
  }
  constexpr std::size_t longest_header = std::size_t{16} << 20;
  if (size > longest_header)
    throw FormatError{fmt::format("has a damaged .npy header: it claims {} bytes", size)};
  return DictionaryParser{read_all(read, size)}.parse();
}

std::string make_npy_header(const ArrayFormat& format) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                                 format.dtype.code(), format.has_c_order() ? "False" : "True",
                                 fmt::join(format.shape, ", "), format.shape.size() == 1 ? "," : "");
  // The data starts at a multiple of 64 bytes, so that it can be mapped and read with aligned vectors.
  constexpr std::size_t preamble = npy_magic.size() + 4;
  text.append(63 - (preamble + text.size()) % 64, ' ').push_back('\n');
  return std::string{npy_magic} +
         std::string{1, 0, static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)} + text;
}

}  // namespace poolfft::cli
