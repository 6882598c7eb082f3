#pragma once

#include <memory>
#include <string>

#include "bench/workloads/workloads.hpp"

namespace poolfft::bench {

std::unique_ptr<PoolfftContender> make_poolfft(const Job& job, const Runtime& runtime, const Problem& problem,
                                               const std::string& name);

}  // namespace poolfft::bench
