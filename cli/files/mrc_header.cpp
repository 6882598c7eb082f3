#include "cli/files/mrc_header.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdint>

namespace poolfft::cli {
namespace {

using Kind = Dtype::Kind;

/// The words of a header, counted from 1 as in the format's description.
enum class MrcWord : std::size_t {
  columns = 1,
  rows,
  sections,
  mode,
  sections_in_cell = 10,
  column_axis = 17,
  row_axis,
  section_axis,
  least_value,
  greatest_value,
  space_group = 23,
  extended_bytes,
  imod_stamp = 39,
  imod_flags,
};

struct MrcWords {
  std::string_view bytes;
  bool swapped;

  template <class Number = std::int32_t>
  [[nodiscard]] Number get(MrcWord word) const {
    std::array<char, 4> letters{};
    bytes.copy(letters.data(), letters.size(), 4 * (static_cast<std::size_t>(word) - 1));
    if (swapped) std::ranges::reverse(letters);
    return std::bit_cast<Number>(letters);
  }
  [[nodiscard]] Indices stored_shape() const {
    return {get(MrcWord::sections), get(MrcWord::rows), get(MrcWord::columns)};
  }
};

/// Some programs write no machine stamp, or a wrong one. But these words are small in the right byte order.
bool is_swapped(std::string_view bytes) {
  const auto size_in = [&](bool swapped) {
    std::vector<std::uint32_t> words;
    for (const MrcWord word :
         {MrcWord::mode, MrcWord::column_axis, MrcWord::columns, MrcWord::rows, MrcWord::sections})
      words.push_back(MrcWords{bytes, swapped}.get<std::uint32_t>(word));
    return words;
  };
  return size_in(true) < size_in(false);
}

/// Bytes are signed by the standard. Older programs wrote unsigned ones, which IMOD's flag or the range
/// tells.
bool has_signed_bytes(const MrcWords& words) {
  constexpr std::int32_t imod = 1146047817;
  if (words.get(MrcWord::imod_stamp) == imod) return (words.get(MrcWord::imod_flags) & 1) != 0;
  return !(words.get<float>(MrcWord::least_value) >= 0 && words.get<float>(MrcWord::greatest_value) > 127);
}

Dtype dtype_of(const MrcWords& words) {
  switch (const int mode = words.get(MrcWord::mode)) {
    case 0:
      return {has_signed_bytes(words) ? Kind::signed_integer : Kind::unsigned_integer, 1};
    case 1:
      return {Kind::signed_integer, 2, words.swapped};
    case 2:
      return {Kind::real, 4, words.swapped};
    case 3:
      return {Kind::complex, 4, words.swapped};
    case 4:
      return {Kind::complex, 8, words.swapped};
    case 6:
      return {Kind::unsigned_integer, 2, words.swapped};
    case 12:
      return {Kind::real, 2, words.swapped};
    default:
      throw FormatError{fmt::format("has the MRC mode {}{}; only 0 to 4, 6 and 12 are read", mode,
                                    mode == 101 ? " (4-bit values)" : (mode == 16 ? " (colours)" : ""))};
  }
}

/// The header numbers x, y and z from 1.
Indices axis_order_of(const MrcWords& words) {
  Indices order{words.get(MrcWord::section_axis), words.get(MrcWord::row_axis),
                words.get(MrcWord::column_axis)};
  const Indices usual{3, 2, 1};
  if (order == Indices{0, 0, 0}) order = usual;
  if (!std::ranges::is_permutation(order, usual)) {
    throw FormatError{fmt::format("has a damaged MRC header: MAPC, MAPR and MAPS are {}, {} and {}", order[2],
                                  order[1], order[0])};
  }
  for (Index& axis : order) axis = 3 - axis;
  return order;
}

}  // namespace

bool has_mrc_stamp(std::string_view start) {
  using namespace std::string_view_literals;
  constexpr std::size_t place = 208;
  const std::string_view stamp = start.substr(std::min(place, start.size()), 4);
  return stamp == "MAP " || stamp == "MAP\0"sv;
}

MrcHeader parse_mrc_header(std::string_view start) {
  if (start.size() < mrc_header_bytes) throw FormatError{"is cut off inside its MRC header"};
  const MrcWords words{start, is_swapped(start)};
  Indices stored = words.stored_shape();
  const Index extended_bytes = words.get(MrcWord::extended_bytes);
  if (std::ranges::min(stored) < 0 || extended_bytes < 0) {
    throw FormatError{fmt::format("has a damaged MRC header: it claims {} points after {} more bytes",
                                  fmt::join(stored, "x"), extended_bytes)};
  }
  ArrayFormat format{dtype_of(words), {}, axis_order_of(words)};
  Indices& order = format.axis_order;

  const int space_group = words.get(MrcWord::space_group);
  if (space_group >= 401 && space_group <= 630) {
    const Index depth = words.get(MrcWord::sections_in_cell);
    if (depth < 1 || stored[0] % depth != 0) {
      throw FormatError{fmt::format("has a damaged MRC header: its {} sections are no stack of volumes of {}",
                                    stored[0], depth)};
    }
    stored = {stored[0] / depth, depth, stored[1], stored[2]};
    order = {0, order[0] + 1, order[1] + 1, order[2] + 1};
  } else if (space_group == 0 && stored[0] == 1 && order[0] == 0) {
    stored = {stored[1], stored[2]};
    order = {order[1] - 1, order[2] - 1};
  }
  format.shape.resize(stored.size());
  for (std::size_t place = 0; place < stored.size(); ++place) format.shape[order[place]] = stored[place];
  return {format, static_cast<Index>(mrc_header_bytes) + extended_bytes};
}

}  // namespace poolfft::cli
