#include <algorithm>
#include <array>
#include <vector>

#include "cli/files/hdf5/contents.hpp"
#include "cli/files/hdf5/conventions.hpp"
#include "cli/files/hdf5/dataset.hpp"
#include "cli/files/hdf5/links.hpp"
#include "cli/files/hdf5/lzf.hpp"
#include "cli/files/hdf5/types.hpp"

namespace poolfft::cli::hdf5 {
namespace {

using Lengths = std::array<hsize_t, H5S_MAX_RANK>;

Lengths lengths_of(const Indices& values) {
  Lengths lengths{};
  std::ranges::copy(values, lengths.begin());
  return lengths;
}

class OpenDataset : public Dataset {
 public:
  OpenDataset(Handle dataset, std::string name)
      : name_(std::move(name)),
        check_{name_ + ": cannot be read"},
        dataset_(std::move(dataset)),
        space_(check_(POOLFFT_H5(H5Dget_space)(dataset_))),
        storage_(check_(POOLFFT_H5(H5Dget_create_plist)(dataset_))),
        type_(type_for_reading(Handle{check_(POOLFFT_H5(H5Dget_type)(dataset_))}, name_)),
        format_{type_.dtype} {
    Lengths lengths{};
    const int axes = check_(POOLFFT_H5(H5Sget_simple_extent_dims)(space_, lengths.data(), nullptr));
    for (int axis = 0; axis < axes; ++axis)
      format_.shape.push_back(static_cast<Index>(std::min<hsize_t>(lengths[axis], INT64_MAX)));
    if (POOLFFT_H5(H5Sget_simple_extent_type)(space_) == H5S_NULL) format_.shape = {0};
    apply_conventions(dataset_, name_, format_);
  }

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const ArrayFormat& format() const override { return format_; }

  [[nodiscard]] Indices chunk_shape() const override {
    if (POOLFFT_H5(H5Pget_layout)(storage_) != H5D_CHUNKED) return Indices(format_.shape.size(), 1);
    Lengths lengths{};
    check_(POOLFFT_H5(H5Pget_chunk)(storage_, H5S_MAX_RANK, lengths.data()));
    return {lengths.begin(), lengths.begin() + format_.shape.size()};
  }

  void read(const Hyperslab& slab, std::span<std::byte> bytes) const override {
    const std::size_t axes = format_.shape.size();
    const Lengths start = lengths_of(slab.start);
    const Lengths count = lengths_of(slab.shape);
    check_(POOLFFT_H5(H5Sselect_hyperslab)(space_, H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                           nullptr));
    const Handle memory{check_(POOLFFT_H5(H5Screate_simple)(static_cast<int>(axes), count.data(), nullptr))};
    // Where a dataset without a fill value was never written, the library leaves the memory as it is.
    std::ranges::fill(bytes, std::byte{0});
    if (POOLFFT_H5(H5Dread)(dataset_, type_.handle, memory, space_, H5P_DEFAULT, bytes.data()) >= 0) return;
    const std::string cause = last_failure();
    check_filters();
    throw Error{ErrorKind::argument, check_.context + ": " + cause};
  }

 private:
  /// Only after a failure, since chunks may have skipped an optional filter.
  void check_filters() const {
    for (int place = 0; place < POOLFFT_H5(H5Pget_nfilters)(storage_); ++place) {
      std::array<char, 32> name{};
      const H5Z_filter_t filter = POOLFFT_H5(H5Pget_filter2)(storage_, place, nullptr, nullptr, nullptr,
                                                             name.size() - 1, name.data(), nullptr);
      if (POOLFFT_H5(H5Zfilter_avail)(filter) > 0) continue;
      throw Error{ErrorKind::argument, name_ + ": needs the HDF5 filter " + std::to_string(filter) +
                                           (name[0] != '\0' ? std::string{" ("} + name.data() + ")" : "") +
                                           "; name the folder of its plug-in in HDF5_PLUGIN_PATH"};
    }
  }

  std::string name_;
  Check check_;
  /// It keeps its file open.
  Handle dataset_;
  Handle space_;
  Handle storage_;
  MemoryType type_;
  ArrayFormat format_;
};

}  // namespace

std::unique_ptr<Dataset> open_dataset(const Location& location) {
  const Handle file = open_for_reading(location.file);
  register_lzf();
  const Location chosen{location.file,
                        location.dataset.empty() ? only_variable(file, location.file) : location.dataset};
  if (chosen.dataset.empty()) throw Error{ErrorKind::argument, location.file + ": has no dataset"};
  check_matlab_variable(file, chosen);
  Handle dataset{POOLFFT_H5(H5Dopen2)(file, chosen.dataset.c_str(), H5P_DEFAULT)};
  if (dataset < 0) {
    const Check check{chosen.name() + ": cannot be opened"};
    const std::string cause = last_failure();
    check_links(file, chosen);
    const std::vector<std::string> paths = list_datasets(file, check);
    if (std::ranges::count(paths, chosen.dataset) > 0)
      throw Error{ErrorKind::argument, check.context + ": " + cause};
    throw Error{ErrorKind::argument,
                location.file + ": has no dataset " + chosen.dataset + "; " + describe_datasets(paths)};
  }
  check_sources(dataset, chosen.name());
  return std::make_unique<OpenDataset>(std::move(dataset), chosen.name());
}

}  // namespace poolfft::cli::hdf5
