// The functions of FFTW that this layer takes over.
#include <algorithm>
#include <array>
#include <vector>

#include "fftw/aligned_arrays.hpp"
#include "fftw/entries/arguments.hpp"
#include "fftw/entries/types.hpp"
#include "fftw/local_transform.hpp"
#include "fftw/plans.hpp"

namespace poolfft::fftw {
namespace {

/// `arguments` are those of `real_planner` but the last, which is the flags.
template <class Planner, class... Arguments>
auto plan_locally(const Problem& problem, Planner real_planner, Arguments... arguments) {
  const auto in_fftw = [&](unsigned flags) { return real_planner(arguments..., flags); };
  return static_cast<decltype(in_fftw(0))>(
      make_plan(problem, {[&] { return choose_local(problem); }, std::cref(in_fftw)}));
}

/// Fortran lists the fastest dimension first.
template <class Value = int>
std::vector<Value> reversed(const int* rank, const int* values) {
  std::vector<Value> result;
  for (int axis = *rank - 1; axis >= 0; --axis) result.push_back(static_cast<Value>(values[axis]));
  return result;
}

}  // namespace
}  // namespace poolfft::fftw

#define ENTRIES "fftw/entries/c-inl.hpp"
#include "fftw/entries/precisions-inl.hpp"

#define ENTRIES "fftw/entries/fortran-inl.hpp"
#include "fftw/entries/precisions-inl.hpp"  // NOLINT(readability-duplicate-include)
