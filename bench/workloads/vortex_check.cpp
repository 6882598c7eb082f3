#include "bench/workloads/vortex_check.hpp"

#include <cmath>
#include <utility>

#include <poolfft/points.hpp>

namespace poolfft::bench {
namespace {

using namespace navier_stokes;

/// Each further wavenumber is smaller by a factor of about the time step.
constexpr Index reach = 8;
constexpr Index side = 2 * reach + 1;
/// The velocity at each wavenumber within `reach`.
using Modes = std::vector<Vector<Complex>>;

bool is_within(const Index3& k, const Index3& highest) {
  return std::abs(k[0]) <= highest[0] && std::abs(k[1]) <= highest[1] && std::abs(k[2]) <= highest[2];
}

Index offset_of(const Index3& k) { return ((k[0] + reach) * side + k[1] + reach) * side + k[2] + reach; }

Vector<Complex> mode_at(const Modes& modes, const Index3& k) {
  return is_within(k, {reach, reach, reach}) ? modes[offset_of(k)] : Vector<Complex>{};
}

Complex dot(const Index3& k, const Vector<Complex>& u) {
  return static_cast<double>(k[0]) * u[0] + static_cast<double>(k[1]) * u[1] +
         static_cast<double>(k[2]) * u[2];
}

Points wavenumbers() {
  return {{{-reach, -reach, -reach}, {side, side, side}}, {side * side, side, 1}, {side, side, side}};
}

/// u = (sin x cos y cos z, -cos x sin y cos z, 0).
Modes vortex() {
  Modes u(side * side * side);
  for (const int z : {-1, 1}) {
    for (const int y : {-1, 1}) {
      for (const int x : {-1, 1}) u[offset_of({z, y, x})] = {0, Complex{0, y / 8.0}, Complex{0, -x / 8.0}};
    }
  }
  return u;
}

/// -P(u·∇u) - νk²u.
Modes slope_of(const Modes& u, const Index3& highest) {
  std::vector<Point> present;
  for (const Point point : wavenumbers()) {
    if (u[point.offset] != Vector<Complex>{}) present.push_back(point);
  }
  Modes slope(u.size());
  for (const Point& p : present) {
    for (const Point& q : present) {
      const Index3 k{p.index[0] + q.index[0], p.index[1] + q.index[1], p.index[2] + q.index[2]};
      if (!is_within(k, highest)) continue;
      const Complex advection = Complex{0, -1} * dot(q.index, u[p.offset]);
      for (int c = 0; c < 3; ++c) slope[offset_of(k)][c] += advection * u[q.offset][c];
    }
  }
  for (const Point point : wavenumbers()) {
    const Index3& k = point.index;
    const auto k2 = static_cast<double>(k[0] * k[0] + k[1] * k[1] + k[2] * k[2]);
    const Complex pressure = k2 > 0 ? dot(k, slope[point.offset]) / k2 : 0;
    for (int c = 0; c < 3; ++c)
      slope[point.offset][c] -= static_cast<double>(k[c]) * pressure + viscosity * k2 * u[point.offset][c];
  }
  return slope;
}

Modes moved(Modes u, double time, const Modes& slope) {
  for (std::size_t mode = 0; mode < u.size(); ++mode) {
    for (int c = 0; c < 3; ++c) u[mode][c] += time * slope[mode][c];
  }
  return u;
}

Modes after_a_step(const Modes& u, const Index3& shape) {
  Index3 highest;
  for (int axis = 0; axis < 3; ++axis) highest[axis] = std::min(reach, highest_wavenumber(shape[axis]));
  const Modes a = slope_of(u, highest);
  const Modes b = slope_of(moved(u, time_step / 2, a), highest);
  const Modes c = slope_of(moved(u, time_step / 2, b), highest);
  const Modes d = slope_of(moved(u, time_step, c), highest);
  return moved(u, time_step / 6, moved(moved(moved(a, 2, b), 2, c), 1, d));
}

Index3 wavenumber_of(const ModeRow& row, Index mode) {
  return {row.first_wavenumber[0], row.first_wavenumber[1], row.first_wavenumber[2] + mode};
}

}  // namespace

VortexCheck::VortexCheck(const Job& job, const Index3& shape, std::vector<ModeRow> rows)
    : job_(job), rows_(std::move(rows)), initial_(vortex()), expected_(after_a_step(initial_, shape)) {}

void VortexCheck::prepare(ThreadPool& thread_pool) {
  const ThreadPool::Engagement engagement{thread_pool};
  thread_pool.share_out(std::ssize(rows_), [&](int /*member*/, Index begin, Index end) {
    for (const ModeRow& row : std::span{rows_}.subspan(begin, end - begin)) {
      for (Index mode = 0; mode < row.length; ++mode) {
        const Vector<Complex> velocity = mode_at(initial_, wavenumber_of(row, mode));
        for (int c = 0; c < 3; ++c) row.velocity[c][mode] = velocity[c];
      }
      start_from_velocity(row);
    }
  });
}

double VortexCheck::error_after(ThreadPool& /*thread_pool*/, int /*calls*/) {
  std::array<double, 2> squares{};
  for (const ModeRow& row : rows_) {
    for (Index mode = 0; mode < row.length; ++mode) {
      const Vector<Complex> expected = mode_at(expected_, wavenumber_of(row, mode));
      for (int c = 0; c < 3; ++c) {
        squares[0] += std::norm(row.velocity[c][mode] - expected[c]);
        squares[1] += std::norm(expected[c]);
      }
    }
  }
  job_.sum(squares);
  return std::sqrt(squares[0] / squares[1]);
}

}  // namespace poolfft::bench
