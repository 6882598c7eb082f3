#include "runtime/execution/request.hpp"

namespace poolfft::runtime {

Argument Argument::of(const tasks::Side& side, int rank, const void* data, bool is_written) {
  if (side.boxes[rank].empty()) return {};
  tasks::Reach reach = tasks::reach_of(side.boxes[rank].shape, side.byte_strides(rank));
  reach.highest += side.element_bytes - 1;
  // It is written only where the caller has allowed that.
  return {static_cast<std::byte*>(const_cast<void*>(data)), reach, is_written,
          codelets::device_holding(data)};
}

std::shared_ptr<codelets::Device> device_of(std::span<const Argument> arrays) {
  const auto first =
      std::ranges::find_if(arrays, [](const Argument& array) { return array.device != nullptr; });
  return first != arrays.end() ? first->device : nullptr;
}

bool Argument::conflicts_with(const Argument& other) const {
  if (data == nullptr || other.data == nullptr || !(is_written || other.is_written)) return false;
  return std::less_equal{}(data + reach.lowest, other.data + other.reach.highest) &&
         std::less_equal{}(other.data + other.reach.lowest, data + reach.highest);
}

}  // namespace poolfft::runtime
