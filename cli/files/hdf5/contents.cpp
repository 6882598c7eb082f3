#include "cli/files/hdf5/contents.hpp"

#include <algorithm>
#include <set>

#include "cli/files/hdf5/conventions.hpp"
#include "cli/text.hpp"

namespace poolfft::cli::hdf5 {

namespace {

struct Contents {
  std::vector<std::string> datasets;
  /// The datasets that are there for their own sake, also those in other files.
  std::vector<std::string> variables;
  /// Those that others name as serving them.
  std::set<std::string> auxiliaries;
  /// Soft and external ones.
  std::vector<std::string> links;
};

/// A broken link may have been one.
bool may_be_variable(hid_t file, const std::string& link) {
  const Handle object{POOLFFT_H5(H5Oopen)(file, link.c_str(), H5P_DEFAULT)};
  return object < 0 || (POOLFFT_H5(H5Iget_type)(object) == H5I_DATASET && !is_auxiliary(object, link));
}

Contents search(hid_t file, const Check& check) {
  // The library takes time and stack for each level of each path.
  constexpr int deepest = 64;
  const auto visit = [](hid_t root, const char* name, const H5L_info_t* link, void* found) -> herr_t {
    Contents& contents = *static_cast<Contents*>(found);
    const std::string path = std::string{"/"} + name;
    if (std::ranges::count(path, '/') > deepest) return 1;
    if (link->type != H5L_TYPE_HARD) {
      contents.links.push_back(path);
      if (link->type == H5L_TYPE_EXTERNAL && may_be_variable(root, path)) contents.variables.push_back(path);
      return 0;
    }
    const Handle object{POOLFFT_H5(H5Oopen)(root, name, H5P_DEFAULT)};
    if (object < 0) return -1;
    if (POOLFFT_H5(H5Iget_type)(object) != H5I_DATASET) return 0;
    contents.datasets.push_back(path);
    if (!is_auxiliary(object, path)) contents.variables.push_back(path);
    for (const std::string& other : auxiliaries_of(object, path)) contents.auxiliaries.insert(other);
    return 0;
  };
  Contents contents;
  if (check(POOLFFT_H5(H5Lvisit)(file, H5_INDEX_NAME, H5_ITER_INC, visit, &contents)) > 0) {
    throw Error{ErrorKind::argument, check.context + ": its groups are nested more than " +
                                         std::to_string(deepest) + " deep; name a dataset that it has"};
  }
  std::erase_if(contents.variables,
                [&](const std::string& path) { return contents.auxiliaries.contains(path); });
  return contents;
}

std::string only_one_of(const std::vector<std::string>& paths, const std::string& name) {
  if (paths.size() > 1) {
    throw Error{ErrorKind::argument, name + ": name a dataset, as in " + name + ":" + paths[0] + ", since " +
                                         describe_datasets(paths)};
  }
  return paths.empty() ? "" : paths[0];
}

}  // namespace

Handle open_for_reading(const std::string& path) {
  if (POOLFFT_H5(H5Fis_hdf5)(path.c_str()) == 0)
    throw Error{ErrorKind::argument, path + ": is not an HDF5 file"};
  return Handle{
      Check{path + ": cannot be opened"}(POOLFFT_H5(H5Fopen)(path.c_str(), read_only, H5P_DEFAULT))};
}

std::vector<std::string> list_datasets(hid_t file, const Check& check) {
  return search(file, check).datasets;
}

std::string describe_datasets(const std::vector<std::string>& paths) {
  constexpr std::size_t most_listed = 50;
  std::string text = "it has " + format_count(std::ssize(paths), "dataset");
  for (std::size_t place = 0; place < std::min(paths.size(), most_listed); ++place)
    text += (place == 0 ? ": " : ", ") + paths[place];
  return paths.size() > most_listed ? text + ", ..." : text;
}

std::string only_dataset(hid_t file, const std::string& name) {
  return only_one_of(list_datasets(file, {name + ": cannot be searched"}), name);
}

std::string only_variable(hid_t file, const std::string& name) {
  const Contents contents = search(file, {name + ": cannot be searched"});
  if (contents.datasets.empty() && contents.variables.empty()) return only_one_of(contents.links, name);
  const std::vector<std::string>& paths = contents.variables.empty() ? contents.datasets : contents.variables;
  // A sparse matrix is several datasets, of which the user should not be asked to choose.
  const std::string group = paths[0].substr(0, paths[0].rfind('/') + 1);
  if (paths.size() > 1 && paths.back().starts_with(group)) check_matlab_variable(file, {name, group});
  return only_one_of(paths, name);
}

}  // namespace poolfft::cli::hdf5
