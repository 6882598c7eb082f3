#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/requests.hpp"

namespace poolfft::cli {

/// Reads a command line, without the program's name. Throws an argument `Error` on bad usage.
Request parse_arguments(std::vector<std::string> arguments);

/// Reads the flags of `trial` in the same way, many times over: making a parser takes far longer than using
/// it.
std::function<experiment::Trial(std::vector<std::string>)> make_trial_parser();

}  // namespace poolfft::cli
