#include "runtime/memory/payload.hpp"

#include "codelets/cpu/copy.hpp"

#include "tasks/problem.hpp"

namespace poolfft::runtime {

Payload Payload::packed_at(std::byte* memory) const {
  return {{block.box, memory, tasks::dense_strides_in(order, block.box.shape, element_bytes)},
          element_bytes,
          order};
}

int copy(const Payload& from, const Payload& to) {
  if (codelets::Device* device = from.device != nullptr ? from.device : to.device)
    return device->copy(from.block, to.block, from.element_bytes);
  codelets::copy_block(from.block, to.block, from.order, from.element_bytes);
  return 0;
}

}  // namespace poolfft::runtime
