#include "scheduler/pool/waves.hpp"

namespace poolfft::scheduler {

Waves::Waves(int slots, Index most_tasks) : waves_(slots) {
  const Index lines = ReadySet::bytes_for(most_tasks) / cache_line_bytes;
  bitmaps_.resize(slots * lines);
  for (int slot = 0; slot < slots; ++slot) waves_[slot].ready = ReadySet{bitmaps_[slot * lines].bytes.data()};
}

int Waves::in_hand() const { return static_cast<int>(std::ranges::count_if(waves_, &Wave::is_in_hand)); }

bool Waves::is_idle() const {
  return std::ranges::all_of(waves_, [](const Wave& wave) { return wave.state == Wave::State::free; });
}

bool Waves::is_computing() const {
  return std::ranges::any_of(waves_, [](const Wave& wave) { return wave.state == Wave::State::computing; });
}

std::optional<int> Waves::reserve() {
  return in_hand() < std::max(1, slots() * 3 / 4) ? reserve_spare() : std::nullopt;
}

std::optional<int> Waves::reserve_spare() {
  const auto free = std::ranges::find(waves_, Wave::State::free, &Wave::state);
  if (free == waves_.end()) return std::nullopt;
  free->state = Wave::State::reserved;
  return static_cast<int>(free - waves_.begin());
}

}  // namespace poolfft::scheduler
