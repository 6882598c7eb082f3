#include "scheduler/policies/policy.hpp"

#include <mutex>

#include <poolfft/error.hpp>

namespace poolfft::scheduler {
namespace {

class Mixed final : public Policy {
 public:
  [[nodiscard]] policies::Pick pick(const policies::Offer& offer, Random& random) const noexcept override {
    const auto weight = [](const Candidate& candidate) {
      return candidate.ready * (candidate.heavy ? 4 : 5);
    };
    Index total = 0;
    for (const Candidate& candidate : offer) total += weight(candidate);
    Index ticket = random.below(total);
    std::size_t chosen = 0;
    while (ticket >= weight(offer.candidates[chosen])) ticket -= weight(offer.candidates[chosen++]);
    return {chosen, true};
  }
};

class Owner : public Policy {
 public:
  [[nodiscard]] bool fixed_shares() const noexcept override { return true; }
};

class Static final : public Owner {
 public:
  [[nodiscard]] bool barriers() const noexcept override { return true; }
};

class Delegating final : public Policy {
 public:
  [[nodiscard]] bool balances() const noexcept override { return false; }
};

struct Entry {
  std::string name;
  std::function<std::unique_ptr<Policy>()> make;
};

std::mutex registry_mutex;

std::vector<Entry>& registry() {
  static auto& entries = *new std::vector<Entry>{{"z-first", std::make_unique<Policy>},
                                                 {"mixed", std::make_unique<Mixed>},
                                                 {"owner", std::make_unique<Owner>},
                                                 {"static", std::make_unique<Static>}};
  return entries;
}

}  // namespace

std::unique_ptr<Policy> make_policy(const std::string& name) {
  const std::lock_guard lock{registry_mutex};
  const auto entry = std::ranges::find(registry(), name, &Entry::name);
  if (entry == registry().end()) return nullptr;
  std::unique_ptr<Policy> policy = entry->make();
  if (!policy) throw Error(ErrorKind::setting, "the maker of the policy '" + name + "' returned none");
  return policy;
}

std::unique_ptr<Policy> make_delegating_policy() { return std::make_unique<Delegating>(); }

std::vector<std::string> policy_names() {
  const std::lock_guard lock{registry_mutex};
  std::vector<std::string> names;
  std::ranges::transform(registry(), std::back_inserter(names), &Entry::name);
  return names;
}

}  // namespace poolfft::scheduler

void poolfft::policies::register_policy(const std::string& name,
                                        std::function<std::unique_ptr<Policy>()> make) {
  using namespace scheduler;
  if (name.empty() || !make)
    throw Error(ErrorKind::argument, "a policy needs a name and a function that makes it");
  const std::lock_guard lock{registry_mutex};
  if (std::ranges::find(registry(), name, &Entry::name) != registry().end())
    throw Error(ErrorKind::argument, "there is already a policy named '" + name + "'");
  registry().push_back({name, std::move(make)});
}
