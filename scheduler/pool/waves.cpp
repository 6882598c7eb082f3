#include "scheduler/pool/waves.hpp"

namespace poolfft::scheduler {

Waves::Waves(int most_slots, Index most_tasks) : waves_(most_slots) {
  const Index lines = ReadySet::bytes_for(most_tasks) / cache_line_bytes;
  bitmaps_.resize(most_slots * lines);
  for (int slot = 0; slot < most_slots; ++slot)
    waves_[slot].ready = ReadySet{bitmaps_[slot * lines].bytes.data()};
}

void Waves::reset(int slots) {
  for (int slot = 0; slot < this->slots(); ++slot) release(slot);
  slots_.store(slots, std::memory_order_relaxed);
}

int Waves::in_hand() const { return static_cast<int>(std::ranges::count_if(used(), &Wave::is_in_hand)); }

bool Waves::is_idle() const {
  return std::ranges::all_of(used(), [](const Wave& wave) { return wave.state == Wave::State::free; });
}

bool Waves::is_computing() const {
  return std::ranges::any_of(used(), [](const Wave& wave) { return wave.state == Wave::State::computing; });
}

int Waves::room() const {
  const auto free = static_cast<int>(std::ranges::count(used(), Wave::State::free, &Wave::state));
  return std::min(free, std::max(1, slots() * 3 / 4) - in_hand());
}

std::optional<int> Waves::reserve() {
  for (int slot = 0; slot < slots(); ++slot) {
    if (waves_[slot].state != Wave::State::free) continue;
    waves_[slot].state = Wave::State::reserved;
    return slot;
  }
  return std::nullopt;
}

}  // namespace poolfft::scheduler
