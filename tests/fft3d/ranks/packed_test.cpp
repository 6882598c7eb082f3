// Spectra that are spheres, or the host's lists of modes.
#include <cstring>
#include <set>

#include "field.hpp"

namespace poolfft {
namespace {

using AnyRanksPacked = RouteTest;
ON_EVERY_ROUTE(AnyRanksPacked);

template <class P>
std::vector<Index3> modes_of_all(const P& plan) {
  std::vector<Index3> modes(plan.spectrum_shape()[2]);
  for (const Point point : plan.output_points()) modes[point.index[2]] = point.wavenumber;
  MPI_Allreduce(MPI_IN_PLACE, modes.data(), static_cast<int>(3 * modes.size()), MPI_INT64_T, MPI_SUM,
                MPI_COMM_WORLD);
  return modes;
}

/// The packed transforms by way of whole complex ones.
struct Unpacked {
  [[nodiscard]] Index position(const Index3& mode, Index sign) const {
    Index sum = 0;
    for (int axis = 0; axis < 3; ++axis)
      sum += (sign * mode[axis] + shape[axis]) % shape[axis] * dense_strides(shape)[axis];
    return sum;
  }
  [[nodiscard]] oracle::Grid forward(const oracle::Grid& field) const {
    const oracle::Grid whole = oracle::transform(field, shape, oracle::Sign::forward);
    oracle::Grid packed;
    for (const Index3& mode : modes) packed.push_back(whole[position(mode, 1)]);
    return packed;
  }
  [[nodiscard]] oracle::Grid backward(const oracle::Grid& packed) const {
    oracle::Grid whole(shape.product());
    for (std::size_t mode = 0; mode < modes.size() && is_real; ++mode)
      whole[position(modes[mode], -1)] = std::conj(packed[mode]);
    for (std::size_t mode = 0; mode < modes.size(); ++mode) whole[position(modes[mode], 1)] = packed[mode];
    whole = oracle::scaled(oracle::transform(whole, shape, oracle::Sign::backward), 1.0L / shape.product());
    for (oracle::Exact& value : whole) value = is_real ? value.real() : value;
    return whole;
  }

  Index3 shape;
  bool is_real;
  std::vector<Index3> modes;
};

/// Some modes of some columns, each column on any rank, in no order, as indices or as wavenumbers.
std::vector<Index3> random_list(Dice& dice, const Index3& shape, bool is_real) {
  std::vector<Index3> own;
  for (Index y = 0; y < shape[1]; ++y) {
    for (Index x = 0; x < (is_real ? shape[2] / 2 + 1 : shape[2]); ++x) {
      const Index holder = dice.between(y + x == 0 ? 0 : -world_size(), world_size() - 1);
      for (Index z = 0; z < shape[0]; ++z) {
        const Index3 mode{dice.one_in(2) ? z : wavenumber(z, shape[0]), wavenumber(y, shape[1]), x};
        const Index place = dice.between(0, 1000);
        if ((z == 0 || place % 3 != 0) && holder == world_rank())
          own.insert(own.begin() + place % (std::ssize(own) + 1), mode);
      }
    }
  }
  return own;
}

template <class T>
void expect_right_packed(const Runtime& runtime, Dice& dice) {
  using Mode = typename Plan<T>::output_type;
  constexpr bool is_real = std::is_floating_point_v<T>;
  const bool is_sphere = dice.one_in(2);
  const Index3 shape{dice.one_in(6) ? 1 : dice.between(7, 12), dice.between(is_sphere ? 7 : 1, 12),
                     dice.between(is_sphere ? 7 : 1, 12)};
  PlanOptions options = random_layout(dice, shape, shape);
  options.output = {};
  options.output_strides = {};
  const std::vector<Index3> list = random_list(dice, shape, is_real);
  if (is_sphere) {
    options.sphere = {
        dice.pick({1.0, 2.5, 3.0}), {0, is_real ? 0 : 0.25, 0}, {{{1, 0, 0}, {0.3, 1.1, 0}, {0, 0, 1}}}};
  } else {
    options.mode_list = list;
  }
  const Plan<T> plan{runtime, shape, options};
  const Unpacked unpacked{shape, is_real, modes_of_all(plan)};
  for (const Point point : plan.output_points()) {
    if (!is_sphere) {
      EXPECT_EQ(unpacked.position(point.wavenumber, 1), unpacked.position(list.at(point.offset), 1));
    }
  }
  const Arrays arrays = dice.pick({Arrays::host, Arrays::library});
  auto field = Field<T>::input_of(plan, arrays);
  auto potential = Field<T>::input_of(plan, arrays);
  auto packed = Field<Mode>::output_of(plan, arrays);

  const oracle::Grid values = field.randomize(1);
  plan.forward(field.data(), packed.data());
  EXPECT_TRUE(packed.holds(unpacked.forward(values), 4)) << "forward";
  const oracle::Grid modes = packed.randomize(2);
  plan.backward(packed.data(), field.data());
  EXPECT_TRUE(field.holds(unpacked.backward(modes), 4)) << "backward";

  const auto by_wavenumbers = [](const Tile& tile, auto view) {
    for (const Row row : tile) {
      EXPECT_TRUE(tile.is_packed() && std::isnan(row.ky));
      for (Index i = 0; i < tile.row_length(); ++i)
        view[row][i] *= static_cast<float>(100 + 7 * tile.kz()[i] + 3 * tile.ky()[i] + tile.kx()[i]);
    }
  };
  const auto weighed_modes = [&](oracle::Grid grid) {
    for (std::size_t mode = 0; mode < grid.size(); ++mode) {
      const auto [z, y, x] = unpacked.modes[mode];
      grid[mode] *= static_cast<long double>(100 + 7 * z + 3 * y + x);
    }
    return grid;
  };
  const auto multiply = [](const Tile& tile, auto view, auto factors) {
    for (const Row row : tile) {
      for (Index i = 0; i < tile.row_length(); ++i) view[row][i] *= factors[row][i];
    }
  };
  oracle::Grid product = potential.randomize(3);
  const oracle::Grid in_space = unpacked.backward(weighed_modes(modes));
  for (std::size_t point = 0; point < product.size(); ++point) product[point] *= in_space[point];
  field.randomize(1);
  Graph graph{runtime};
  graph.apply(plan.output_domain(), movable(by_wavenumbers), writes(packed.data()));
  graph.through_space(plan, packed.data(), packed.data(),
                      with_arrays(movable(multiply), reads(potential.data())));
  graph.apply(plan.output_domain(), by_wavenumbers, writes(packed.data()));
  graph.convolve(plan, field.data(), field.data(), by_wavenumbers);
  runtime.submit(graph).wait();
  EXPECT_TRUE(packed.holds(weighed_modes(unpacked.forward(product)), 16)) << "through space";
  EXPECT_TRUE(field.holds(unpacked.backward(weighed_modes(unpacked.forward(values))), 16)) << "convolution";
}

TEST_P(AnyRanksPacked, AreTheWholeTransformsAtTheirModes) {
  const Runtime runtime{MPI_COMM_WORLD, routed()};
  for (int seed = 0; seed < (world_size() == 1 ? 40 : world_size() < 5 ? 12 : 4) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{seed * 1000 + world_size() * 20 + std::strlen(GetParam().name)};
    seed % 2 == 0 ? expect_right_packed<std::complex<float>>(runtime, dice)
                  : expect_right_packed<double>(runtime, dice);
  }
}

TEST(AnyRanksSpheres, HoldTheirModesInEvenSharesAndInOneOrder) {
  const Sphere sphere{11.3, {0.5, 0, -0.25}, {{{1, 0.2, 0}, {0, 1, 0}, {0.4, 0, 0.9}}}};
  const Plan<Complex> plan{Runtime{MPI_COMM_WORLD}, {48, 48, 48}, {.sphere = sphere}};
  std::set<Index3> expected;
  for (const Point point : Points{{{}, {48, 48, 48}}, {}, {48, 48, 48}}) {
    const double z = static_cast<double>(point.wavenumber[0]) + 0.5;
    const auto y = static_cast<double>(point.wavenumber[1]);
    const double x = static_cast<double>(point.wavenumber[2]) - 0.25;
    if (std::hypot(z + 0.4 * x, 0.2 * z + y, 0.9 * x) <= 11.3) expected.insert(point.wavenumber);
  }
  const std::vector<Index3> modes = modes_of_all(plan);
  EXPECT_EQ(modes.size(), expected.size());
  EXPECT_TRUE(std::set(modes.begin(), modes.end()) == expected);
  EXPECT_LE(plan.output_box().size() * world_size(), 1.05 * modes.size());
  const Plan<Complex> alone{Runtime{}, {48, 48, 48}, {.sphere = sphere}};
  for (const Point point : alone.output_points()) ASSERT_EQ(point.wavenumber, modes[point.offset]);

  const Plan<double> real{Runtime{MPI_COMM_WORLD}, {8, 8, 8}, {.sphere = Sphere{1}}};
  EXPECT_EQ(real.spectrum_shape(), (Index3{1, 1, 4}));
}

TEST(AnyRanksSpheres, KeepAShellThatLiesOnTheirSurface) {
  const Runtime runtime{MPI_COMM_WORLD};
  // Three times 0.1 rounds to more than 0.3.
  const Sphere scaled{0.3, {}, {{{0.1, 0, 0}, {0, 0.1, 0}, {0, 0, 0.1}}}};
  const Plan<Complex> plan{runtime, {8, 8, 8}, {.sphere = scaled}};
  EXPECT_EQ(plan.spectrum_shape(), (Index3{1, 1, 123}));
}

TEST(AnyRanksSpheres, SendOnlyTheirSticks) {
  const Plan<Complex> plan{Runtime{MPI_COMM_WORLD, {.policy = "static", .transport = "messages"}},
                           {32, 32, 32},
                           {.sphere = Sphere{2}}};
  auto packed = plan.make_output();
  auto field = plan.make_input();
  plan.backward(packed, field);
  constexpr Index sticks = 13;
  EXPECT_LE(plan.statistics().bytes_sent(), sticks * 32 * Index{sizeof(Complex)});
}

TEST(AnyRanksSpheres, AndListsThatCannotBeAreRefused) {
  const Runtime runtime{MPI_COMM_WORLD};
  const auto is_refused = [&](const PlanOptions& options, const char* mention) {
    return refuses(
        ErrorKind::argument,
        [&] {
          const Plan<double> plan{runtime, {8, 8, 8}, options};
        },
        mention);
  };
  const auto on_last_rank = [](const std::vector<Index3>& modes) {
    return world_rank() + 1 == world_size() ? modes : std::vector<Index3>{};
  };
  EXPECT_TRUE(is_refused({.mode_list = on_last_rank({{7, 1, 2}, {0, 0, 0}, {-1, 1, 2}})},
                         "(-1, 1, 2) is listed twice"));
  EXPECT_TRUE(is_refused({.mode_list = on_last_rank({{0, 8, 2}})}, "(0, 8, 2) is out of range"));
  EXPECT_TRUE(is_refused({.mode_list = on_last_rank({{0, -5, 2}})}, "along y it must be from -4 to 7"));
  EXPECT_TRUE(is_refused({.mode_list = on_last_rank({{0, 0, -1}})}, "along x it must be from 0 to 4"));
  EXPECT_TRUE(is_refused({.mode_list = on_last_rank({})}, "no modes"));
  EXPECT_TRUE(is_refused({.sphere = Sphere{4}}, "does not fit"));
  EXPECT_TRUE(is_refused({.sphere = Sphere{1e300}}, "does not fit"));
  EXPECT_TRUE(is_refused({.sphere = Sphere{NAN}}, "finite"));
  EXPECT_TRUE(is_refused({.sphere = Sphere{-1}}, "a cutoff of 0 or more"));
  EXPECT_TRUE(is_refused({.sphere = Sphere{2, {0.5, 0, 0}}}, "no shift"));
  EXPECT_TRUE(is_refused({.sphere = Sphere{2, {}, {}}}, "independent"));
  EXPECT_TRUE(is_refused({.modes = {4, 4, 4}, .sphere = Sphere{2}}, "cannot have modes"));
  EXPECT_TRUE(is_refused({.real_axis = 0, .sphere = Sphere{2}}, "another real_axis"));
  EXPECT_TRUE(is_refused({.sphere = Sphere{2}, .mode_list = on_last_rank({{0, 0, 0}})}, "cannot have both"));
  const Plan<double> plan{runtime, {8, 8, 8}, {.sphere = Sphere{2}}};
  auto field = plan.make_input();
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { plan.convolve(field, field, whole_lines(0, [](const Tile&, auto) {})); },
      "no whole lines"));
  if (world_size() == 1) return;
  EXPECT_TRUE(is_refused({.mode_list = std::vector<Index3>{{world_rank(), 2, 3}}}, "(ky, kx) = (2, 3)"));
  EXPECT_TRUE(is_refused({.sphere = Sphere{world_rank() == 1 ? 2.5 : 2}}, "the sphere is 2 "));
}

}  // namespace
}  // namespace poolfft
