#include "codelets/device/workspace.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace poolfft::codelets::device {
namespace {

Index total(const Workspace::Sizes& sizes) { return std::accumulate(sizes.begin(), sizes.end(), Index{0}); }

}  // namespace

Workspace::Workspace(DeviceContext& context, Index limit)
    : context_(context), limit_(limit > 0 ? limit : context.description().memory_bytes) {
  Backend& backend = context.backend();
  for (Events& events : events_) events = {backend.make_event(), backend.make_event(), backend.make_event()};
}

bool Workspace::could_hold(const Sizes& sizes, Index codelet_limit) const {
  return total(sizes) <= limit_ && (codelet_limit == 0 || total(sizes) <= codelet_limit) &&
         std::ranges::max(sizes) <= context_.backend().abilities().largest_allocation;
}

bool Workspace::holds(const Sizes& sizes) const {
  return std::ranges::equal(sizes, sizes_, std::less_equal{});
}

bool Workspace::has_room(const Sizes& sizes) const {
  context_.require_no_capture();
  if (!could_hold(sizes, codelet_limit_)) return false;
  // The rest is for plans, and for other users of the device.
  const Index free = context_.backend().free_bytes();
  return total(sizes) <= total(sizes_) + free - free / 8;
}

void Workspace::require_room(const Sizes& sizes) const {
  if (!holds(sizes) && !has_room(sizes)) fail(std::errc::not_enough_memory, "no room on the device");
}

void Workspace::reserve(const Sizes& sizes) {
  if (holds(sizes)) return;
  const ScopedTimer timer = context_.preparing();
  require_room(sizes);
  // Stages that take turns should not trade buffers back and forth.
  Sizes wanted{};
  std::ranges::transform(sizes, sizes_, wanted.begin(), std::ranges::max);
  if (!has_room(wanted)) wanted = sizes;

  context_.settle();
  for (std::size_t place = 0; place < wanted.size(); ++place) {
    if (wanted[place] == sizes_[place]) continue;
    buffers_[place].reset();
    sizes_[place] = 0;
    if (place < slots) staging_[place].reset();
  }
  try {
    for (std::size_t place = 0; place < wanted.size(); ++place) {
      if (wanted[place] == sizes_[place]) continue;
      buffers_[place] = context_.backend().allocate(wanted[place]);
      sizes_[place] = wanted[place];
    }
  } catch (const std::system_error&) {
    release();
    throw;
  }
}

void Workspace::release() noexcept {
  context_.settle();
  sizes_ = {};
  buffers_ = {};
  staging_ = {};
}

std::byte* Workspace::staging(int slot) {
  if (staging_[slot] == nullptr) {
    const ScopedTimer timer = context_.preparing();
    const Index bytes = sizes_[first_slot + slot];
    try {
      staging_[slot] = context_.backend().allocate_pinned(bytes);
    } catch (const std::system_error&) {
      // Copies then overlap less, but still work.
      staging_[slot] = {new std::byte[bytes], std::default_delete<std::byte[]>{}};
    }
  }
  return staging_[slot].get();
}

}  // namespace poolfft::codelets::device
