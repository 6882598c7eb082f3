// The benchmark's check must pass right transforms, and catch each way of being wrong.
#include "bench/harness/sampler.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <poolfft/points.hpp>

#include "bench/harness/element_type.hpp"
#include "bench/harness/rounds.hpp"

namespace poolfft::bench {
namespace {

using Complex = std::complex<double>;
using Spectrum = std::vector<Complex>;
using Spoil = std::function<void(Spectrum&)>;

/// The definition of the transform, followed by a mistake.
class DirectSum final : public Contender {
 public:
  DirectSum(const Problem& problem, Spoil spoil)
      : problem_(problem),
        spoil_(std::move(spoil)),
        input_(problem.shape.product()),
        output_(spectrum_shape(problem.type, problem.shape).product()) {
    const Index3 spectrum = spectrum_shape(problem.type, problem.shape);
    traits_.input = {input_.data(), {.shape = problem.shape}, dense_strides(problem.shape)};
    traits_.output = {
        problem.in_place ? input_.data() : output_.data(), {.shape = spectrum}, dense_strides(spectrum)};
  }

  void forward() override {
    const Points points{traits_.input.box, traits_.input.strides, problem_.shape};
    Spectrum spectrum;
    for (const Point mode : Points{traits_.output.box, traits_.output.strides, problem_.shape}) {
      std::complex<long double> sum;
      for (const Point point : points) {
        long double turns = 0;
        for (int axis = 0; axis < 3; ++axis) {
          turns += static_cast<long double>(mode.index[axis] * point.index[axis]) / problem_.shape[axis];
        }
        sum += std::complex<long double>{value_at(point.offset)} *
               std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns);
      }
      spectrum.emplace_back(sum);
    }
    spoil_(spectrum);
    std::copy(spectrum.begin(), spectrum.end(), static_cast<Complex*>(traits_.output.data));
  }

 private:
  [[nodiscard]] Complex value_at(Index offset) const {
    return is_real(problem_.type) ? reinterpret_cast<const double*>(input_.data())[offset] : input_[offset];
  }

  Problem problem_;
  Spoil spoil_;
  Spectrum input_;
  Spectrum output_;
};

void spoil_nothing(Spectrum& /*spectrum*/) {}

struct Case {
  Problem problem;
  int calls;
};

class Checking : public testing::TestWithParam<Case> {
 protected:
  bool passes(const Spoil& spoil) {
    Sampler sampler{job_, thread_pool_, GetParam().problem};
    DirectSum contender{GetParam().problem, spoil};
    // A result that does not depend on the new data must fail the second time.
    sampler.take(contender, GetParam().calls);
    return sampler.take(contender, GetParam().calls).error <= sampler.tolerance();
  }

 private:
  Job job_;
  ThreadPool thread_pool_{{-1, -1}};
};

INSTANTIATE_TEST_SUITE_P(, Checking,
                         testing::Values(Case{{{2, 3, 5}, ElementType::complex128, false}, 1},
                                         Case{{{2, 3, 5}, ElementType::complex128, true}, 9},
                                         Case{{{3, 2, 4}, ElementType::float64, false}, 5},
                                         Case{{{3, 2, 5}, ElementType::float64, true}, 5}));

TEST_P(Checking, PassesTheRightResult) { EXPECT_TRUE(passes(spoil_nothing)); }

TEST_P(Checking, CatchesASmallErrorAtAnyPoint) {
  const Problem& problem = GetParam().problem;
  for (Index point = 0; point < spectrum_shape(problem.type, problem.shape).product(); point += 5) {
    EXPECT_FALSE(passes([&](Spectrum& spectrum) { spectrum[point] *= Complex{1, 1e-9}; })) << point;
  }
}

TEST_P(Checking, CatchesMistakesThatKeepTheEnergy) {
  EXPECT_FALSE(passes([](Spectrum& spectrum) { std::swap(spectrum[1], spectrum[7]); }));
  EXPECT_FALSE(passes([](Spectrum& spectrum) {
    for (Complex& value : spectrum) value = std::conj(value);
  }));
}

TEST_P(Checking, CatchesNotANumber) {
  EXPECT_FALSE(passes([](Spectrum& spectrum) { spectrum.back() = NAN; }));
}

TEST_P(Checking, CatchesAStaleResult) {
  Spectrum first;
  EXPECT_FALSE(passes([&](Spectrum& spectrum) { spectrum = first = first.empty() ? spectrum : first; }));
}

TEST(Sampler, CallsInPlaceCannotOverflow) {
  const Job job;
  ThreadPool thread_pool{{-1}};
  const Sampler sampler{job, thread_pool, {{32, 32, 32}, ElementType::complex64, true}};
  EXPECT_EQ(sampler.calls_for(1), 1);
  // Each call gains 7.5 bits, and values go from 2^-80 to 2^80.
  EXPECT_EQ(sampler.calls_for(1e-9), 21);
}

TEST(Rounds, OneWrongCallAmongManyIsRemembered) {
  const Job job;
  ThreadPool thread_pool{{-1}};
  const Problem problem{{2, 3, 4}, ElementType::complex128, true};
  Sampler sampler{job, thread_pool, problem};
  std::vector<std::unique_ptr<Contender>> contenders;
  contenders.push_back(std::make_unique<DirectSum>(problem, spoil_nothing));
  contenders.push_back(std::make_unique<DirectSum>(problem, [calls = 0](Spectrum& spectrum) mutable {
    if (++calls == 3) spectrum[0] = NAN;
  }));

  Comparison comparison;
  run_rounds(job, {.rounds = 3}, sampler, contenders, comparison);
  EXPECT_TRUE(comparison.timings[0].correct);
  EXPECT_FALSE(comparison.timings[1].correct);
  EXPECT_EQ(comparison.timings[1].samples.size(), 3U);
}

}  // namespace
}  // namespace poolfft::bench
