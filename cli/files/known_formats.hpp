// Formats that are neither read nor written, so that a message can name them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace poolfft::cli {

/// What a file that starts with these bytes is and what to do with it, in words that can follow its name.
std::optional<std::string> diagnose_format(std::string_view start);

/// The format that a file's extension promises, unless that is .npy or says nothing.
std::optional<std::string_view> format_named_by(const std::string& path);

}  // namespace poolfft::cli
