// The policies that have names. All share codelets, grain and transport.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <poolfft/policy.hpp>

namespace poolfft::scheduler {

using policies::Candidate;
using policies::Policy;
using policies::Random;

/// Null for a name that is not one of `policy_names()`.
std::unique_ptr<Policy> make_policy(const std::string& name);
std::vector<std::string> policy_names();

/// Hands all of a rank's ready tasks to whoever asks, for another scheduler to place them.
std::unique_ptr<Policy> make_delegating_policy();

}  // namespace poolfft::scheduler
