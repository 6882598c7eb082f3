#include "fftw/plans.hpp"

#include <fftw3.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "fftw/address_table.hpp"
#include "fftw/check.hpp"
#include "fftw/passes.hpp"
#include "fftw/real_fftw.hpp"
#include "fftw/report.hpp"
#include "fftw/runtimes.hpp"
#include "fftw/settings.hpp"

namespace poolfft::fftw {
namespace {

struct PlanRecord {
  Precision precision;
  /// Of FFTW's entry that executes it.
  Kind kind;
  void* input;
  void* output;
  std::shared_ptr<Transform> transform;
  /// Null unless there will be a report.
  Usage* usage;
};

constinit AddressTable<PlanRecord> plan_table;

Choice choose(const Planners& planners) {
  if (settings().share == Share::none) return {nullptr, "as asked"};
  try {
    Choice choice = planners.poolfft();
    if (choice.transform) choice.reason = settings().share == Share::all ? "as asked" : "faster";
    return choice;
  } catch (const Error& error) {
    return {nullptr, reason_after(error)};
  } catch (const std::bad_alloc&) {
    return {nullptr, "out of memory"};
  }
}

/// Wisdom of any rigour serves an estimate. So FFTW_WISDOM_ONLY still finds what the host has planned before.
void* plan_stand_in(const Planners& planners, unsigned flags) {
  void* const plan = planners.fftw((flags & ~(FFTW_PATIENT | FFTW_EXHAUSTIVE)) | FFTW_ESTIMATE);
  return plan != nullptr || (flags & FFTW_WISDOM_ONLY) == 0 ? plan : planners.fftw(flags);
}

void run_observed(const PlanRecord& record, void* plan, void* input, void* output) {
  const auto run_fftw = [&](void* from, void* to) {
    execute_in_fftw(record.precision, record.kind, plan, from, to);
  };
  std::optional<Reference> reference;
  if (record.transform && settings().checks)
    reference.emplace(*record.transform, record.precision, input, output, run_fftw);

  const auto start = std::chrono::steady_clock::now();
  const bool is_done = record.transform && record.transform->execute(input, output);
  if (!is_done) run_fftw(input, output);
  record.usage->count_call(std::chrono::steady_clock::now() - start, record.transform && !is_done);
  if (reference && is_done) record.usage->count_check(reference->difference_of(output));
}

bool run_record(const PlanRecord& record, void* plan, void* input, void* output) {
  try {
    if (record.usage == nullptr) return record.transform->execute(input, output);
    run_observed(record, plan, input, output);
    return true;
  } catch (const std::exception& error) {
    // FFTW's interface has no way to tell the host, which would go on with a wrong result.
    warn(std::string{"a transform failed: "} + error.what());
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace

void* make_plan(const Problem& problem, const Planners& planners) noexcept {
  if (is_planning_a_pass()) return planners.fftw(problem.flags);
  [[maybe_unused]] static const bool has_told = (tell_launching_command(), true);

  Choice choice = choose(planners);
  void* const plan = choice.transform ? plan_stand_in(planners, problem.flags) : planners.fftw(problem.flags);
  if (plan == nullptr) return nullptr;
  // One that was destroyed out of our sight may have had this address.
  forget_plan(plan);
  const bool is_on_ranks = static_cast<bool>(planners.description_on_ranks);
  Usage* const usage =
      settings().reports || settings().checks
          ? &count_plan(is_on_ranks ? planners.description_on_ranks() : problem.description(), choice)
          : nullptr;
  if (choice.transform || usage != nullptr) {
    plan_table.insert(plan, std::make_unique<PlanRecord>(PlanRecord{
                                problem.precision, is_on_ranks ? Kind::real_to_real : problem.kind,
                                problem.input, problem.output, std::move(choice.transform), usage}));
  }
  return plan;
}

bool execute_plan(void* plan) noexcept {
  const PlanRecord* const record = plan_table.find(plan);
  return record != nullptr && run_record(*record, plan, record->input, record->output);
}

bool execute_plan(void* plan, void* input, void* output) noexcept {
  const PlanRecord* const record = plan_table.find(plan);
  return record != nullptr && run_record(*record, plan, input, output);
}

void forget_plan(void* plan) noexcept { plan_table.remove(plan); }

}  // namespace poolfft::fftw
