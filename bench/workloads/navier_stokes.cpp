// Most of the spectral work treats real and imaginary parts alike, so its loops run over doubles.
#include "bench/workloads/navier_stokes.hpp"

#include <algorithm>

#include "bench/harness/widest_vectors.hpp"

namespace poolfft::bench::navier_stokes {
namespace {

double* parts_of(Complex* modes) { return reinterpret_cast<double*>(modes); }

/// A row's wavenumbers. Its indices are ints, which all SIMD widths can convert.
struct Wavenumbers {
  explicit Wavenumbers(const ModeRow& row)
      : z(static_cast<double>(row.first_wavenumber[0])),
        y(static_cast<double>(row.first_wavenumber[1])),
        first_x(static_cast<int>(row.first_wavenumber[2])),
        parts(static_cast<int>(2 * row.length)) {}

  [[nodiscard]] double x(int part) const { return first_x + (part >> 1); }
  [[nodiscard]] double squared(int part) const { return z * z + y * y + x(part) * x(part); }

  double z;
  double y;
  int first_x;
  int parts;
};

/// Takes the pressure's gradient out of `work`.
POOLFFT_WIDEST_VECTORS void project(const ModeRow& row) {
  const Wavenumbers k{row};
  double* const z = parts_of(row.work[0]);
  double* const y = parts_of(row.work[1]);
  double* const x = parts_of(row.work[2]);
#pragma omp simd
  for (int i = 0; i < k.parts; ++i) {
    // The small term rounds away, except where it keeps the mean from 0 / 0.
    const double pressure = (k.z * z[i] + k.y * y[i] + k.x(i) * x[i]) / (k.squared(i) + 1e-30);
    z[i] -= k.z * pressure;
    y[i] -= k.y * pressure;
    x[i] -= k.x(i) * pressure;
  }
}

POOLFFT_WIDEST_VECTORS void runge_kutta(const ModeRow& row, int component, int stage, double scale) {
  const Wavenumbers k{row};
  const double* const force = parts_of(row.work[component]);
  double* const velocity = parts_of(row.velocity[component]);
  double* const start = parts_of(row.start[component]);
  double* const sum = parts_of(row.sum[component]);
  const auto slope = [&](int i) { return scale * force[i] - viscosity * k.squared(i) * velocity[i]; };
  if (stage == stages - 1) {
#pragma omp simd
    for (int i = 0; i < k.parts; ++i) velocity[i] = start[i] = sum[i] += time_step / 6 * slope(i);
    return;
  }
  const double to_sum = time_step / (stage == 0 ? 6 : 3);
  const double to_next = time_step / (stage == 2 ? 1 : 2);
#pragma omp simd
  for (int i = 0; i < k.parts; ++i) {
    const double change = slope(i);
    sum[i] += to_sum * change;
    velocity[i] = start[i] + to_next * change;
  }
}

/// The order {z, y, x} is left-handed, here and in `cross`. The two signs cancel.
POOLFFT_WIDEST_VECTORS void curl(const ModeRow& row) {
  const Wavenumbers k{row};
  const double* const z = parts_of(row.velocity[0]);
  const double* const y = parts_of(row.velocity[1]);
  const double* const x = parts_of(row.velocity[2]);
  double* const curl_z = parts_of(row.work[0]);
  double* const curl_y = parts_of(row.work[1]);
  double* const curl_x = parts_of(row.work[2]);
#pragma omp simd
  for (int real = 0; real < k.parts; real += 2) {
    const int imaginary = real + 1;
    curl_z[real] = k.x(real) * y[imaginary] - k.y * x[imaginary];
    curl_z[imaginary] = k.y * x[real] - k.x(real) * y[real];
    curl_y[real] = k.z * x[imaginary] - k.x(real) * z[imaginary];
    curl_y[imaginary] = k.x(real) * z[real] - k.z * x[real];
    curl_x[real] = k.y * z[imaginary] - k.z * y[imaginary];
    curl_x[imaginary] = k.z * y[real] - k.y * z[real];
  }
}

void ready_for_transforms(const ModeRow& row) {
  curl(row);
  for (int c = 0; c < 3 && row.copy[c] != nullptr; ++c) std::copy_n(row.velocity[c], row.length, row.copy[c]);
}

}  // namespace

POOLFFT_WIDEST_VECTORS void cross(const Vector<const double*>& velocity, const Vector<double*>& vorticity,
                                  Index length) {
  const double* const u0 = velocity[0];
  const double* const u1 = velocity[1];
  const double* const u2 = velocity[2];
  double* const w0 = vorticity[0];
  double* const w1 = vorticity[1];
  double* const w2 = vorticity[2];
#pragma omp simd
  for (Index i = 0; i < length; ++i) {
    const double first = u1[i] * w2[i] - u2[i] * w1[i];
    const double second = u2[i] * w0[i] - u0[i] * w2[i];
    w2[i] = u0[i] * w1[i] - u1[i] * w0[i];
    w0[i] = first;
    w1[i] = second;
  }
}

void advance(const ModeRow& row, int stage, Index points) {
  if (row.length == 0) return;
  project(row);
  for (int c = 0; c < 3; ++c) runge_kutta(row, c, stage, 1 / static_cast<double>(points));
  ready_for_transforms(row);
}

void start_from_velocity(const ModeRow& row) {
  for (int c = 0; c < 3; ++c) {
    std::copy_n(row.velocity[c], row.length, row.start[c]);
    std::copy_n(row.velocity[c], row.length, row.sum[c]);
  }
  ready_for_transforms(row);
}

}  // namespace poolfft::bench::navier_stokes
