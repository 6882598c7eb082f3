// Runtime options from code, variables and flags, checked.
#pragma once

#include <memory>
#include <string>

#include <poolfft/options.hpp>

#include "runtime/context.hpp"

namespace poolfft::detail {

class Wisdom;

inline constexpr int most_waves = 1 << 16;
inline constexpr int widest_block = 1 << 24;

/// A choice that plans can make themselves. A variable or a flag overrules them.
template <class T>
struct PlanDefault {
  T value{};
  bool overrules = false;

  [[nodiscard]] T resolve(T asked, T automatic) const {
    return overrules || asked == automatic ? value : asked;
  }
  /// Whether the user has said anything, and so left nothing to wisdom.
  [[nodiscard]] bool is_given(T asked, T automatic) const {
    return overrules || resolve(asked, automatic) != automatic;
  }
};

struct Settings {
  runtime::ContextSettings context;
  PlanDefault<Index> grain;
  PlanDefault<Fusion> fusion;
  bool resilient = false;
  PlanDefault<int> waves;
  PlanDefault<Index> block;
  PlanDefault<Effort> effort;
  /// It never overrules a plan's own, which says what the program can bear.
  double tolerance = 0;
  bool codelet_is_given = false;
  std::string wisdom_path;
  /// Set by a runtime, whose successors share it.
  std::shared_ptr<Wisdom> wisdom;
};

/// A flag beats a variable, which beats code. Throws an Error that names the setting as it was given.
Settings resolve_settings(const RuntimeOptions& options, int ranks);

/// Collective. Throws where ranks differ in a setting that shapes their common work.
void check_ranks_agree(const Settings& settings, const runtime::Communicator& communicator);

std::string name_of(runtime::TransportMode transport);

}  // namespace poolfft::detail
