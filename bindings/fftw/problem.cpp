#include "fftw/problem.hpp"

#include <fftw3.h>

namespace poolfft::fftw {
namespace {

std::optional<AxisKind> trigonometric_kind(int kind) {
  switch (kind) {
    case FFTW_REDFT00:
      return AxisKind::dct1;
    case FFTW_REDFT10:
      return AxisKind::dct2;
    case FFTW_REDFT01:
      return AxisKind::dct3;
    case FFTW_REDFT11:
      return AxisKind::dct4;
    case FFTW_RODFT00:
      return AxisKind::dst1;
    case FFTW_RODFT10:
      return AxisKind::dst2;
    case FFTW_RODFT01:
      return AxisKind::dst3;
    case FFTW_RODFT11:
      return AxisKind::dst4;
    default:
      return std::nullopt;
  }
}

Layout layout_of(const Problem& problem, bool is_spectral) {
  Layout layout{{}, is_spectral ? problem.spectral_bytes() : problem.physical_bytes()};
  for (const Axis& axis : problem.axes) {
    const Index length = is_spectral ? axis.spectral_length() : axis.length;
    if (length == 1) continue;
    layout.extents.push_back(
        {length, (is_spectral ? axis.spectral_stride : axis.physical_stride) * layout.element_bytes});
  }
  return layout;
}

}  // namespace

std::pair<Index, Index> Layout::span() const {
  std::pair<Index, Index> offsets{0, element_bytes};
  for (const auto& [length, stride] : extents) {
    if (length == 0) return {0, 0};
    (stride < 0 ? offsets.first : offsets.second) += (length - 1) * stride;
  }
  return offsets;
}

void Problem::add_axis(Index length, Index input_stride, Index output_stride, bool is_last, int real_kind) {
  add_batch(length, input_stride, output_stride);
  const std::optional<AxisKind> own =
      kind == Kind::real_to_real ? trigonometric_kind(real_kind) : AxisKind::periodic;
  if (!own) obstacle = "a halfcomplex or Hartley transform";
  axes.back().kind = own.value_or(AxisKind::periodic);
  axes.back().is_halved = is_last && is_real();
}

void Problem::add_batch(Index length, Index input_stride, Index output_stride) {
  if (length < 1) obstacle = "no values";
  if (kind == Kind::complex_to_real) std::swap(input_stride, output_stride);
  axes.push_back({length, input_stride, output_stride});
}

bool Problem::accepts_rank(int rank) {
  constexpr int most_dimensions = 64;
  if (rank >= 0 && rank <= most_dimensions) return true;
  obstacle = "too many dimensions";
  return false;
}

double Problem::points() const {
  double product = 1;
  for (const Axis& axis : axes) product *= static_cast<double>(axis.length);
  return product;
}

Layout Problem::input_layout() const { return layout_of(*this, kind == Kind::complex_to_real); }
Layout Problem::output_layout() const { return layout_of(*this, kind != Kind::complex_to_real); }

std::string Problem::description() const {
  constexpr std::array kinds{"forward", "backward", "real to complex", "complex to real", "real to real"};
  std::string shape;
  std::string batch;
  for (const Axis& axis : axes) {
    std::string& text = axis.is_transformed() ? shape : batch;
    if (axis.is_transformed() || axis.length != 1)
      text.append(text.empty() ? "" : "x").append(std::to_string(axis.length));
  }
  return (batch.empty() ? "" : batch + " of ") + (shape.empty() ? "1" : shape) +
         (precision == Precision::float32 ? ", single, " : ", double, ") +
         kinds[static_cast<std::size_t>(kind)] + (is_in_place() ? ", in place" : "");
}

}  // namespace poolfft::fftw
