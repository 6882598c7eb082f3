#include "runtime/memory/payload.hpp"

#include "codelets/cpu/copy.hpp"
#include "codelets/cpu/rounding.hpp"

namespace poolfft::runtime {

Payload Payload::packed_at(std::byte* memory) const {
  return {{block.box, memory, tasks::dense_strides_in(order, block.box.shape, element_bytes)},
          element_bytes,
          order};
}

Payload Payload::in_message(std::byte* memory, const Box& portion, const Box& region,
                            const tasks::AxisOrder& order, const tasks::Rounding& rounding) {
  const auto [slow, middle, fast] = order;
  const Box box = intersection(portion, region);
  Index3 strides;
  strides[fast] = rounding.element_bytes;
  strides[middle] = rounding.row_bytes(portion.start[fast], portion.end(fast));
  strides[slow] = strides[middle] * portion.shape[middle];
  memory += (box.start[slow] - portion.start[slow]) * strides[slow] +
            (box.start[middle] - portion.start[middle]) * strides[middle] +
            rounding.row_bytes(portion.start[fast], box.start[fast]);
  return {{box, memory, strides}, rounding.element_bytes, order, nullptr, rounding};
}

int copy(const Payload& from, const Payload& to) {
  if (codelets::Device* device = from.device != nullptr ? from.device : to.device)
    return device->copy(from.block, to.block, from.element_bytes);
  if (from.rounding.width > 0) {
    codelets::decode(from.block, to.block, from.order, from.rounding);
  } else if (to.rounding.width > 0) {
    codelets::encode(from.block, to.block, to.order, to.rounding);
  } else {
    codelets::copy_block(from.block, to.block, from.order, from.element_bytes);
  }
  return 0;
}

}  // namespace poolfft::runtime
