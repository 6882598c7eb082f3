// The buffers that chunks pass through. They grow on demand and stay, so that a warm run allocates nothing.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "codelets/device/device_context.hpp"

namespace poolfft::codelets::device {

class Workspace {
 public:
  /// Chunks under way at once: one arrives, one is transformed and one leaves.
  static constexpr int slots = 3;

  /// Places in `Sizes`. A slot holds a chunk as the host sends or gets it.
  static constexpr int first_slot = 0;
  static constexpr int first_scratch = slots;
  static constexpr int second_scratch = slots + 1;
  static constexpr int third_scratch = slots + 2;
  static constexpr int fft_work = slots + 3;
  using Sizes = std::array<Index, slots + 4>;

  /// With a limit of 0 it may take what is free.
  Workspace(DeviceContext& context, Index limit);

  [[nodiscard]] DeviceContext& context() const { return context_; }

  /// By the limits that never change, and by a codelet's unless that is 0. Needs no lock.
  [[nodiscard]] bool could_hold(const Sizes& sizes, Index codelet_limit) const;
  /// For the next calls of the two below.
  void set_codelet_limit(Index limit) { codelet_limit_ = limit; }
  /// Fails with ENOMEM unless they are within the limit and there is that much free.
  void require_room(const Sizes& sizes) const;
  /// Fails with ENOMEM. What the buffers held is lost.
  void reserve(const Sizes& sizes);
  void release() noexcept;
  /// Adds all buffers on the device to `kept`.
  void keep_buffers(std::set<std::shared_ptr<const void>>& kept) const {
    kept.insert(buffers_.begin(), buffers_.end());
  }

  [[nodiscard]] std::byte* buffer(int place) const { return buffers_[place].get(); }
  /// Host memory, pinned if possible, as large as the slot. The slot must be idle if it has grown.
  [[nodiscard]] std::byte* staging(int slot);

  struct Events {
    std::unique_ptr<Event> uploaded;
    std::unique_ptr<Event> computed;
    std::unique_ptr<Event> downloaded;
  };
  [[nodiscard]] const Events& events(int slot) const { return events_[slot]; }

  /// The one that a series of calls has used least recently.
  int next_slot = 0;
  /// The regions of such series that were started, and how many of them are known to be stored. Any thread
  /// may read the second.
  Index regions_started = 0;
  std::atomic<Index> regions_stored = 0;

 private:
  [[nodiscard]] bool holds(const Sizes& sizes) const;
  [[nodiscard]] bool has_room(const Sizes& sizes) const;

  DeviceContext& context_;
  Index limit_;
  Index codelet_limit_ = 0;
  Sizes sizes_{};
  std::array<std::shared_ptr<std::byte>, std::tuple_size_v<Sizes>> buffers_;
  std::array<std::shared_ptr<std::byte>, slots> staging_;
  std::array<Events, slots> events_;
};

}  // namespace poolfft::codelets::device
