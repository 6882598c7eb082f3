// Batches of small grids and long lines, whose tasks see their arrays as other grids than the caller does.
#include <numbers>
#include <span>

#include "trial.hpp"

namespace poolfft {
namespace {

template <class T>
void expect_right_batch(const Runtime& runtime, const Index3& shape, Index gap) {
  using Mode = typename Plan<T>::output_type;
  constexpr Index count = 37;
  const Plan<T> plan{runtime, shape};
  const Index size = shape.product();
  const Index modes = plan.spectrum_shape().product();
  const std::vector<T> values = oracle::random_values<T>(count * (size + gap), 1);
  std::vector<Mode> spectra(count * modes);
  std::vector<T> again = values;
  plan.forward_batch({values.data(), count, size + gap}, {spectra.data(), count, modes});
  EXPECT_LT(plan.statistics().tasks(), count);
  for (Index grid = 0; grid < count; ++grid) {
    const oracle::Grid field = oracle::exact(std::span{values}.subspan(grid * (size + gap), size));
    ASSERT_LE(oracle::relative_error(std::span{spectra}.subspan(grid * modes, modes),
                                     std::is_same_v<T, Mode>
                                         ? oracle::transform(field, shape, oracle::Sign::forward)
                                         : oracle::real_to_complex(field, shape)),
              oracle::error_bound<T>(size))
        << shape << ", grid " << grid;
    std::fill_n(&again[grid * (size + gap)], size, T{});
  }
  plan.backward_batch({spectra.data(), count, modes}, {again.data(), count, size + gap});
  EXPECT_LE(oracle::relative_error(again, oracle::exact(values)), 2 * oracle::error_bound<T>(size)) << shape;
  if constexpr (std::is_same_v<T, Mode>) {
    plan.backward_batch({spectra.data(), count, modes}, {spectra.data(), count, modes});
    EXPECT_LE(oracle::relative_error(std::span{spectra}.last(size),
                                     oracle::exact(std::span{values}.last(size + gap).first(size))),
              2 * oracle::error_bound<T>(size));
  }
}

TEST(Batches, OfSmallGridsTakeFewTasks) {
  const Runtime runtime;
  for (const Index3 shape :
       {Index3{4, 4, 4}, {1, 6, 5}, {3, 1, 8}, {5, 1, 1}, {1, 1, 1}, {7, 9, 10}, {12, 13, 14}}) {
    for (const Index gap : {0, 3}) {
      expect_right_batch<Complex>(runtime, shape, gap);
      expect_right_batch<float>(runtime, shape, gap);
    }
  }
}

/// All fields lie in one array, and the places count its complex elements.
template <class T>
void expect_batch_as_single_calls(const Plan<T>& plan, const std::vector<std::pair<Index, Index>>& places) {
  std::vector<Complex> together = oracle::random_values<Complex>(4096, 1);
  std::vector<Complex> singly = together;
  std::vector<const T*> from;
  std::vector<Complex*> to;
  for (const auto& [source, result] : places) {
    plan.forward(reinterpret_cast<const T*>(&singly[source]), &singly[result]);
    from.push_back(reinterpret_cast<const T*>(&together[source]));
    to.push_back(&together[result]);
  }
  plan.forward_batch(from, to);
  EXPECT_LE(oracle::relative_error(together, oracle::exact(singly)), 4 * oracle::error_bound<T>(64));
}

std::vector<std::pair<Index, Index>> even_places(Index distance, Index first_result, Index result_distance) {
  std::vector<std::pair<Index, Index>> places;
  for (Index field = 0; field < 8; ++field)
    places.emplace_back(field * distance, first_result + field * result_distance);
  return places;
}

TEST(Batches, MayHalveOrShortenZOrPadTheirRows) {
  const Runtime runtime;
  expect_batch_as_single_calls(Plan<double>{runtime, {4, 4, 4}, {.real_axis = 0}}, even_places(32, 2048, 48));
  expect_batch_as_single_calls(Plan<Complex>{runtime, {4, 4, 4}, {.modes = {3, 0, 0}}},
                               even_places(64, 2048, 48));
  expect_batch_as_single_calls(Plan<Complex>{runtime, {4, 4, 4}, {.output_strides = Index3{20, 5, 1}}},
                               even_places(64, 2048, 80));
}

TEST(Batches, MayBeInPlaceBetweenUnlikeLayouts) {
  const Runtime runtime;
  expect_batch_as_single_calls(Plan<double>{runtime, {4, 4, 4}}, even_places(48, 0, 48));
  expect_batch_as_single_calls(Plan<Complex>{runtime, {4, 4, 4}, {.output_strides = Index3{1, 4, 16}}},
                               even_places(64, 0, 64));
}

TEST(Batches, MayBeUnevenlySpacedOrReadEarlierResults) {
  const Plan<Complex> plan{Runtime{}, {4, 4, 4}};
  expect_batch_as_single_calls(plan, {{0, 2048}, {64, 2112}, {192, 2176}});
  expect_batch_as_single_calls(plan, even_places(64, 64, 64));
}

/// Against one call for each field, there and back.
template <class AnyPlan>
void expect_right_interleaved(const Index3& shape, Index fields, PlanOptions options = {}, Index gap = 1) {
  SCOPED_TRACE(to_string(shape) + " with " + std::to_string(fields) + " fields");
  using Point = typename AnyPlan::input_type;
  using Mode = typename AnyPlan::output_type;
  const Runtime runtime{{.workers = 2}};
  const Index3 modes = AnyPlan{runtime, shape, options}.output_box().shape;
  // The gaps after rows and planes must stay as they are.
  const auto strides = [&](const Index3& of) {
    return Index3{(of[1] * (of[2] + gap) + 2 * gap) * fields, (of[2] + gap) * fields, fields};
  };
  options.input_strides = strides(shape);
  options.output_strides = strides(modes);
  const AnyPlan plan{runtime, shape, options};
  const double bound = 4 * oracle::error_bound<Point>(8 * shape.product());

  const std::vector<Point> values = oracle::random_values<Point>(shape[0] * strides(shape)[0], 1);
  std::vector<Mode> singly = oracle::random_values<Mode>(modes[0] * strides(modes)[0], 2);
  std::vector<Mode> together = singly;
  for (Index field = 0; field < fields; ++field) plan.forward(&values[field], &singly[field]);
  plan.forward_batch({values.data(), fields, 1}, {together.data(), fields, 1});
  EXPECT_EQ(plan.statistics().stages.size(), 2);
  EXPECT_LE(oracle::relative_error(together, oracle::exact(singly)), bound);

  std::vector<Point> expected = oracle::random_values<Point>(std::ssize(values), 3);
  std::vector<Point> again = expected;
  for (Index field = 0; field < fields; ++field) plan.backward(&singly[field], &expected[field]);
  const std::vector<Mode> spectra = together;
  plan.backward_batch({together.data(), fields, 1}, {again.data(), fields, 1});
  EXPECT_LE(oracle::relative_error(again, oracle::exact(expected)), bound);
  EXPECT_EQ(together, spectra);

  if constexpr (std::is_same_v<Point, Mode>) {
    together = values;
    singly = values;
    for (Index field = 0; field < fields; ++field) plan.forward(&singly[field], &singly[field]);
    plan.forward_batch({together.data(), fields, 1}, {together.data(), fields, 1});
    EXPECT_LE(oracle::relative_error(together, oracle::exact(singly)), bound);
  }
}

TEST(Batches, OfInterleavedFieldsTakeTwoSweeps) {
  for (const Index3 shape : {Index3{70, 6, 5}, {64, 1, 8}, {66, 7, 1}, {64, 20, 34}}) {
    for (const Index fields : {3, 12}) {
      expect_right_interleaved<Plan<Complex>>(shape, fields);
      expect_right_interleaved<Plan<float>>(shape, fields);
      expect_right_interleaved<Plan<double>>(shape, fields, {.real_axis = 1});
      // Small planes that adjoin go several at a time.
      expect_right_interleaved<Plan<Complex>>(shape, fields, {}, 0);
      expect_right_interleaved<Plan<float>>(shape, fields, {}, 0);
    }
  }
  using enum AxisKind;
  expect_right_interleaved<Plan<double>>({64, 9, 10}, 5, {.kinds = {dct2, none, periodic}});
  expect_right_interleaved<RealToRealPlan<double>>({64, 9, 10}, 5, {.kinds = {dst2, dct2, dct1}});
}

/// A few waves and impulses, whose spectrum is known at any length.
template <class T>
void expect_right_long_lines(const Runtime& runtime, const Index3& shape, int axis, bool in_place) {
  const Index length = shape[axis];
  PlanOptions options;
  options.kinds.fill(AxisKind::none);
  options.kinds[axis] = AxisKind::periodic;
  const Plan<T> plan{runtime, shape, options};
  std::vector<T> line(shape.product());
  oracle::Grid expected(line.size());
  for (Index first = 0; first < shape.product(); first += length) {
    for (const Index place : {Index{1}, 12345 + first / length, length - 77}) {
      line[first + place] = 1;
      for (Index k = 0; k < length; ++k)
        expected[first + k] +=
            std::polar(1.0L, -2 * std::numbers::pi_v<long double> * (place * k % length) / length);
    }
  }
  const oracle::Grid values = oracle::exact(line);
  std::vector<T> other(line.size());
  std::vector<T>& spectrum = in_place ? line : other;
  plan.forward(line, spectrum);
  EXPECT_LE(oracle::relative_error(spectrum, expected), oracle::error_bound<T>(length)) << shape;
  EXPECT_GT(plan.statistics().tasks(), 2 * shape.product() / length);
  plan.backward(spectrum, line);
  EXPECT_LE(oracle::relative_error(line, values), 2 * oracle::error_bound<T>(length)) << shape;
}

TEST(LongLines, AreManyTasks) {
  const Runtime runtime;
  expect_right_long_lines<Complex>(runtime, {1, 1, 1 << 16}, 2, false);
  expect_right_long_lines<Complex>(runtime, {1, 251 * 315, 1}, 1, true);
  expect_right_long_lines<std::complex<float>>(runtime, {2, 1, 100000}, 2, false);
}

TEST(LongLines, MayHaveGapsInTheirSpectrum) {
  constexpr Index length = 1 << 16;
  const Runtime runtime;
  const Plan<Complex> dense{runtime, {1, 1, length}};
  const Plan<Complex> spread{runtime, {1, 1, length}, {.output_strides = Index3{2 * length, 2 * length, 2}}};
  const std::vector<Complex> line = oracle::random_values<Complex>(length, 1);
  std::vector<Complex> spectrum(length);
  std::vector<Complex> with_gaps(2 * length);
  dense.forward(line, spectrum);
  spread.forward(line, with_gaps);
  oracle::Grid expected(2 * length);
  for (Index k = 0; k < length; ++k) expected[2 * k] = spectrum[k];
  EXPECT_LE(oracle::relative_error(with_gaps, expected), oracle::error_bound<Complex>(length));
}

TEST(LongLines, MayBeTruncatedOrLieInSeveralPlanes) {
  constexpr Index length = 1 << 16;
  const Runtime runtime;
  for (const auto& [planes, modes] : {std::pair<Index, Index>{1, 5}, {2, length}}) {
    // A gap between the planes leaves the lines unevenly spaced.
    const Index3 strides{3 * length, length, 1};
    const Plan<Complex> plan{
        runtime,
        {planes, planes, length},
        {.input_strides = strides, .kinds = {AxisKind::none, AxisKind::none}, .modes = {0, 0, modes}}};
    std::vector<Complex> impulses(planes * strides[0]);
    std::vector<Complex> spectra(planes * planes * length);
    oracle::Grid expected(spectra.size());
    for (Index line = 0; line < planes * planes; ++line) {
      impulses[line / planes * strides[0] + line % planes * length] = static_cast<double>(line + 1);
      std::fill_n(&expected[line * modes], modes, line + 1);
    }
    plan.forward(impulses, spectra);
    EXPECT_LE(oracle::relative_error(spectra, expected), oracle::error_bound<Complex>(length)) << planes;
  }
}

}  // namespace
}  // namespace poolfft
