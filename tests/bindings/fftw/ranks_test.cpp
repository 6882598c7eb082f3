// Random problems through every entry of FFTW-MPI, against the real one.
#include <gtest/gtest.h>
#include <mpi.h>

#include <array>
#include <numeric>

#include "fftw/plans.hpp"
#include "harness.hpp"
#include "support/ranks.hpp"

namespace poolfft::fftw {
namespace {

constexpr unsigned transposed_in = 1U << 29U;
constexpr unsigned transposed_out = 1U << 30U;

struct SlabCase {
  SlabCase(Dice& dice, int ranks)
      : is_single(dice.one_in(2)),
        is_transposition(dice.one_in(6)),
        family(is_transposition ? r2r : static_cast<Family>(dice.between(0, 3))),
        is_advanced(dice.one_in(2)),
        has_fixed_rank(dice.one_in(2)),
        in_fortran(dice.one_in(3)),
        in_place(dice.one_in(2)),
        sign(dice.among({FFTW_FORWARD, FFTW_BACKWARD})),
        rank(is_transposition ? 2 : dice.among({family == dft ? 1 : 2, 2, 2, 2, 3, 3, 3, 3, 3, 4})),
        count(is_advanced ? dice.among({1, 1, 2, 3, 9}) : 1) {
    for (int axis = 0; axis < rank; ++axis) {
      n.push_back(dice.between(2, rank == 4 ? 6 : dice.one_in(8) ? 32 : 12));
      kinds.push_back(random_kind(dice));
    }
    if (dice.one_in(4)) flags |= FFTW_DESTROY_INPUT;
    if (rank > 1 && family != dft_r2c && dice.one_in(2)) flags |= transposed_in;
    if (rank > 1 && family != dft_c2r && dice.one_in(2)) flags |= transposed_out;
    lengths = n;
    if (family == dft_r2c || family == dft_c2r) lengths.back() = n.back() / 2 + 1;
    split = {(flags & transposed_in) != 0 ? 1 : 0, (flags & transposed_out) != 0 ? 1 : 0};
    if (is_transposition) split = {0, 1};
    for (const int side : {0, 1}) {
      if (is_advanced && rank > 1 && dice.one_in(3))
        blocks[side] = (lengths[split[side]] - 1) / ranks + dice.between(1, 3);
    }
  }

  /// FFTW's own answers: the reals to allocate, and those of the result.
  [[nodiscard]] std::pair<Index, std::vector<Index>> sizes(MPI_Comm ranks) const {
    const Library real{is_single, true};
    const Index width = family == r2r ? 1 : 2;
    std::array<Index, 4> local{};
    Index room = 0;
    Index values = 0;
    if (rank == 1) {
      room = real.call<Index>("mpi_local_size_many_1d", n[0], count, ranks, sign, flags, &local[0], &local[1],
                              &local[2], &local[3]);
      values = local[2] * count;
    }
    for (int side = 0; side < 2 && rank > 1; ++side) {
      std::vector<Index> order = lengths;
      std::swap(order[0], order[split[side]]);
      room = std::max(
          room, real.call<Index>("mpi_local_size_many_transposed", rank, order.data(), count, blocks[side],
                                 Index{0}, ranks, &local[0], &local[1], &local[2], &local[3]));
      values = std::accumulate(order.begin() + 1, order.end(), local[0] * count, std::multiplies{});
    }
    std::vector<Index> result;
    for (Index index = 0; index < values * width; ++index) {
      if (family != dft_c2r || index / count % (2 * lengths.back()) < n.back()) result.push_back(index);
    }
    return {room * width, result};
  }

  template <class Ranks>
  void* plan(const Library& library, bool by_advanced_entry, const std::string& suffix, void* in, void* out,
             Ranks ranks) const {
    const std::string name = is_transposition ? "transpose" : family_names[family];
    if (is_transposition && by_advanced_entry)
      return library.call("mpi_plan_many_transpose" + suffix, n[0], n[1], count, blocks[0], blocks[1], in,
                          out, ranks, flags);
    if (is_transposition)
      return library.call("mpi_plan_transpose" + suffix, n[0], n[1], in, out, ranks, flags);
    const int fixed_rank = !by_advanced_entry && has_fixed_rank && rank < 4 ? rank : 0;
    const std::string fixed = "mpi_plan_" + name + "_" + std::to_string(rank) + "d" + suffix;
    if (family == r2r && fixed_rank == 2)
      return library.call(fixed, n[0], n[1], in, out, ranks, kinds[0], kinds[1], flags);
    if (family == r2r && fixed_rank == 3)
      return library.call(fixed, n[0], n[1], n[2], in, out, ranks, kinds[0], kinds[1], kinds[2], flags);
    const auto call = [&](auto... tail) {
      if (by_advanced_entry)
        return library.call("mpi_plan_many_" + name + suffix, rank, n.data(), count, blocks[0], blocks[1], in,
                            out, ranks, tail...);
      if (fixed_rank == 1) return library.call(fixed, n[0], in, out, ranks, tail...);
      if (fixed_rank == 2) return library.call(fixed, n[0], n[1], in, out, ranks, tail...);
      if (fixed_rank == 3) return library.call(fixed, n[0], n[1], n[2], in, out, ranks, tail...);
      return library.call("mpi_plan_" + name + suffix, rank, n.data(), in, out, ranks, tail...);
    };
    return family == dft ? call(sign, flags) : family == r2r ? call(kinds.data(), flags) : call(flags);
  }

  [[nodiscard]] std::string description() const {
    std::string text =
        (is_transposition ? "transpose" : family_names[family]) + (in_place ? " in place" : "");
    for (const Index length : n) text += " " + std::to_string(length);
    return text + ", count and blocks " + to_string(Index3{count, blocks[0], blocks[1]}) + ", transposed " +
           std::to_string(flags >> 29U);
  }

  bool is_single;
  bool is_transposition;
  Family family;
  bool is_advanced;
  bool has_fixed_rank;
  bool in_fortran;
  bool in_place;
  int sign;
  int rank;
  Index count;
  unsigned flags = FFTW_ESTIMATE;
  std::vector<Index> n;
  /// Of the spectrum.
  std::vector<Index> lengths;
  std::vector<fftw_r2r_kind> kinds;
  /// For the input and the output.
  std::array<int, 2> split{};
  std::array<Index, 2> blocks{};
};

/// Whether poolfft computed it.
bool compare_on_ranks(const SlabCase& problem, Dice& dice, MPI_Comm ranks) {
  const auto [room, result] = problem.sizes(ranks);
  const unsigned seed = 2 * rank_in(ranks);
  const std::array before{Reals{problem.is_single, room, 0, seed},
                          Reals{problem.is_single, room, 0, seed + 1}};
  const std::array expected = before;
  const std::array found = before;
  const int out = problem.in_place ? 0 : 1;
  const Library real{problem.is_single, true};
  const Library layer{problem.is_single, false};

  void* const reference = problem.plan(real, true, "", expected[0].at(0), expected[out].at(0), ranks);
  const bool on_new_arrays = dice.one_in(2);
  const auto& planned = on_new_arrays ? before : found;
  void* const plan = problem.in_fortran ? problem.plan(layer, problem.is_advanced, "_f03", planned[0].at(0),
                                                       planned[out].at(0), MPI_Comm_c2f(ranks))
                                        : problem.plan(layer, problem.is_advanced, "", planned[0].at(0),
                                                       planned[out].at(0), ranks);
  EXPECT_EQ(plan == nullptr, reference == nullptr);
  if (plan == nullptr || reference == nullptr) return false;

  real.call<void>("execute", reference);
  on_new_arrays ? layer.call<void>("mpi_execute_" + family_names[problem.family], plan, found[0].at(0),
                                   found[out].at(0))
                : layer.call<void>("execute", plan);
  Difference difference{found[out], expected[out], result};
  MPI_Allreduce(MPI_IN_PLACE, &difference.norm, 1, MPI_DOUBLE, MPI_SUM, ranks);
  EXPECT_TRUE(problem.is_transposition ? difference.error == 0 : difference.is_rounding(problem.is_single));

  const std::array found_once = found;
  const bool is_ours = execute_plan(plan, found[0].at(0), found[out].at(0));
  if (is_ours) {
    std::vector<Index> whole(room);
    std::iota(whole.begin(), whole.end(), 0);
    EXPECT_EQ(found_once[out].change_since(before[out], problem.in_place ? whole : result), "");
    EXPECT_EQ(found_once[1 - out].change_since(before[1 - out], {}), "");
  }
  layer.call<void>("destroy_plan", plan);
  real.call<void>("destroy_plan", reference);
  return is_ours;
}

/// Ranks that outnumber the cores are slow to agree, so they get fewer problems.
void compare_many(unsigned first_seed, const char* transport, const char* ranks_per_node) {
  setenv("POOLFFT_FFTW_PLANS", "all", 1);
  setenv("POOLFFT_TRANSPORT", transport, 1);
  setenv("POOLFFT_RANKS_PER_NODE", ranks_per_node, 1);
  Library{false, true}.call<void>("mpi_init");
  Library{true, true}.call<void>("mpi_init");
  // Each communicator gets a runtime of its own, which reads the variables.
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks);
  const unsigned size = size_of(ranks);
  const unsigned problems = size <= 2 ? 250 : 120 / size;
  unsigned computed = 0;
  for (unsigned number = 0; number < problems; ++number) {
    const unsigned seed = first_seed + 1000 * size + number;
    Dice dice{seed};
    const SlabCase problem{dice, size_of(ranks)};
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + problem.description());
    computed += compare_on_ranks(problem, dice, ranks) ? 1 : 0;
  }
  MPI_Comm_free(&ranks);
  EXPECT_GT(computed, problems / 2);
  if (rank_in(MPI_COMM_WORLD) == 0) std::printf("poolfft computed %u of %u\n", computed, problems);
}

TEST(FftwMpiLayer, AgreesWithFftwOnOneNode) { compare_many(0, "auto", "0"); }
TEST(FftwMpiLayer, AgreesWithFftwByMessages) { compare_many(10000, "messages", "0"); }
TEST(FftwMpiLayer, AgreesWithFftwOnNodesOfTwo) { compare_many(20000, "shared", "2"); }

}  // namespace
}  // namespace poolfft::fftw
