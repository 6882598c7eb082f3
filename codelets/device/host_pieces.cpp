#include "codelets/device/host_pieces.hpp"

#include <utility>

#include "codelets/cpu/copy.hpp"
#include "codelets/device/blocks.hpp"

namespace poolfft::codelets::device {
namespace {

using tasks::Block;

/// Below these, packing on the host is faster than a copy engine's work for each row, and for each call.
constexpr Index least_row_bytes = 256;
constexpr Index least_call_bytes = Index{32} << 10;

struct Repetition {
  Index count = 1;
  Index host_pitch = 0;
  Index device_pitch = 0;
};

/// Appends the copies between a piece and its twin, or returns false where they would be slow or impossible.
bool add_direct_transfers(const Block& piece, const Block& twin, const tasks::AxisOrder& order,
                          Index element_bytes, std::vector<Rows>& transfers) {
  Index row_bytes = element_bytes;
  Repetition inner;
  Repetition outer;
  for (int place = 2; place >= 0; --place) {
    const int axis = order[place];
    const Repetition next{piece.box.shape[axis], piece.strides[axis], twin.strides[axis]};
    if (next.count == 1) continue;
    if (inner.count == 1 && next.host_pitch == row_bytes) {
      row_bytes *= next.count;
    } else if (row_bytes < least_row_bytes) {
      return false;
    } else if (inner.count == 1) {
      inner = next;
    } else if (next.host_pitch == inner.count * inner.host_pitch) {
      inner.count *= next.count;
    } else {
      outer = next;
    }
  }
  // Copies in three dimensions want one pitch to divide the other, so the shorter one is a loop.
  if (outer.count > inner.count) std::swap(inner, outer);
  const bool pitches_fit =
      inner.host_pitch >= row_bytes && std::max(inner.host_pitch, inner.device_pitch) <= Rows::largest_pitch;
  if (inner.count > 1 && !pitches_fit) return false;
  if (outer.count > 1 && inner.count * row_bytes < least_call_bytes) return false;
  for (Index sheet = 0; sheet < outer.count; ++sheet) {
    transfers.push_back({piece.data + sheet * outer.host_pitch, twin.data + sheet * outer.device_pitch,
                         row_bytes, inner.count, inner.host_pitch, inner.device_pitch});
  }
  return true;
}

void copy_with(const HostCopier* stage, const HostCopy& copy) {
  stage != nullptr ? (*stage)(copy) : copy_block(copy.from, copy.to, copy.order, copy.element_bytes);
}

}  // namespace

std::vector<Rows> direct_transfers(Backend& backend, const Block& on_host, const Block& on_device,
                                   Index element_bytes) {
  const tasks::AxisOrder order = order_of(on_host.box.shape, on_host.strides);
  std::vector<Rows> transfers;
  if (!has_strides_of(on_host, dense_block(on_host.box, nullptr, order, element_bytes)) ||
      !backend.is_pinned(on_host.data, on_host.box.size() * element_bytes) ||
      !add_direct_transfers(on_device, on_host, order, element_bytes, transfers)) {
    return {};
  }
  // Here the dense twin is the host's.
  for (Rows& rows : transfers) {
    std::swap(rows.host, rows.device);
    std::swap(rows.host_pitch, rows.device_pitch);
  }
  return transfers;
}

void HostPieces::assign(Workspace& workspace, int slot, Index offset, tasks::View view, const Box& region,
                        Index element_bytes) {
  element_bytes_ = element_bytes;
  bytes_ = 0;
  on_device_.clear();
  transfers_.clear();
  staged_.clear();
  for (const Block& block : view) {
    if (intersection(block.box, region).empty()) continue;
    const Block piece = block.within(region);
    if (piece.on_device) {
      on_device_.push_back(piece);
      continue;
    }
    const tasks::AxisOrder order = order_of(piece.box.shape, piece.strides);
    const Index place = offset + bytes_;
    const Block twin =
        dense_block(piece.box, workspace.buffer(Workspace::first_slot + slot) + place, order, element_bytes);
    const Index piece_bytes = piece.box.size() * element_bytes;
    on_device_.push_back(twin);
    bytes_ += piece_bytes;

    const std::span<std::byte> memory = span_of(piece, element_bytes);
    if (workspace.context().backend().is_pinned(memory.data(), std::ssize(memory)) &&
        add_direct_transfers(piece, twin, order, element_bytes, transfers_)) {
      continue;
    }
    const Block packed{piece.box, workspace.staging(slot) + place, twin.strides};
    staged_.push_back({piece, packed, order});
    transfers_.push_back({.host = packed.data, .device = twin.data, .row_bytes = piece_bytes});
  }
}

void HostPieces::pack(const HostCopier* stage) const {
  for (const auto& [original, packed, order] : staged_)
    copy_with(stage, {original, packed, order, element_bytes_});
}

void HostPieces::upload(Backend& backend, Queue queue) const {
  for (const Rows& rows : transfers_) backend.upload(queue, rows);
}

void HostPieces::download(Backend& backend, Queue queue) const {
  for (const Rows& rows : transfers_) backend.download(queue, rows);
}

void HostPieces::unpack(const HostCopier* stage) const {
  for (const auto& [original, packed, order] : staged_)
    copy_with(stage, {packed, original, order, element_bytes_});
}

}  // namespace poolfft::codelets::device
