// What a runtime knows of tuned plans: its own results, and its file's.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fft3d/tuning/wisdom_file.hpp"

namespace poolfft::detail {

/// Nothing here is collective. Only rank 0 has entries.
class Wisdom {
 public:
  /// An empty path keeps results in memory alone.
  explicit Wisdom(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The same on all ranks, so that a plan need not ask rank 0 when there is nothing to tell.
  [[nodiscard]] bool may_know_anything() const { return has_learnt_ || !path_.empty(); }
  void note_learning() { has_learnt_ = true; }

  struct Recollection {
    /// Without the parts that the key settles.
    std::optional<PlanChoice> choice;
    /// It was tuned with these very parts given, and not with none.
    bool is_exact = false;
  };
  /// Reads the file anew, since other jobs may have added to it.
  Recollection recall(const WisdomKey& key, int ranks);

  /// Throws Error where the file cannot be written. This runtime knows the entry even then.
  void learn(const WisdomEntry& entry);

  /// To standard error, once for each text.
  void warn(const std::string& text);

 private:
  std::string path_;
  std::atomic<bool> has_learnt_{false};
  std::recursive_mutex mutex_;
  std::vector<WisdomEntry> learnt_;
  std::set<std::string> warnings_;
};

}  // namespace poolfft::detail
