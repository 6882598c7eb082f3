#include "cli/files/hdf5/location.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace poolfft::cli::hdf5 {
namespace {

/// netCDF and MATLAB files need not be HDF5, so these count only before a dataset's path.
bool has_extension(std::string file, bool has_path) {
  std::ranges::transform(file, file.begin(), [](unsigned char letter) { return std::tolower(letter); });
  constexpr std::array extensions{".h5", ".hdf5", ".hdf", ".he5", ".nxs"};
  const auto is_own = [&](const char* extension) { return file.ends_with(extension); };
  return std::ranges::any_of(extensions, is_own) ||
         (has_path && std::ranges::any_of(std::array{".nc", ".nc4", ".mat"}, is_own));
}

Location split_at(const std::string& path, std::size_t colon) {
  const std::size_t first = path.find_first_not_of('/', colon + 1);
  if (first == std::string::npos) return {path.substr(0, colon)};
  return {path.substr(0, colon), std::string(1, '/').append(path, first)};
}

}  // namespace

std::optional<Location> parse_location(const std::string& path) {
  for (std::size_t colon = path.find(':'); colon != std::string::npos; colon = path.find(':', colon + 1)) {
    if (has_extension(path.substr(0, colon), !path.ends_with(".npy"))) return split_at(path, colon);
  }
  if (has_extension(path, false)) return Location{path};
  // The name of a folder may end with a colon too.
  const std::size_t colon = path.find(":/");
  if (colon == std::string::npos || path.ends_with(".npy")) return std::nullopt;
  return split_at(path, colon);
}

}  // namespace poolfft::cli::hdf5
