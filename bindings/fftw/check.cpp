#include "fftw/check.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

namespace poolfft::fftw {
namespace {

/// What lies between the values may be another thread's, or not mapped at all.
template <class Visit>
void for_each_offset(std::span<const Layout::Extent> extents, Index offset, const Visit& visit) {
  if (extents.empty()) return visit(offset);
  for (Index index = 0; index < extents[0].length; ++index)
    for_each_offset(extents.subspan(1), offset + index * extents[0].stride_bytes, visit);
}

std::vector<Layout::Extent> in_memory_order(const Layout& layout) {
  std::vector<Layout::Extent> extents = layout.extents;
  std::ranges::sort(extents, std::greater{},
                    [](const Layout::Extent& extent) { return std::abs(extent.stride_bytes); });
  return extents;
}

/// Makes room for the offsets of `span` around an address that is aligned like `original`, as FFTW demands.
std::byte* twin_of(const void* original, std::pair<Index, Index> span, std::vector<std::byte>& storage) {
  constexpr std::uintptr_t alignment = 64;
  storage.resize(span.second - span.first + alignment);
  std::byte* const earliest = storage.data() - span.first;
  return earliest +
         (reinterpret_cast<std::uintptr_t>(original) - reinterpret_cast<std::uintptr_t>(earliest)) %
             alignment;
}

/// The squared norms of the difference, and of `expected`.
template <class Real>
std::array<double, 2> squares(const Layout& layout, const std::byte* found, const std::byte* expected) {
  std::array<double, 2> sums{};
  for_each_offset(in_memory_order(layout), 0, [&](Index element) {
    for (Index offset = element; offset < element + layout.element_bytes; offset += sizeof(Real)) {
      const double ours = *reinterpret_cast<const Real*>(found + offset);
      const double theirs = *reinterpret_cast<const Real*>(expected + offset);
      sums[0] += (ours - theirs) * (ours - theirs);
      sums[1] += theirs * theirs;
    }
  });
  return sums;
}

}  // namespace

Reference::Reference(const Transform& transform, Precision precision, const void* input, const void* output,
                     const std::function<void(void*, void*)>& run_fftw)
    : transform_(transform), precision_(precision) {
  const Transform::Arrays& arrays = transform.arrays();
  // One span for both serves a call in place too.
  const std::pair<Index, Index> span{
      std::min(arrays.input.span().first, arrays.output.span().first),
      std::max({arrays.input.span().second, arrays.output.span().second, arrays.room_bytes})};
  result_ = twin_of(output, span, storage_);
  std::vector<std::byte> source_storage;
  std::byte* const source = input == output ? result_ : twin_of(input, span, source_storage);
  for_each_offset(in_memory_order(arrays.input), 0, [&](Index offset) {
    std::memcpy(source + offset, static_cast<const std::byte*>(input) + offset, arrays.input.element_bytes);
  });
  run_fftw(source, result_);
}

double Reference::difference_of(const void* output) const {
  const auto [difference, expected] = transform_.sum(
      (precision_ == Precision::float32
           ? squares<float>
           : squares<double>)(transform_.arrays().output, static_cast<const std::byte*>(output), result_));
  if (!std::isfinite(expected) || difference == 0) return 0;
  return std::isnan(difference) ? std::numeric_limits<double>::infinity() : std::sqrt(difference / expected);
}

}  // namespace poolfft::fftw
