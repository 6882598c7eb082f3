// Datasets whose values lie elsewhere.
#pragma once

#include <string>

#include "cli/files/hdf5/library.hpp"
#include "cli/files/hdf5/location.hpp"

namespace poolfft::cli::hdf5 {

/// Refuses a path through a soft or external link that leads nowhere, and says where it should have led.
void check_links(hid_t file, const Location& location);

/// Refuses, with `name`, a dataset that lacks a virtual source or a part of its external raw files. The
/// library would give zeros or fill values for them.
void check_sources(hid_t dataset, const std::string& name);

}  // namespace poolfft::cli::hdf5
