#include "fft3d/tuning/wisdom.hpp"

#include <cstdio>

namespace poolfft::detail {

Wisdom::Recollection Wisdom::recall(const WisdomKey& key, int ranks) {
  const std::lock_guard lock{mutex_};
  const std::string subject = "the wisdom in " + path_ + " ";
  WisdomContents known = path_.empty() ? WisdomContents{} : read_wisdom(path_);
  if (!known.flaw.empty())
    warn(subject + known.flaw +
         (known.entries.empty() ? ", and is ignored" : "; only its whole entries are used"));
  known.entries.insert(known.entries.end(), learnt_.begin(), learnt_.end());

  Recollection found;
  std::string other_machine;
  for (const auto& [theirs, choice] : known.entries) {
    if (theirs.problem != key.problem || theirs.layout != key.layout) continue;
    const Index grid_ranks = Index{choice.process_grid[0]} * choice.process_grid[1];
    if (theirs.machine != key.machine) {
      other_machine = theirs.machine;
    } else if (grid_ranks != 0 && grid_ranks != ranks) {
      warn(subject + "is damaged, and ignored for " + key.problem + ": its grid does not fit the ranks");
    } else if (theirs.given == key.given || (theirs.given == nothing_given && !found.is_exact)) {
      found = {choice, theirs.given == key.given};
    }
  }
  if (!found.choice && !other_machine.empty())
    warn(subject + "is from another machine (" + other_machine + "), and is ignored here");
  for (const Knob knob : knobs) {
    if (found.choice && key.settles(knob)) found.choice = with_part(*found.choice, knob, {});
  }
  return found;
}

void Wisdom::learn(const WisdomEntry& entry) {
  const std::lock_guard lock{mutex_};
  learnt_.push_back(entry);
  if (path_.empty()) return;
  if (const std::string remark = add_to_wisdom(path_, entry); !remark.empty())
    warn("the wisdom in " + path_ + " " + remark);
}

void Wisdom::warn(const std::string& text) {
  const std::lock_guard lock{mutex_};
  if (warnings_.insert(text).second) std::fprintf(stderr, "poolfft: warning: %s\n", text.c_str());
}

}  // namespace poolfft::detail
