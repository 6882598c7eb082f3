// Steps whose source or destination holds only a part of each line.
#include <gtest/gtest.h>

#include <limits>

#include <poolfft/error.hpp>

#include "harness.hpp"

namespace poolfft::codelets {
namespace {

using tasks::LineKind;
using tasks::Precision;
using tasks::Step;

/// Shortens the source, the destination and both, to every `stride`th length.
void expect_accurate_when_shortened(const Step& full, Index stride, bool on_reals = false) {
  const auto expect = [&](Index source, Index destination) {
    expect_accurate(
        {.steps = {{full.axis, full.kind, full.length, source, destination}}, .on_reals = on_reals},
        {2, 9, 9});
  };
  for (Index held = full.source_length(); held > 0; held -= stride) expect(held, 0);
  for (Index held = full.destination_length(); held > 0; held -= stride) {
    expect(0, held);
    expect(1 + held * 7 % full.source_length(), held);
  }
}

TEST(Shortened, FourierLinesToEveryLength) {
  for (const LineKind kind : fourier_kinds) {
    for (const int axis : {1, 2}) {
      for (const Index length : {2, 7, 24}) expect_accurate_when_shortened({axis, kind, length}, 1);
      expect_accurate_when_shortened({axis, kind, 128}, 21);
    }
  }
}

TEST(Shortened, SpectraOfRealLinesThatStayInRegisters) {
  // Round the Nyquist value, the middle, and the ends of vectors.
  for (const Index held : {1, 8, 9, 63, 64, 65, 66, 121, 122, 125, 128}) {
    expect_accurate({.steps = {{2, LineKind::real_to_complex, 256, 0, held}}}, {1, 3, 1}, 0.37);
    expect_accurate({.steps = {{2, LineKind::complex_to_real, 256, held, 0}}}, {1, 3, 1}, 0.37);
  }
}

TEST(Shortened, TrigonometricLines) {
  for (const LineKind kind : trigonometric_kinds) {
    expect_accurate_when_shortened({2, kind, 20}, 3, true);
    expect_accurate_when_shortened({0, kind, 7}, 2);
  }
}

TEST(Shortened, TheTwoThirdsRuleAndZeroPadding) {
  const std::vector<Step> chains[] = {{{2, LineKind::real_to_complex, 48, 0, 16},
                                       {1, LineKind::forward, 18, 0, 11},
                                       {0, LineKind::forward, 6, 0, 4}},
                                      {{0, LineKind::backward, 6, 4, 0},
                                       {1, LineKind::backward, 18, 11, 0},
                                       {2, LineKind::complex_to_real, 48, 16, 0}},
                                      {{2, LineKind::real_to_complex, 48, 24, 0},
                                       {1, LineKind::forward, 18, 9, 0},
                                       {0, LineKind::forward, 6, 3, 0}},
                                      {{0, LineKind::backward, 6, 0, 3},
                                       {1, LineKind::backward, 18, 0, 9},
                                       {2, LineKind::complex_to_real, 48, 0, 24}}};
  for (const std::vector<Step>& steps : chains) {
    expect_accurate({.steps = steps}, {}, 0.37);
    expect_accurate({.steps = {steps[0], steps[1]}}, {5, 5, 5});
    expect_accurate({.steps = {steps[1], steps[2]}}, {5, 5, 5});
  }
}

TEST(Shortened, OnlyAnIntermediateThatFitsNeitherSideTakesScratch) {
  const auto scratch_bytes = [](Index source, Index destination, bool disposable) {
    const std::vector<Step> steps{{2, LineKind::forward, 1024, source, destination},
                                  {1, LineKind::forward, 1024, source, destination}};
    return make_cpu_codelet({.steps = steps}, {.disposable_source = disposable})->scratch_bytes();
  };
  constexpr Index intermediate_bytes = Index{1024} * 512 * 16;
  EXPECT_LT(scratch_bytes(512, 0, false), intermediate_bytes);
  EXPECT_LT(scratch_bytes(0, 512, true), intermediate_bytes);
  EXPECT_GT(scratch_bytes(0, 512, false), intermediate_bytes);
}

TEST(Shortened, ComplexToRealIgnoresOnlyWhatTheFullLineWould) {
  for (const CpuOptions& options : all_back_ends()) {
    for (const Index length : {4, 21, 64}) {
      const Problem problem = Problem::make(
          {Precision::float64, {{2, LineKind::complex_to_real, length, length / 2}}}, {1, 1, 1}, options);
      oracle::Grid input = problem.input();
      const oracle::Grid before = problem.result(input);
      input.front().imag(std::numeric_limits<long double>::quiet_NaN());
      EXPECT_EQ(problem.result(input), before) << problem.name();
      input.back().imag(5);
      EXPECT_NE(problem.result(input), before) << problem.name();
    }
  }
}

TEST(Shortened, RefusesMoreValuesThanTheLineHas) {
  EXPECT_THROW(make_cpu_codelet({.steps = {{2, LineKind::forward, 8, 9, 0}}}, {}), Error);
  EXPECT_THROW(make_cpu_codelet({.steps = {{2, LineKind::real_to_complex, 8, 0, 6}}}, {}), Error);
}

}  // namespace
}  // namespace poolfft::codelets
