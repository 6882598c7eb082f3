// What a resilient call leaves after a loss, and a simulation's named state.
#include <algorithm>

#include <poolfft/state.hpp>

#include "c/arguments.hpp"
#include "c/errors.hpp"
#include "c/handles.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct poolfft_recovery {
  poolfft::detail::UntypedRecovery recovery;
  poolfft::ElementType type;
  poolfft::detail::Purpose purpose;
};

struct poolfft_state {
  std::unique_ptr<poolfft::State> owned;
  /// The first set-up runs before its constructor has returned.
  poolfft::State* state = nullptr;
};
// NOLINTEND(readability-identifier-naming)

namespace poolfft::c {
namespace {

int list_ranks(const std::vector<int>& all, int* ranks, int capacity) {
  const auto count = static_cast<int>(all.size());
  if (ranks != nullptr) std::copy_n(all.begin(), std::clamp(capacity, 0, count), ranks);
  return count;
}

void* data_of_field(const std::vector<detail::UntypedRecovery::Field>& fields, Index field) {
  if (field < 0 || field >= std::ssize(fields))
    refuse("the call had " + std::to_string(fields.size()) + " fields, and none with the index " +
           std::to_string(field));
  return fields[field].memory.data;
}

State& state_in(const poolfft_state* handle) { return *given(handle, "the state").state; }

}  // namespace
}  // namespace poolfft::c

using namespace poolfft;
using namespace poolfft::c;

MPI_Comm poolfft_runtime_communicator(const poolfft_runtime* runtime) {
  return value_of([&] { return given(runtime, "the runtime").runtime.communicator(); });
}

int poolfft_runtime_communicator_fortran(const poolfft_runtime* runtime) {
  return value_of([&] { return detail::fortran_communicator_of(given(runtime, "the runtime").runtime); });
}

poolfft_status poolfft_plan_set_reload(poolfft_plan* plan, poolfft_reload reload, void* context) {
  return status_of([&] {
    given(plan, "the plan").reload = nullptr;
    if (reload == nullptr) return;
    plan->reload = [=](const Box& box, void* values) {
      const poolfft_box asked = c_box(box);
      if (const int code = reload(&asked, values, context); code != 0)
        throw Error(ErrorKind::failure, "the reload function returned " + std::to_string(code));
    };
  });
}

poolfft_status poolfft_plan_recovery(poolfft_recovery** recovery, poolfft_plan* plan) {
  return status_of([&] {
    given(recovery, "the place for the new handle") = nullptr;
    AnyPlan& any = given(plan, "the plan").plan;
    if (std::optional<detail::UntypedRecovery> taken = any.take_recovery())
      *recovery = new poolfft_recovery{std::move(*taken), any.type(), any.purpose()};
  });
}

void poolfft_recovery_destroy(poolfft_recovery* recovery) { delete recovery; }

int poolfft_recovery_lost(const poolfft_recovery* recovery, int* ranks, int capacity) {
  return value_of([&] { return list_ranks(given(recovery, "the recovery").recovery.lost, ranks, capacity); });
}

poolfft_status poolfft_recovery_runtime(poolfft_runtime** runtime, const poolfft_recovery* recovery) {
  return create(runtime, [&] { return given(recovery, "the recovery").recovery.runtime; });
}

poolfft_status poolfft_recovery_plan(poolfft_plan** plan, const poolfft_recovery* recovery) {
  return create(plan, [&] {
    const poolfft_recovery& left = given(recovery, "the recovery");
    return AnyPlan{left.recovery, left.purpose, left.type};
  });
}

void* poolfft_recovery_source(const poolfft_recovery* recovery, int64_t field) {
  return value_of([&] { return data_of_field(given(recovery, "the recovery").recovery.sources, field); });
}

void* poolfft_recovery_result(const poolfft_recovery* recovery, int64_t field) {
  return value_of([&] { return data_of_field(given(recovery, "the recovery").recovery.results, field); });
}

poolfft_status poolfft_state_create(poolfft_state** state, const poolfft_runtime* runtime,
                                    poolfft_set_up set_up, void* context) {
  return status_of([&] {
    given(state, "the place for the new handle") = nullptr;
    if (set_up == nullptr) refuse("the set-up is a null pointer");
    auto handle = std::make_unique<poolfft_state>();
    const auto call_back = [set_up, context, own = handle.get()](State& current) {
      own->state = &current;
      const poolfft_runtime lent{current.runtime()};
      const int code = set_up(own, &lent, context);
      if (code == 0) return;
      const std::string last = poolfft_last_error();
      throw Error(ErrorKind::failure, "the set-up returned " + std::to_string(code) +
                                          (last.empty() ? "" : ", and the last error was: " + last));
    };
    handle->owned = std::make_unique<State>(given(runtime, "the runtime").runtime, call_back);
    *state = handle.release();
  });
}

void poolfft_state_destroy(poolfft_state* state) { delete state; }

poolfft_status poolfft_state_add(poolfft_state* state, const char* name, const poolfft_plan* plan,
                                 poolfft_side side, void* array, int64_t element_bytes) {
  return status_of([&] {
    const AnyPlan& any = given(plan, "the plan").plan;
    const Index bytes = element_bytes != 0 ? element_bytes : layout_of(any, is_output(side)).element_bytes;
    state_in(state).add_array(&given(name, "the name"),
                              is_output(side) ? any.output_domain() : any.input_domain(),
                              {{array}, bytes, true});
  });
}

poolfft_status poolfft_state_add_value(poolfft_state* state, const char* name, void* value, int64_t bytes) {
  return status_of([&] { state_in(state).add_bytes(&given(name, "the name"), value, bytes); });
}

int poolfft_state_is_restoring(const poolfft_state* state) {
  return value_of([&] { return state_in(state).is_restoring() ? 1 : 0; });
}

poolfft_status poolfft_state_runtime(poolfft_runtime** runtime, const poolfft_state* state) {
  return create(runtime, [&] { return state_in(state).runtime(); });
}

int poolfft_state_lost(const poolfft_state* state, int* ranks, int capacity) {
  return value_of([&] { return list_ranks(state_in(state).lost(), ranks, capacity); });
}

double poolfft_state_speed(const poolfft_state* state, int rank) {
  return value_of([&] {
    const std::vector<double> speeds = state_in(state).speeds();
    if (rank < 0 || rank >= std::ssize(speeds)) refuse("there is no rank " + std::to_string(rank));
    return speeds[rank];
  });
}

poolfft_status poolfft_state_save(poolfft_state* state) {
  return status_of([&] { state_in(state).save(); });
}

poolfft_status poolfft_state_recover(poolfft_state* state, int* has_recovered) {
  return status_of([&] {
    given(has_recovered, "the place for the answer") = 0;
    *has_recovered = state_in(state).recover() ? 1 : 0;
  });
}

poolfft_status poolfft_state_rebalance(poolfft_state* state, double seconds_left, int* has_moved) {
  return status_of([&] {
    if (has_moved != nullptr) *has_moved = 0;
    if (state_in(state).rebalance(seconds_left) && has_moved != nullptr) *has_moved = 1;
  });
}
