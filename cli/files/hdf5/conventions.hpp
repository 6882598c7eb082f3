// What netCDF and MATLAB mean by the attributes that they give a dataset.
#pragma once

#include <string>
#include <vector>

#include "cli/files/array_format.hpp"
#include "cli/files/hdf5/library.hpp"
#include "cli/files/hdf5/location.hpp"

namespace poolfft::cli::hdf5 {

/// Whether a dataset only serves others, as a coordinate does.
bool is_auxiliary(hid_t dataset, const std::string& path);

/// The paths of those that serve this one, as its attributes name them.
std::vector<std::string> auxiliaries_of(hid_t dataset, const std::string& path);

/// Refuses one that is not an array of numbers, although MATLAB may have stored it as such.
void check_matlab_variable(hid_t file, const Location& location);

/// Gives `format` the dataset's signedness and encoding. Refuses, with `name`, attributes that make no sense.
void apply_conventions(hid_t dataset, const std::string& name, ArrayFormat& format);

}  // namespace poolfft::cli::hdf5
