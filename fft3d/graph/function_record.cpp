// The record of a user's function: its checks, and what calls it.
#include <numeric>

#include "fft3d/graph/multiplication.hpp"
#include "fft3d/graph/operation_record.hpp"

namespace poolfft::detail {
namespace {

[[noreturn]] void refuse_function(const std::string& cause) { throw Error(ErrorKind::argument, cause); }

/// Gives the user's function its tile and views. The record keeps the plan, and so its wavenumbers.
runtime::UserFunction bind(const std::shared_ptr<const ErasedFunction>& function, Blueprint& plan,
                           const OperationRecord::Use& use) {
  const bool is_packed = use.is_on_output && plan.problem.packing;
  const Index first_mode = plan.problem.output.boxes[plan.rank()].start[tasks::x_axis];
  const auto bound = [&](const ErasedFunction::Form& form) -> runtime::UserFunction::Form {
    if (!form) return {};
    return
        [function, &form, &tables = plan.wavenumbers(use.is_on_output), is_packed, first_mode,
         batch_index = use.batch_index](const Box& tile, tasks::View arrays, double* partials, void* stream) {
          thread_local std::vector<TileMemory> memory;
          memory.clear();
          for (const tasks::Block& block : arrays) memory.push_back({block.data, block.strides});
          const auto first = [&](int axis) {
            return &tables[axis][is_packed ? tile.start[tasks::x_axis] - first_mode : tile.start[axis]];
          };
          std::array<double, scheduler::most_reduced_values> ignored{};
          form({tile, {first(0), first(1), first(2)}, stream, batch_index, is_packed}, memory.data(),
               partials != nullptr ? partials : ignored.data());
        };
  };
  return {bound(function->on_host), bound(function->on_device)};
}

/// A function runs on a core, on copies, unless its device form finds all arrays on one device.
void check_copies(const ErasedFunction& function, const std::vector<OperationRecord::Array>& arrays) {
  const auto is_with_first = [&](const auto& array) {
    return array.argument.device == arrays[0].argument.device;
  };
  if (function.on_device && std::ranges::all_of(arrays, is_with_first)) return;
  for (const OperationRecord::Array& array : arrays) {
    const Index bytes = array.footprint.element_bytes;
    if (!array.argument.device || bytes % 4 == 0) continue;
    refuse_function(
        "a function that runs on the CPU can get a device's array only if its elements are a multiple of "
        "4 bytes, not " +
        std::to_string(bytes));
  }
}

void check_lines(const ErasedFunction& function, const Blueprint& plan, bool is_on_output) {
  if (!function.whole_axis) return;
  const int axis = *function.whole_axis;
  if (axis < 0 || axis > 2) refuse_function("the axis of whole lines must be z, y or x");
  if (is_on_output && plan.problem.packing)
    refuse_function("a packed spectrum has no whole lines to give a function");
  const tasks::Side& side = plan.side(is_on_output);
  if (tasks::holds_lines(side.boxes, side.shape, axis)) return;
  const std::string lines = std::string{"the lines along "} + "zyx"[axis] + " lie on several ranks, so ";
  if (!function.is_movable) {
    refuse_function(lines +
                    "their function gets points of other ranks: make it movable, or give the plan boxes "
                    "that hold whole lines");
  }
  for (const ErasedAccess& access : function.arrays) {
    const Index bytes = access.element_bytes;
    if (bytes != 4 && bytes != 8 && bytes != 16)
      refuse_function(lines + "the function's arrays must move, and need elements of 4, 8 or 16 bytes, not " +
                      std::to_string(bytes));
  }
}

/// A function's arrays may be one, and so may an input and an output. No other written array may overlap.
void check_overlaps(const OperationRecord& record) {
  const auto role = [&](int index) {
    return index < record.work.inputs ? 0 : index < record.work.inputs + record.work.outputs ? 1 : 2;
  };
  for (int later = 0; later < std::ssize(record.arrays); ++later) {
    for (int earlier = 0; earlier < later; ++earlier) {
      const auto& [a, at_a] = record.arrays[earlier];
      const auto& [b, at_b] = record.arrays[later];
      const bool is_same = at_a.address == at_b.address && at_a.element_bytes == at_b.element_bytes;
      const bool may_be_same = role(earlier) == 2 || (role(earlier) == 0 && role(later) == 1);
      if (!(a.is_written || b.is_written) || (is_same && may_be_same) || at_a.is_apart_from(at_b)) continue;
      if (role(earlier) == 2)
        refuse_function(
            "a function writes an array that overlaps another of its arrays, but is not the same");
      if (role(later) == 2)
        refuse_function("a function's array overlaps a field, and one of them is written");
      if (role(earlier) == 1) refuse_function("two results of one function overlap");
      refuse_function(
          "the two arrays of a convolution or a trip through space overlap, but do not start at the same "
          "address");
    }
  }
}

}  // namespace

OperationRecord OperationRecord::of_function(const std::shared_ptr<Blueprint>& plan,
                                             const std::shared_ptr<const ErasedFunction>& function,
                                             const Use& use, const CallOptions& options) {
  const Combine combine = use.combine != nullptr ? *use.combine : Combine::sum;
  if (use.combine != nullptr && (function->results == 0 || combine < Combine::sum || combine > Combine::max))
    refuse_function(
        "a reduction needs one of poolfft::Combine, and a function that returns its tile's value");
  if (!use.inputs.empty() && use.outputs.empty() &&
      std::ranges::none_of(function->arrays, &ErasedAccess::is_written))
    refuse_function("a function on fields needs a result, or an array that it writes");
  check_lines(*function, *plan, use.is_on_output);

  OperationRecord record{.kind = Kind::function, .plan = plan, .norm = plan->norm_of(options)};
  record.work = {.is_on_output = use.is_on_output,
                 .inputs = static_cast<int>(use.inputs.size()),
                 .outputs = static_cast<int>(use.outputs.size()),
                 // Only its own rank knows a packed mode's wavenumbers.
                 .stays_home = !function->is_movable || (use.is_on_output && plan->problem.packing),
                 .whole_axis = function->whole_axis,
                 .reduced_values = use.combine != nullptr ? function->results : 0,
                 .combination = tasks::Combination{static_cast<int>(combine)}};
  const auto add = [&](const tasks::Side& side, bool is_output, const Operand& operand, Index alignment,
                       bool is_written) {
    check_operand(side, is_output ? "output" : "input", plan->rank(), operand, alignment, false);
    record.arrays.push_back(Array::of(side, plan->rank(), operand.data, is_written));
  };
  for (const bool is_written : {false, true}) {
    for (const Operand& field : is_written ? use.outputs : use.inputs) {
      add(plan->side(!use.is_on_output), !use.is_on_output, field,
          tasks::Operation{plan->problem.precision}.scalar_bytes(), is_written);
    }
  }
  for (const auto& [operand, element_bytes, is_written] : function->arrays) {
    tasks::Side side = plan->side(use.is_on_output);
    side.element_bytes = element_bytes;
    add(side, use.is_on_output, operand, std::gcd<Index>(element_bytes, 4), is_written);
    record.work.arrays.push_back({element_bytes, is_written});
  }
  check_overlaps(record);
  check_copies(*function, record.arrays);

  const Factors* const factors = factors_of(*function);
  if (factors == nullptr) {
    record.function = std::make_shared<runtime::UserFunction>(bind(function, *plan, use));
    return record;
  }
  if (!use.is_on_output || use.inputs.size() != 1 || record.arrays.size() != 2 || use.outputs.empty())
    refuse_function("only convolve takes multiply_by, for one field and no other array");
  Multiplication bound = bind_factors(*factors, *plan, record.arrays[0].argument.device.get());
  record.function = std::make_shared<runtime::UserFunction>(std::move(bound.function));
  record.factors = {bound.factors, bound.footprint};
  return record;
}

}  // namespace poolfft::detail
