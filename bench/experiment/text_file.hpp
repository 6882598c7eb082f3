// Whole files as text. Failures are `Error`s that name the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <poolfft/error.hpp>

namespace poolfft::experiment {

/// Throws the `Error` for `errno`. A full disk is `unavailable`, whatever `kind` is.
[[noreturn]] void throw_system_error(ErrorKind kind, const std::string& path);

std::string read_text_file(const std::string& path, std::size_t most_bytes = SIZE_MAX);
/// A reader sees the old file or all of the new one.
void replace_text_file(const std::string& path, const std::string& text);

}  // namespace poolfft::experiment
