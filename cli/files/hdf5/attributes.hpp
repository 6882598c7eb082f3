// The attributes of a dataset or a group. One that cannot be read counts as empty.
#pragma once

#include <string>
#include <vector>

#include "cli/files/hdf5/library.hpp"

namespace poolfft::cli::hdf5 {

bool has_attribute(hid_t object, const char* name);
bool is_float_attribute(hid_t object, const char* name);

/// Empty unless it is one string.
std::string text_attribute(hid_t object, const char* name);

/// Empty unless it is numbers, or a string that spells one.
std::vector<double> number_attribute(hid_t object, const char* name);

}  // namespace poolfft::cli::hdf5
