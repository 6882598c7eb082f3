// The functions of FFTW-MPI that this layer takes over. They do not follow fftw3-mpi.h, whose communicators
// are those of our MPI.
#include <array>

#include "fftw/entries/arguments.hpp"
#include "fftw/entries/types.hpp"
#include "fftw/mpi/distributed_transform.hpp"
#include "fftw/plans.hpp"

namespace poolfft::fftw {
namespace {

/// `arguments` are those of `real_planner` but the last, which is the flags.
template <class Planner, class... Arguments>
auto plan_on_ranks(const SlabProblem& slabs, HostCommunicator ranks, Planner real_planner,
                   Arguments... arguments) {
  const auto in_fftw = [&](unsigned flags) { return real_planner(arguments..., flags); };
  return static_cast<decltype(in_fftw(0))>(
      make_plan(slabs.problem, {[&] { return choose_distributed(slabs, ranks); }, std::cref(in_fftw),
                                [&] { return slabs.description(); }}));
}

}  // namespace
}  // namespace poolfft::fftw

#define ENTRIES "fftw/mpi/entries-inl.hpp"
#include "fftw/entries/precisions-inl.hpp"
