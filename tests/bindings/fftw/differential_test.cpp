// Random problems through every entry for one process, against the real FFTW.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <thread>

#include "fftw/plans.hpp"
#include "harness.hpp"

namespace poolfft::fftw {
namespace {

enum class Entry { fixed_rank, basic, many, guru, guru64 };

struct Case {
  /// As the advanced interface states it.
  struct Array {
    std::vector<int> lengths;
    int stride = 1;
    int distance = 1;
    bool is_dense = true;

    [[nodiscard]] const int* embedding() const { return is_dense ? nullptr : lengths.data(); }
  };

  explicit Case(Dice& dice)
      : is_single(dice.one_in(2)),
        family(static_cast<Family>(dice.between(0, 3))),
        entry(static_cast<Entry>(dice.between(0, 4))),
        in_fortran(entry != Entry::guru64 && !(entry == Entry::guru && family == r2r) && dice.one_in(3)),
        in_place(dice.one_in(2)),
        sign(dice.among({FFTW_FORWARD, FFTW_BACKWARD})),
        flags(FFTW_ESTIMATE | dice.among({0U, 0U, FFTW_DESTROY_INPUT, FFTW_PRESERVE_INPUT})),
        rank(entry == Entry::fixed_rank ? dice.between(1, 3)
                                        : dice.among({0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5})) {
    if (is_real() && in_place) rank = std::max(rank, 1);
    const int batch_rank = entry >= Entry::guru ? dice.between(0, 3) : 1;
    int room = dice.one_in(12) ? 30000 : 1500;
    for (int axis = 0; axis < rank + batch_rank; ++axis) {
      int length = dice.one_in(4) ? dice.among({16, 30, 32, 48, 64, 97, 131, 256}) : dice.between(1, 12);
      if (axis >= rank && entry <= Entry::basic) length = 1;
      length = std::min(length, std::max(room, 2));
      room /= length;
      axes.push_back({length, 0, 0});
      if (axis < rank) n.push_back(length);
      if (axis < rank) kinds.push_back(random_kind(dice));
      if (family == r2r && axis < rank && length == 1 && kinds.back() == FFTW_REDFT00)
        kinds.back() = FFTW_REDFT10;
    }
    entry >= Entry::guru ? lay_out_freely(dice) : lay_out_in_rows(dice);
  }

  [[nodiscard]] bool is_real() const { return family == dft_r2c || family == dft_c2r; }
  /// Side 0 is the input.
  [[nodiscard]] int reals_in_element(int side) const {
    return family == dft || family == (side == 0 ? dft_c2r : dft_r2c) ? 2 : 1;
  }
  [[nodiscard]] int length(int side, int axis) const {
    return is_real() && axis == rank - 1 && reals_in_element(side) == 2 ? axes[axis].n / 2 + 1 : axes[axis].n;
  }
  [[nodiscard]] int padded_length(int side, int axis) const {
    const bool is_padded = is_real() && in_place && axis == rank - 1 && reals_in_element(side) == 1;
    return is_padded ? 2 * (axes[axis].n / 2 + 1) : length(side, axis);
  }
  int& stride(int side, int axis) { return side == 0 ? axes[axis].is : axes[axis].os; }

  void lay_out_in_rows(Dice& dice) {
    const Dice same_for_both = dice;
    for (const int side : {0, 1}) {
      if (in_place) dice = same_for_both;
      Array& array = arrays[side];
      array.is_dense = entry != Entry::many || (!in_fortran && dice.one_in(2));
      const bool is_interleaved = entry == Entry::many && dice.one_in(3);
      int pitch = array.stride = is_interleaved ? axes.back().n : 1;
      array.lengths.resize(rank);
      for (int axis = rank - 1; axis >= 0; --axis) {
        const int extra = array.is_dense ? 0 : dice.between(0, 1);
        array.lengths[axis] =
            padded_length(side, axis) + extra * (axis == rank - 1 ? 2 / reals_in_element(side) : 1);
        stride(side, axis) = pitch;
        pitch *= array.lengths[axis];
      }
      stride(side, rank) = array.distance = is_interleaved ? 1 : pitch;
    }
  }

  void lay_out_freely(Dice& dice) {
    // FFTW's own planner recurses without end on some problems whose strides differ in sign.
    const int direction = dice.one_in(8) && !(is_real() && in_place) ? -1 : 1;
    const bool is_alike = in_place && !dice.one_in(10);
    const Dice same_for_both = dice;
    for (const int side : {0, 1}) {
      if (is_alike) dice = same_for_both;
      std::vector<int> order(axes.size());
      std::iota(order.begin(), order.end(), 0);
      for (int place = 1; place < std::ssize(order); ++place)
        std::swap(order[place], order[dice.between(0, place)]);
      if (is_real() && in_place)
        std::stable_partition(order.begin(), order.end(), [&](int axis) { return axis == rank - 1; });
      int pitch = dice.one_in(6) && !(is_real() && in_place) ? 2 : 1;
      for (const int axis : order) {
        const bool is_row = is_real() && axis == rank - 1;
        stride(side, axis) = direction * pitch;
        pitch *= padded_length(side, axis) + (dice.one_in(4) && !is_row ? 1 : 0);
      }
    }
  }

  /// Of each real of an array, from its first element.
  [[nodiscard]] std::vector<Index> offsets(int side) const {
    std::vector<Index> all(reals_in_element(side));
    std::iota(all.begin(), all.end(), 0);
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
      const Index step = (side == 0 ? axes[axis].is : axes[axis].os) * reals_in_element(side);
      const std::size_t known = all.size();
      for (std::size_t index = known; index < known * length(side, axis); ++index)
        all.push_back(all[index - known] + step);
    }
    return all;
  }

  /// Calls `planner` with the arguments that follow the arrays.
  template <class Planner>
  void* with_tail(Planner planner) const {
    return family == dft   ? planner(sign, flags)
           : family == r2r ? planner(kinds.data(), flags)
                           : planner(flags);
  }

  void* plan_in_c(const Library& library, Entry by, void* in, void* out) const {
    const std::string& name = family_names[family];
    const int batch_rank = static_cast<int>(axes.size()) - rank;
    std::vector<fftw_iodim64> wide;
    for (const fftw_iodim& axis : axes) wide.push_back({axis.n, axis.is, axis.os});
    if (by == Entry::fixed_rank && family == r2r) {
      if (rank == 1) return library.call("plan_r2r_1d", n[0], in, out, kinds[0], flags);
      if (rank == 2) return library.call("plan_r2r_2d", n[0], n[1], in, out, kinds[0], kinds[1], flags);
      return library.call("plan_r2r_3d", n[0], n[1], n[2], in, out, kinds[0], kinds[1], kinds[2], flags);
    }
    return with_tail([&](auto... tail) {
      if (by == Entry::basic) return library.call("plan_" + name, rank, n.data(), in, out, tail...);
      if (by == Entry::many) {
        return library.call("plan_many_" + name, rank, n.data(), axes.back().n, in, arrays[0].embedding(),
                            arrays[0].stride, arrays[0].distance, out, arrays[1].embedding(),
                            arrays[1].stride, arrays[1].distance, tail...);
      }
      if (by == Entry::guru)
        return library.call("plan_guru_" + name, rank, axes.data(), batch_rank, axes.data() + rank, in, out,
                            tail...);
      if (by == Entry::guru64)
        return library.call("plan_guru64_" + name, rank, wide.data(), batch_rank, wide.data() + rank, in, out,
                            tail...);
      if (rank == 1) return library.call("plan_" + name + "_1d", n[0], in, out, tail...);
      if (rank == 2) return library.call("plan_" + name + "_2d", n[0], n[1], in, out, tail...);
      return library.call("plan_" + name + "_3d", n[0], n[1], n[2], in, out, tail...);
    });
  }

  void* plan_in_fortran(const Library& library, const std::string& suffix, void* in, void* out) const {
    const auto reverse = [](const auto& values) { return std::vector<int>(values.rbegin(), values.rend()); };
    const std::vector<int> m = reverse(n);
    const std::vector<int> k = reverse(kinds);
    std::array<std::vector<int>, 3> columns;
    for (const fftw_iodim& axis : axes) {
      for (const int column : {0, 1, 2})
        columns[column].push_back(std::array{axis.n, axis.is, axis.os}[column]);
    }
    const int batch_rank = static_cast<int>(axes.size()) - rank;
    void* plan = nullptr;
    const auto call = [&](const std::string& prefix, const std::string& ending, auto... arguments) {
      const std::string name = prefix + family_names[family] + ending + suffix;
      if (family == dft) return library.call_fortran(name, &plan, arguments..., &sign, &flags);
      if (family != r2r) return library.call_fortran(name, &plan, arguments..., &flags);
      if (ending == "_2d") return library.call_fortran(name, &plan, arguments..., &k[0], &k[1], &flags);
      if (ending == "_3d")
        return library.call_fortran(name, &plan, arguments..., &k[0], &k[1], &k[2], &flags);
      return library.call_fortran(name, &plan, arguments..., k.data(), &flags);
    };
    if (entry == Entry::basic) {
      call("plan_", "", &rank, m.data(), in, out);
    } else if (entry == Entry::many) {
      call("plan_many_", "", &rank, m.data(), &axes.back().n, in, reverse(arrays[0].lengths).data(),
           &arrays[0].stride, &arrays[0].distance, out, reverse(arrays[1].lengths).data(), &arrays[1].stride,
           &arrays[1].distance);
    } else if (entry == Entry::guru) {
      call("plan_guru_", "", &rank, columns[0].data(), columns[1].data(), columns[2].data(), &batch_rank,
           columns[0].data() + rank, columns[1].data() + rank, columns[2].data() + rank, in, out);
    } else if (rank == 1) {
      call("plan_", "_1d", &m[0], in, out);
    } else {
      rank == 2 ? call("plan_", "_2d", &m[0], &m[1], in, out)
                : call("plan_", "_3d", &m[0], &m[1], &m[2], in, out);
    }
    return plan;
  }

  [[nodiscard]] std::string description() const {
    std::string text =
        family_names[family] + (in_place ? " in place" : "") + " of rank " + std::to_string(rank);
    for (const fftw_iodim& axis : axes) text += " " + to_string(Index3{axis.n, axis.is, axis.os});
    return text;
  }

  bool is_single;
  Family family;
  Entry entry;
  bool in_fortran;
  bool in_place;
  int sign;
  unsigned flags;
  int rank;
  std::vector<int> n;
  std::vector<fftw_r2r_kind> kinds;
  /// The batch comes last.
  std::vector<fftw_iodim> axes;
  std::array<Array, 2> arrays;
};

/// Whether poolfft computed it.
bool compare(const Case& problem, Dice& dice) {
  std::array offsets{problem.offsets(0), problem.offsets(1)};
  // Even, so that complex values stay aligned.
  const Index origin = -std::min(std::ranges::min(offsets[0]), std::ranges::min(offsets[1])) / 2 * 2 + 2;
  const Index size = origin + std::max(std::ranges::max(offsets[0]), std::ranges::max(offsets[1])) + 1;
  for (std::vector<Index>& side : offsets)
    std::ranges::for_each(side, [&](Index& offset) { offset += origin; });
  const Index shift = (problem.flags & FFTW_UNALIGNED) != 0 ? dice.between(0, 3) : 0;
  const std::array before{Reals{problem.is_single, size, shift, 1}, Reals{problem.is_single, size, shift, 2}};
  const std::array expected = before;
  const std::array found = before;
  const int out = problem.in_place ? 0 : 1;

  const Library real{problem.is_single, true};
  void* const reference = problem.plan_in_c(real, std::max(problem.entry, Entry::many),
                                            expected[0].at(origin), expected[out].at(origin));
  // Null arrays count as in place, and others may be replaced by any that are aligned alike.
  const bool on_new_arrays = dice.one_in(2);
  const bool on_null = on_new_arrays && problem.in_place && (shift != 0 || origin % 4 == 0) && dice.one_in(2);
  const auto planned = [&](int side) {
    return on_null ? nullptr : (on_new_arrays ? before : found)[side].at(origin);
  };
  const Library layer{problem.is_single, false};
  const std::string suffix = dice.among({"_", "__"});
  void* plan = problem.in_fortran ? problem.plan_in_fortran(layer, suffix, planned(0), planned(out))
                                  : problem.plan_in_c(layer, problem.entry, planned(0), planned(out));
  EXPECT_EQ(plan == nullptr, reference == nullptr);
  if (plan == nullptr || reference == nullptr) return false;

  real.call<void>("execute", reference);
  const std::string execute = on_new_arrays ? "execute_" + family_names[problem.family] : "execute";
  if (problem.in_fortran && on_new_arrays)
    layer.call_fortran(execute + suffix, &plan, found[0].at(origin), found[out].at(origin));
  if (problem.in_fortran && !on_new_arrays) layer.call_fortran(execute + suffix, &plan);
  if (!problem.in_fortran && on_new_arrays)
    layer.call<void>(execute, plan, found[0].at(origin), found[out].at(origin));
  if (!problem.in_fortran && !on_new_arrays) layer.call<void>(execute, plan);
  EXPECT_TRUE(Difference(found[out], expected[out], offsets[1]).is_rounding(problem.is_single));

  const std::array found_once = found;
  const bool is_ours = execute_plan(plan, found[0].at(origin), found[out].at(origin));
  if (is_ours) {
    std::array<std::vector<Index>, 2> written;
    const bool may_destroy = problem.family == dft_c2r || (problem.flags & FFTW_DESTROY_INPUT) != 0;
    if (problem.in_place || (may_destroy && (problem.flags & FFTW_PRESERVE_INPUT) == 0))
      written[0] = offsets[0];
    written[out].insert(written[out].end(), offsets[1].begin(), offsets[1].end());
    for (const int side : {0, 1}) EXPECT_EQ(found_once[side].change_since(before[side], written[side]), "");
  }
  problem.in_fortran ? layer.call_fortran("destroy_plan" + suffix, &plan)
                     : layer.call<void>("destroy_plan", plan);
  real.call<void>("destroy_plan", reference);
  return is_ours;
}

void use_threads(int count) {
  fftw_plan_with_nthreads(count);
  fftwf_plan_with_nthreads(count);
}

class FftwLayer : public testing::Test {
 protected:
  static void SetUpTestSuite() {  // NOLINT(readability-identifier-naming)
    setenv("POOLFFT_FFTW_PLANS", "all", 1);
    fftw_init_threads();
    fftwf_init_threads();
  }
  void TearDown() override { use_threads(1); }
};

TEST_F(FftwLayer, AgreesWithFftwOnRandomProblems) {
  constexpr unsigned problems = 4000;
  std::map<std::tuple<Family, Entry, bool>, int> computed;
  unsigned total = 0;
  for (unsigned seed = 0; seed < problems && !HasFailure(); ++seed) {
    Dice dice{seed};
    Case problem{dice};
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + problem.description());
    if (dice.one_in(4)) problem.flags |= FFTW_UNALIGNED;
    use_threads(dice.one_in(8) ? dice.between(2, 3) : 1);
    const bool is_ours = compare(problem, dice);
    computed[{problem.family, problem.entry, problem.in_fortran}] += is_ours ? 1 : 0;
    total += is_ours ? 1 : 0;
  }
  EXPECT_GT(total, problems / 2);
  for (const auto& [entry, count] : computed) EXPECT_GT(count, 0);
  std::printf("poolfft computed %u of %u\n", total, problems);
}

TEST_F(FftwLayer, OnePlanRunsOnManyThreadsAtOnce) {
  constexpr int n = 24;
  constexpr Index size = 2 * n * n * n;
  std::vector<Index> all(size);
  std::iota(all.begin(), all.end(), 0);
  const auto complex = [](const Reals& reals) { return static_cast<fftw_complex*>(reals.at(0)); };
  for (const int workers : {1, 2}) {
    use_threads(workers);
    fftw_plan plan = fftw_plan_dft_3d(n, n, n, nullptr, nullptr, FFTW_FORWARD, FFTW_ESTIMATE);
    std::vector<std::thread> threads;
    for (unsigned seed = 0; seed < 4; ++seed) {
      const Reals expected{false, size, 0, seed};
      Library{false, true}.call<void>("execute_dft", plan, expected.at(0), expected.at(0));
      threads.emplace_back([&, expected, seed] {
        for (int call = 0; call < 20; ++call) {
          const Reals found{false, size, 0, seed};
          EXPECT_TRUE(execute_plan(plan, complex(found), complex(found)));
          EXPECT_TRUE(Difference(found, expected, all).is_rounding(false));
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    fftw_destroy_plan(plan);
  }
}

TEST_F(FftwLayer, WisdomPrintingAndCostsWorkOnItsPlans) {
  const Reals data{false, 2 * 20 * 30, 0, 0};
  auto* const array = static_cast<fftw_complex*>(data.at(0));
  const auto plan_with = [&](unsigned flags) {
    return fftw_plan_dft_2d(20, 30, array, array, FFTW_FORWARD, flags);
  };
  fftw_forget_wisdom();
  EXPECT_EQ(plan_with(FFTW_PATIENT | FFTW_WISDOM_ONLY), nullptr);
  fftw_destroy_plan(plan_with(FFTW_PATIENT));
  char* const wisdom = fftw_export_wisdom_to_string();
  fftw_forget_wisdom();
  EXPECT_EQ(fftw_import_wisdom_from_string(wisdom), 1);
  std::free(wisdom);

  fftw_plan plan = plan_with(FFTW_PATIENT | FFTW_WISDOM_ONLY);
  ASSERT_NE(plan, nullptr);
  EXPECT_TRUE(execute_plan(plan));
  char* const text = fftw_sprint_plan(plan);
  EXPECT_NE(std::strstr(text, "dft"), nullptr);
  std::free(text);
  EXPECT_GT(fftw_estimate_cost(plan), 0);
  fftw_destroy_plan(plan);
}

TEST_F(FftwLayer, BadArgumentsGiveNoPlan) {
  const std::array<int, 2> negative{8, -8};
  const std::array<int, 2> square{8, 8};
  std::array<double, 256> reals{};
  std::array<fftw_complex, 64> spectrum{};
  EXPECT_EQ(fftw_plan_dft_r2c(2, negative.data(), reals.data(), spectrum.data(), FFTW_ESTIMATE), nullptr);
  EXPECT_EQ(fftw_plan_dft_r2c(-1, nullptr, reals.data(), spectrum.data(), FFTW_ESTIMATE), nullptr);
  EXPECT_EQ(fftw_plan_dft_1d(0, nullptr, nullptr, FFTW_FORWARD, FFTW_ESTIMATE), nullptr);
  EXPECT_EQ(
      fftw_plan_dft_c2r(2, square.data(), spectrum.data(), reals.data(), FFTW_ESTIMATE | FFTW_PRESERVE_INPUT),
      nullptr);
  fftw_destroy_plan(nullptr);
}

TEST_F(FftwLayer, APlanThatIsMadeAgainUsesItsOwnArraysAndSign) {
  for (const int sign : {FFTW_FORWARD, FFTW_FORWARD, FFTW_BACKWARD}) {
    std::array<fftw_complex, 8> line{{{0, 0}, {1, 0}}};
    fftw_plan plan = fftw_plan_dft_1d(8, line.data(), line.data(), sign, FFTW_ESTIMATE);
    EXPECT_TRUE(execute_plan(plan));
    EXPECT_NEAR(line[2][1], sign, 1e-15);
    fftw_destroy_plan(plan);
  }
}

TEST_F(FftwLayer, LargeArraysStartOnACacheLine) {
  std::vector<double*> arrays;
  for (std::size_t count = 20000; count < 20008; ++count) arrays.push_back(fftw_alloc_real(count));
  for (double* array : arrays) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(array) % 64, 0);
    fftw_free(array);
  }
  fftw_free(fftw_malloc(8));
  fftw_free(nullptr);
}

TEST_F(FftwLayer, LeavesInterleavedArraysToFftw) {
  const int n = 64;
  const Reals data{false, 4 * n, 0, 0};
  auto* const array = static_cast<fftw_complex*>(data.at(0));
  double sum = 0;
  for (int index = 0; index < n; ++index) sum += array[2 * index][0];
  fftw_plan plan = fftw_plan_many_dft(1, &n, 1, array, nullptr, 2, 0, array + 1, nullptr, 2, 0, FFTW_FORWARD,
                                      FFTW_ESTIMATE);
  EXPECT_FALSE(execute_plan(plan));
  fftw_execute(plan);
  EXPECT_NEAR(array[1][0], sum, 1e-13);
  fftw_destroy_plan(plan);
}

}  // namespace
}  // namespace poolfft::fftw
