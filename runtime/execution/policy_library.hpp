// Policies from shared objects.
#pragma once

#include <memory>
#include <string>

#include "scheduler/policies/policy.hpp"

namespace poolfft::runtime {

/// Whether a policy's name is a path.
bool names_a_library(const std::string& policy);

/// The library stays loaded. Throws Error.
std::unique_ptr<scheduler::Policy> load_policy(const std::string& path);

}  // namespace poolfft::runtime
