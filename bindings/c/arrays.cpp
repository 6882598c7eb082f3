// The library's arrays, which C knows by their addresses alone.
#include <map>
#include <mutex>

#include "c/errors.hpp"
#include "c/handles.hpp"

namespace poolfft::c {
namespace {

struct Arrays {
  std::mutex mutex;
  std::map<void*, std::shared_ptr<void>> owners;
};

/// Never destroyed, since a host's exit handlers may still free arrays.
Arrays& arrays() {
  static auto& all = *new Arrays;
  return all;
}

void* make_array(const poolfft_plan* plan, AnyPlan::Side side, std::optional<Index> count = {}) {
  return value_of([&] {
    const AnyPlan& any = given(plan, "the plan").plan;
    detail::Memory memory = count ? any.allocate(side, *count) : any.allocate(side);
    if (memory.data == nullptr) {
      // An empty part needs an address of its own too.
      memory.owner = std::make_shared<std::shared_ptr<void>>(std::move(memory.owner));
      memory.data = memory.owner.get();
    }
    const std::lock_guard lock{arrays().mutex};
    arrays().owners.emplace(memory.data, std::move(memory.owner));
    return memory.data;
  });
}

}  // namespace

}  // namespace poolfft::c

using namespace poolfft::c;

void* poolfft_make_input(const poolfft_plan* plan) { return make_array(plan, AnyPlan::Side::input); }
void* poolfft_make_output(const poolfft_plan* plan) { return make_array(plan, AnyPlan::Side::output); }
void* poolfft_make_buffer(const poolfft_plan* plan) { return make_array(plan, AnyPlan::Side::both); }

void* poolfft_make_batch(const poolfft_plan* plan, poolfft_side side, int64_t count) {
  return value_of([&] {
    return make_array(plan, is_output(side) ? AnyPlan::Side::output : AnyPlan::Side::input, count);
  });
}

poolfft_status poolfft_free(void* array) {
  return status_of([&] {
    if (array == nullptr) return;
    const std::lock_guard lock{arrays().mutex};
    if (arrays().owners.erase(array) == 0) refuse("this is no array of poolfft's, or it was freed before");
  });
}
