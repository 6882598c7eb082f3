#include "runtime/execution/started_tasks.hpp"

namespace poolfft::runtime {

void StartedTasks::add(Entry entry) {
  const std::lock_guard lock{mutex_};
  entries_.push_back(std::move(entry));
}

bool StartedTasks::has_enough() const {
  const std::lock_guard lock{mutex_};
  return std::ranges::count_if(entries_, [](const Entry& entry) { return entry.claim.copy == nullptr; }) >=
         enough;
}

std::list<StartedTasks::Entry> StartedTasks::take_ended() {
  const std::lock_guard lock{mutex_};
  std::list<Entry> ended;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    Executor::Outcome& outcome = entry->outcome;
    if (outcome.completion) {
      const std::optional<int> error = outcome.completion->poll();
      if (!error) continue;
      if (*error != 0)
        outcome = {.error = *error, .has_committed = true, .cause = codelets::take_device_error()};
    }
    ended.splice(ended.end(), entries_, entry);
  }
  return ended;
}

void StartedTasks::abandon() {
  const std::lock_guard lock{mutex_};
  for (const Entry& entry : entries_) {
    if (entry.outcome.completion) entry.outcome.completion->wait();
  }
  entries_.clear();
}

}  // namespace poolfft::runtime
