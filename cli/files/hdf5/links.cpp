#include "cli/files/hdf5/links.hpp"

#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <sstream>
#include <vector>

namespace poolfft::cli::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Empty for a hard link.
std::string target_of(hid_t file, const std::string& path) {
  H5L_info_t link{};
  if (POOLFFT_H5(H5Lget_info)(file, path.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD)
    return {};
  std::vector<char> value(link.u.val_size + 1);
  POOLFFT_H5(H5Lget_val)(file, path.c_str(), value.data(), link.u.val_size, H5P_DEFAULT);
  const char* other_file = nullptr;
  const char* other_path = nullptr;
  if (link.type == H5L_TYPE_SOFT ||
      POOLFFT_H5(H5Lunpack_elink_val)(value.data(), link.u.val_size, nullptr, &other_file, &other_path) < 0)
    return value.data();
  return std::string{other_file} + ":" + other_path;
}

/// Nothing for a pattern with %b, which stands for as many sources as there are.
std::optional<std::string> unescaped(std::string name) {
  for (std::size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
    if (name[at + 1] != '%') return std::nullopt;
    name.erase(at, 1);
  }
  return name;
}

/// Where the library looks for a source, in its order. It has no call that tells what it found.
std::vector<fs::path> places_of(fs::path source, const fs::path& own_file) {
  if (source == ".") return {own_file};
  std::vector<fs::path> places;
  if (source.is_absolute()) places.push_back(std::exchange(source, source.filename()));
  std::error_code ignored;
  const fs::path folder = fs::absolute(own_file, ignored).parent_path();
  const char* const variable = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream prefixes{variable != nullptr ? variable : ""};
  const std::string origin = "${ORIGIN}";
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    if (prefix.starts_with(origin)) prefix.replace(0, origin.size(), folder.string() + "/");
    places.push_back(prefix / source);
  }
  places.insert(places.end(),
                {folder / source, source, fs::canonical(own_file, ignored).parent_path() / source});
  return places;
}

Handle open_source(const Location& source, const std::string& own_file, const std::string& name) {
  const Check check{name + ": is a virtual dataset, and its source " + source.name() + " cannot be opened"};
  for (const fs::path& place : places_of(source.file, own_file)) {
    if (std::error_code ignored; !fs::is_regular_file(place, ignored)) continue;
    const Handle file{check(POOLFFT_H5(H5Fopen)(place.c_str(), read_only, H5P_DEFAULT))};
    return Handle{check(POOLFFT_H5(H5Dopen2)(file, source.dataset.c_str(), H5P_DEFAULT))};
  }
  throw Error{ErrorKind::argument, check.context + ": No such file"};
}

void check_raw_files(hid_t dataset, hid_t storage, const std::string& name) {
  const Handle access{POOLFFT_H5(H5Dget_access_plist)(dataset)};
  const fs::path folder = text_from(
      [&](char* text, std::size_t size) { return POOLFFT_H5(H5Pget_efile_prefix)(access, text, size); });
  hsize_t rest = POOLFFT_H5(H5Dget_storage_size)(dataset);
  for (int place = 0; place < POOLFFT_H5(H5Pget_external_count)(storage) && rest > 0; ++place) {
    std::vector<char> file(PATH_MAX);
    off_t offset = 0;
    hsize_t bytes = 0;
    POOLFFT_H5(H5Pget_external)(storage, place, file.size() - 1, file.data(), &offset, &bytes);
    bytes = std::min(bytes, rest);
    rest -= bytes;
    std::error_code error;
    if (fs::file_size(folder / file.data(), error) >= offset + bytes && !error) continue;
    throw Error{ErrorKind::argument, name + ": has its values in " + (folder / file.data()).string() + ": " +
                                         (error ? error.message() : "that file is cut off")};
  }
}

std::vector<hsize_t> shape_of(hid_t dataset) {
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  const Handle space{POOLFFT_H5(H5Dget_space)(dataset)};
  const int axes = POOLFFT_H5(H5Sget_simple_extent_dims)(space, lengths.data(), nullptr);
  return {lengths.begin(), lengths.begin() + std::max(axes, 0)};
}

/// A selection of all points, or one without an end, follows its source's shape.
bool reaches_beyond(hid_t selection, const std::vector<hsize_t>& shape) {
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  if (POOLFFT_H5(H5Sget_select_type)(selection) != H5S_SEL_HYPERSLABS ||
      POOLFFT_H5(H5Sget_select_bounds)(selection, first.data(), last.data()) < 0)
    return false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (last[axis] != H5S_UNLIMITED && last[axis] >= shape[axis]) return true;
  }
  return false;
}

void check_nested_sources(hid_t dataset, const std::string& name, int depth) {
  const Handle storage{POOLFFT_H5(H5Dget_create_plist)(dataset)};
  if (POOLFFT_H5(H5Pget_layout)(storage) != H5D_VIRTUAL) return check_raw_files(dataset, storage, name);
  constexpr int deepest = 8;
  if (depth == deepest) {
    throw Error{ErrorKind::argument, name + ": is made of virtual datasets that are nested more than " +
                                         std::to_string(deepest) + " deep, or in a circle"};
  }
  const std::string own_file =
      text_from([&](char* text, std::size_t size) { return POOLFFT_H5(H5Fget_name)(dataset, text, size); });
  std::size_t count = 0;
  POOLFFT_H5(H5Pget_virtual_count)(storage, &count);
  std::map<std::pair<std::string, std::string>, std::vector<hsize_t>> shapes;
  for (std::size_t place = 0; place < count; ++place) {
    const auto name_by = [&](auto get) {
      return unescaped(
          text_from([&](char* text, std::size_t size) { return get(storage, place, text, size); }));
    };
    const std::optional<std::string> file = name_by(POOLFFT_H5(H5Pget_virtual_filename));
    const std::optional<std::string> path = name_by(POOLFFT_H5(H5Pget_virtual_dsetname));
    if (!file || !path) continue;
    const Location location{*file, *path};
    const auto [entry, is_new] = shapes.try_emplace({*file, *path});
    if (is_new) {
      const Handle source = open_source(location, own_file, name);
      check_nested_sources(source, name, depth + 1);
      entry->second = shape_of(source);
    }
    if (reaches_beyond(Handle{POOLFFT_H5(H5Pget_virtual_srcspace)(storage, place)}, entry->second)) {
      throw Error{ErrorKind::argument, name + ": is a virtual dataset, and its source " + location.name() +
                                           " is smaller than the part that it takes"};
    }
  }
}

}  // namespace

void check_links(hid_t file, const Location& location) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = location.dataset.find('/', end + 1);
    const std::string part = location.dataset.substr(0, end);
    if (Handle{POOLFFT_H5(H5Oopen)(file, part.c_str(), H5P_DEFAULT)} >= 0) continue;
    const std::string target = target_of(file, part);
    if (target.empty()) return;
    throw Error{ErrorKind::argument, Location{location.file, part}.name() + ": is a broken link to " +
                                         target + ", which is missing or cannot be opened"};
  }
}

void check_sources(hid_t dataset, const std::string& name) { check_nested_sources(dataset, name, 0); }

}  // namespace poolfft::cli::hdf5
