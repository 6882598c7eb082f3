// Arithmetic on the layout of blocks.
#pragma once

#include <algorithm>
#include <span>

#include "tasks/problem.hpp"

namespace poolfft::codelets::device {

using tasks::order_of;

inline tasks::AxisOrder with_fastest(tasks::AxisOrder order, int axis) {
  const auto place = std::ranges::find(order, axis);
  std::rotate(place, place + 1, order.end());
  return order;
}

/// On the device, unless the caller says otherwise.
inline tasks::Block dense_block(const Box& box, std::byte* data, const tasks::AxisOrder& order,
                                Index element_bytes) {
  return {box, data, tasks::dense_strides_in(order, box.shape, element_bytes), true};
}

inline bool has_strides_of(const tasks::Block& block, const tasks::Block& model) {
  return std::ranges::all_of(tasks::row_major, [&](int axis) {
    return block.box.shape[axis] == 1 || block.strides[axis] == model.strides[axis];
  });
}

/// From its lowest byte to its highest.
inline std::span<std::byte> span_of(const tasks::Block& block, Index element_bytes) {
  const tasks::Reach reach = tasks::reach_of(block.box.shape, block.strides);
  return {block.data + reach.lowest, block.data + reach.highest + element_bytes};
}

/// The `count` planes across `axis` that start `first` planes into `box`.
inline Box slice_of(Box box, int axis, Index first, Index count) {
  box.start[axis] += first;
  box.shape[axis] = count;
  return box;
}

/// Shows at index `first + k` along `axis`, for k below `count`, what `block` has at `origin + k * spacing`.
inline tasks::Block resampled(tasks::Block block, int axis, Index first, Index count, Index origin,
                              Index spacing) {
  block.data += origin * block.strides[axis];
  block.strides[axis] *= spacing;
  block.box = slice_of(block.box, axis, first, count);
  return block;
}

/// Shows at index k along `axis` what `block` has at n - k, where n is its extent. It has no index 0.
inline tasks::Block mirrored(const tasks::Block& block, int axis) {
  const Index last = block.box.shape[axis] - 1;
  return resampled(block, axis, 1, last, last, -1);
}

inline bool has_host_memory(tasks::View view) { return !std::ranges::all_of(view, &tasks::Block::on_device); }

}  // namespace poolfft::codelets::device
