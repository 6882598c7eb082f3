#pragma once

#include <gtest/gtest.h>

#include <string>

#include "bench/experiment/text_file.hpp"

namespace poolfft {

inline std::string sample(const std::string& name) {
  return experiment::read_text_file(POOLFFT_SAMPLES "/" + name);
}

/// Replaces the first `from`, which must be there.
inline std::string with(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

template <class Read>
std::string refusal_of(Read read) {
  try {
    read();
  } catch (const Error& error) {
    return error.what();
  }
  return "no refusal";
}

}  // namespace poolfft
