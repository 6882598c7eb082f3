#pragma once

#include <memory>
#include <string>

#include <poolfft/plan.hpp>

#include "bench/harness/contender.hpp"

namespace poolfft::bench {

class PoolfftContender : public Contender {
 public:
  /// Of this rank's arrays.
  [[nodiscard]] virtual Index array_bytes() const = 0;
  [[nodiscard]] virtual Index workspace_bytes() const = 0;
  /// Collective.
  [[nodiscard]] virtual Boxes suggest_boxes() const = 0;
};

std::unique_ptr<PoolfftContender> make_poolfft(const Job& job, const Runtime& runtime, const Problem& problem,
                                               const std::string& name);

}  // namespace poolfft::bench
