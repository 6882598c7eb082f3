#include "codelets/cpu/simd/radices.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "codelets/cpu/sizes.hpp"

namespace poolfft::codelets::simd {
namespace {

/// Keeps rounding from deciding between equal costs.
constexpr double tie = 1e-6;

struct Choice {
  Radices radices;
  double cost = std::numeric_limits<double>::infinity();
};

Index largest_factor(Index number) {
  for (Index factor = 2; factor * factor <= number; ++factor) {
    while (number % factor == 0 && number > factor) number /= factor;
  }
  return number;
}

/// Roughly the instructions for each vector, less the arithmetic that all factorisations share.
double pass_cost(const Kernels& kernels, int radix) {
  constexpr double load_twiddle_and_store = 6;
  if (!kernels.unrolls(radix)) return 2 * load_twiddle_and_store + radix;
  const double loop_overhead = 8.0 / radix;
  const double spills = std::max(0, radix - kernels.registers * 5 / 8) * 0.35;
  return load_twiddle_and_store + loop_overhead + spills;
}

double pass_cost(const Kernels& kernels, int radix, int easy_rows) {
  return pass_cost(kernels, radix) + std::max(0, radix - easy_rows) * 0.7;
}

/// With no radix below `least`, in rising order. Where they hold the first pass, the largest needs no
/// twiddles.
Choice cheapest(const Kernels& kernels, Index length, int least, int easy_rows, bool holds_first) {
  if (length == 1) return {.cost = 0};
  Choice best;
  for (int radix = least; radix <= std::min<Index>(length, largest_radix); ++radix) {
    if (length % radix != 0 || (radix % 2 == 0 && !kernels.unrolls(radix))) continue;
    if ((radix < length || !holds_first) && kernels.unrolls(radix) &&
        kernels.unrolled[radix].twiddled.single == nullptr)
      continue;
    Choice choice = cheapest(kernels, length / radix, radix, easy_rows, holds_first);
    choice.cost += pass_cost(kernels, radix, easy_rows);
    choice.radices.insert(choice.radices.begin(), radix);
    if (choice.cost < best.cost - tie) best = choice;
  }
  return best;
}

Choice cheapest_with_twiddles(const Kernels& kernels, Index length, int easy_rows) {
  if (const Index prime = largest_factor(length); convolves(prime)) {
    Choice choice = cheapest(kernels, length / prime, 2, easy_rows, false);
    if (prime > largest_prime || std::isinf(choice.cost)) return {};
    choice.radices.insert(choice.radices.begin(), static_cast<int>(prime));
    choice.cost += 6 * pass_cost(kernels, 8);
    return choice;
  }
  Choice choice = cheapest(kernels, length, 2, easy_rows, true);
  // The largest goes first, where no twiddles take registers. The smallest end up in the middle, so that the
  // passes that wait for memory have the most arithmetic to do meanwhile.
  Radices& radices = choice.radices;
  if (!radices.empty()) std::rotate(radices.begin(), radices.end() - 1, radices.end());
  return choice;
}

Choice cheapest_across(const Kernels& kernels, Index length, int easy_rows) {
  if (length == 1) return {{1}, 0};
  Choice best = cheapest_with_twiddles(kernels, length, easy_rows);
  // A smaller last pass has too little arithmetic for its loads and stores.
  for (int last = 4; last <= std::min<Index>(length - 1, largest_unrolled_radix); ++last) {
    if (length % last != 0 || !kernels.unrolls(last) || std::gcd(last, length / last) != 1) continue;
    constexpr double twiddles = 2;
    Choice choice = cheapest_with_twiddles(kernels, length / last, easy_rows);
    choice.cost += pass_cost(kernels, last, easy_rows) - twiddles;
    choice.radices.push_back(last);
    if (choice.cost < best.cost - tie) best = choice;
  }
  return best;
}

Choice cheapest_along(const Kernels& kernels, Index length) {
  const auto padding = [&](Index count) {
    return static_cast<double>(round_up(count, kernels.lanes)) / static_cast<double>(count);
  };
  Choice best;
  for (int radix = 2; radix <= largest_unrolled_radix; ++radix) {
    const Index rows = length / radix;
    if (kernels.unrolled[radix].turning == nullptr || length % radix != 0 ||
        rows < std::max<Index>(2, kernels.lanes)) {
      continue;
    }
    Choice choice = cheapest_across(kernels, rows, largest_radix);
    const double arithmetic = 1.5;
    choice.cost = (choice.cost + arithmetic * std::log2(rows)) * padding(radix) +
                  (pass_cost(kernels, radix) + arithmetic * std::log2(radix)) * padding(rows);
    choice.radices.insert(choice.radices.begin(), radix);
    constexpr double store_and_load = 6;
    if (stays_in_registers(kernels, choice.radices)) choice.cost -= store_and_load;
    if (choice.cost < best.cost - tie) best = choice;
  }
  return best;
}

}  // namespace

Radices radices_across(const Kernels& kernels, Index length, int easy_rows) {
  return cheapest_across(kernels, length, easy_rows).radices;
}

bool convolves(Index radix) {
  // A direct butterfly is faster than a padded convolution for as long as there is one.
  constexpr Index least_prime = 37;
  return radix > largest_radix ||
         (radix >= least_prime && largest_factor(radix) == radix && largest_factor(radix - 1) <= 13);
}

Radices radices_of_convolution(const Kernels& kernels, int prime) {
  Choice best;
  const auto consider = [&](Index length) {
    Choice choice = cheapest_across(kernels, length, largest_radix);
    choice.cost = (choice.cost + 1.5 * std::log2(length)) * static_cast<double>(length);
    if (choice.cost < best.cost - tie) best = choice;
  };
  if (!convolves(largest_factor(prime - 1))) consider(prime - 1);
  for (Index length = 2 * prime - 3; length < 5 * prime / 2 && prime > largest_radix; ++length) {
    if (largest_factor(length) <= 7) consider(length);
  }
  return best.radices;
}

AlongChoice radices_along(const Kernels& kernels, Index length) {
  const Choice wide = cheapest_along(kernels, length);
  if (kernels.narrower == nullptr) return {&kernels, wide.radices};
  // Twice the instructions, but some cores take two turns for a wide one.
  constexpr double narrow_penalty = 1.5;
  const Choice narrow = cheapest_along(*kernels.narrower, length);
  if (narrow.cost * narrow_penalty < wide.cost) return {kernels.narrower, narrow.radices};
  return {&kernels, wide.radices};
}

bool stays_in_registers(const Kernels& kernels, const Radices& radices) {
  return radices.size() == 2 && radices[0] == kernels.lanes && kernels.unrolls(radices[1]) &&
         kernels.unrolled[radices[1]].short_lines != nullptr;
}

std::string to_string(const Radices& radices) {
  std::string text;
  for (const int radix : radices) text.append(text.empty() ? "" : "x").append(std::to_string(radix));
  return text;
}

}  // namespace poolfft::codelets::simd
