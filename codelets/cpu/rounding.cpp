#include "codelets/cpu/rounding.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace poolfft::codelets {
namespace {

constexpr Index most_scalars = 2 * tasks::Rounding::block_elements;

/// A block is its largest finite magnitude and its codes, least significant byte first. The magnitude's sign
/// bit tells that it is extreme, or that some codes stand for NaN or infinity.
template <class Real, int Width>
struct BlockFormat {
  static_assert(std::endian::native == std::endian::little);
  using Limits = std::numeric_limits<Real>;
  static constexpr std::int64_t infinity_code = (std::int64_t{1} << (8 * Width - 1)) - 1;
  static constexpr std::int64_t nan_code = -infinity_code - 1;
  static constexpr auto levels = static_cast<double>(infinity_code - 1);
  /// Adding it leaves the nearest whole number in the low bits, in a way that the compiler vectorises.
  static constexpr double shifter = 0x1.8p52;
  /// Outside these, the factor between values and codes is no normal number.
  static constexpr double least_plain = 0x1p-900;
  static constexpr double greatest_plain = 0x1p900;
  /// With room to move each code as eight bytes.
  using Codes = std::array<std::byte, most_scalars * Width + 8>;

  /// Whether all are finite, and the largest is neither tiny nor huge.
  static bool are_plain(const Real* values, Index count, Real& largest) {
    std::array<Real, 4> greatest{};
    std::array<Real, 4> zero{};
    for (Index first = 0; first < count; first += 4) {
      for (Index lane = 0; lane < 4; ++lane) {
        const Real value = first + lane < count ? values[first + lane] : 0;
        greatest[lane] = std::max(greatest[lane], std::abs(value));
        zero[lane] += value * 0;
      }
    }
    largest = std::ranges::max(greatest);
    return zero[0] + zero[1] + zero[2] + zero[3] == 0 && largest > least_plain && largest < greatest_plain;
  }

  [[gnu::always_inline]] static void encode(const Real* values, Index count, std::byte* block) {
    Real largest = 0;
    std::array<std::int64_t, most_scalars> codes;
    if (are_plain(values, count, largest)) {
      const double factor = levels / largest;
      for (Index i = 0; i < count; ++i) codes[i] = std::bit_cast<std::int64_t>(values[i] * factor + shifter);
    } else {
      largest = encode_with_care({values, values + count}, codes);
    }
    Codes packed;
    for (Index i = 0; i < count; ++i) std::memcpy(&packed[i * Width], &codes[i], 8);
    std::memcpy(block, &largest, sizeof largest);
    std::memcpy(block + sizeof largest, packed.data(), count * Width);
  }

  static Real encode_with_care(std::span<const Real> values, std::span<std::int64_t> codes) {
    Real largest = 0;
    for (const Real value : values)
      largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    std::ranges::transform(values, codes.begin(), [&](double value) -> std::int64_t {
      if (!std::isfinite(value))
        return std::isnan(value) ? nan_code : value > 0 ? infinity_code : -infinity_code;
      return largest == 0 ? 0 : std::llround(value / largest * levels);
    });
    return -largest;
  }

  [[gnu::always_inline]] static void decode(const std::byte* block, Index count, Real* values) {
    Real largest = 0;
    std::memcpy(&largest, block, sizeof largest);
    // Each code is the top of eight bytes that end with it.
    std::array<std::byte, 8> start{};
    const auto code = [&](Index i) {
      const Index end = Index{sizeof largest} + (i + 1) * Width;
      if (sizeof largest < 8 && end < 8) std::memcpy(&start[8 - end], block, end);
      std::int64_t bits = 0;
      std::memcpy(&bits, sizeof largest < 8 && end < 8 ? start.data() : block + end - 8, 8);
      return bits >> (64 - 8 * Width);
    };
    if (!std::signbit(largest)) {
      const double factor = largest / levels;
      for (Index i = 0; i < count; ++i) values[i] = static_cast<Real>(static_cast<double>(code(i)) * factor);
      return;
    }
    for (Index i = 0; i < count; ++i) {
      const std::int64_t own = code(i);
      const double fraction = static_cast<double>(own) / levels;
      values[i] = own == nan_code                  ? Limits::quiet_NaN()
                  : std::abs(own) == infinity_code ? static_cast<Real>(fraction) * Limits::infinity()
                                                   : static_cast<Real>(fraction * -largest);
    }
  }
};

struct Row {
  std::byte* values;
  Index stride;
  std::byte* rounded;
  Index start;
  Index end;
};

template <class Real, int Width, bool Encodes>
void convert_row(Row row, const tasks::Rounding& rounding) {
  using Format = BlockFormat<Real, Width>;
  const Index element_bytes = rounding.element_bytes;
  const auto convert = [](Real* values, Index count, std::byte* block) {
    Encodes ? Format::encode(values, count, block) : Format::decode(block, count, values);
  };
  for (Index end = rounding.block_end(row.start); row.start < row.end;
       end += tasks::Rounding::block_elements) {
    const Index elements = std::min(end, row.end) - row.start;
    const Index count = elements * element_bytes / Index{sizeof(Real)};
    Index bytes = Index{sizeof(Real)} + count * Width;
    if (count == most_scalars && row.stride == element_bytes) {
      convert(reinterpret_cast<Real*>(row.values), most_scalars, row.rounded);
    } else {
      bytes = rounding.block_bytes(elements);
      std::array<Real, most_scalars> dense{};
      const bool is_exact = bytes == elements * element_bytes;
      std::byte* const place = is_exact ? row.rounded : reinterpret_cast<std::byte*>(dense.data());
      if (!Encodes && !is_exact) convert(dense.data(), count, row.rounded);
      for (Index i = 0; i < elements; ++i) {
        Encodes ? std::memcpy(place + i * element_bytes, row.values + i * row.stride, element_bytes)
                : std::memcpy(row.values + i * row.stride, place + i * element_bytes, element_bytes);
      }
      if (Encodes && !is_exact) convert(dense.data(), count, row.rounded);
    }
    row = {row.values + elements * row.stride, row.stride, row.rounded + bytes, end, row.end};
  }
}

template <bool Encodes>
void convert_block(const tasks::Block& values, const tasks::Block& rounded, const tasks::AxisOrder& order,
                   const tasks::Rounding& rounding) {
  constexpr std::array for_floats{convert_row<float, 1, Encodes>, convert_row<float, 2, Encodes>,
                                  convert_row<float, 3, Encodes>};
  constexpr std::array for_doubles{convert_row<double, 1, Encodes>, convert_row<double, 2, Encodes>,
                                   convert_row<double, 3, Encodes>, convert_row<double, 4, Encodes>,
                                   convert_row<double, 5, Encodes>, convert_row<double, 6, Encodes>};
  const auto convert =
      rounding.scalar_bytes == 8 ? for_doubles[rounding.width - 1] : for_floats[rounding.width - 1];
  const auto [slow, middle, fast] = order;
  const Box& box = values.box;
  for (Index i = 0; i < box.shape[slow]; ++i) {
    for (Index j = 0; j < box.shape[middle]; ++j) {
      convert({values.data + i * values.strides[slow] + j * values.strides[middle], values.strides[fast],
               rounded.data + i * rounded.strides[slow] + j * rounded.strides[middle], box.start[fast],
               box.end(fast)},
              rounding);
    }
  }
}

}  // namespace

void encode(const tasks::Block& values, const tasks::Block& rounded, const tasks::AxisOrder& order,
            const tasks::Rounding& rounding) {
  convert_block<true>(values, rounded, order, rounding);
}

void decode(const tasks::Block& rounded, const tasks::Block& values, const tasks::AxisOrder& order,
            const tasks::Rounding& rounding) {
  convert_block<false>(values, rounded, order, rounding);
}

}  // namespace poolfft::codelets
