// Finding things in a file.
#pragma once

#include <string>
#include <vector>

#include "cli/files/hdf5/library.hpp"

namespace poolfft::cli::hdf5 {

Handle open_for_reading(const std::string& path);

/// The paths of all datasets, by name. Soft and external links are not followed.
std::vector<std::string> list_datasets(hid_t file, const Check& check);

/// As "it has 2 datasets: /a, /b".
std::string describe_datasets(const std::vector<std::string>& paths);

/// Refuses a file that has several, and gives an empty path for one that has none.
std::string only_dataset(hid_t file, const std::string& name);

/// The same for reading. It passes over coordinates and bookkeeping, and counts links to datasets in other
/// files. It takes any other link where there is no more.
std::string only_variable(hid_t file, const std::string& name);

}  // namespace poolfft::cli::hdf5
