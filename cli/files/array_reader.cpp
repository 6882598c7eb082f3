#include "cli/files/array_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <complex>
#include <filesystem>
#include <vector>

#include <poolfft/error.hpp>

#include "cli/files/chunks.hpp"
#include "cli/files/known_formats.hpp"
#include "cli/files/mrc_header.hpp"
#include "cli/files/npy_header.hpp"
#include "cli/text.hpp"

namespace poolfft::cli {
namespace {

/// As "25x43x73 of <f4".
std::string summary_of(const ArrayFormat& format) {
  return fmt::format("{} of {}", fmt::join(format.shape, "x"), format.dtype.code());
}

std::string exact_bytes(Index bytes) {
  return format_count(bytes, "byte") + (bytes < (1 << 20) ? "" : " (" + format_bytes(bytes) + ")");
}

/// Converts what `array` holds of the points of `chunk`, which lie densely in `bytes`.
template <class T>
void convert_chunk(const ArrayFormat& format, const std::byte* bytes, const Hyperslab& chunk,
                   const SlabView<T>& array, const std::optional<double>& fill, Gaps& gaps) {
  const Hyperslab part = intersection(chunk, array.slab);
  const Indices strides = row_major_strides(chunk.shape);
  const ConvertRow<T> convert = converter_for<T>(format.dtype);
  const bool is_encoded = format.encoding != Encoding{};
  const std::size_t axis = fastest_axis(part.shape, array.strides);
  // Rows are taken in the file's order, so that each cache line of the chunk is used up before it is evicted.
  for_each_line(part, axis, [&](const Indices& at) {
    T* const row = array.at(at);
    const Index non_finite = convert(bytes + chunk.offset(at, strides) * format.dtype.bytes, strides[axis],
                                     row, array.strides[axis], part.shape[axis]);
    if (is_encoded || non_finite > 0)
      decode_row(format.encoding, fill, row, array.strides[axis], part.shape[axis], gaps);
  });
}

}  // namespace

ArrayReader::ArrayReader(const bench::Job& job, const std::string& path,
                         const std::optional<ArrayFormat>& raw_format)
    : format_(raw_format.value_or(ArrayFormat{})), is_raw_(raw_format.has_value()) {
  job.agree([&] {
    const std::optional<hdf5::Location> location = is_raw_ ? std::nullopt : hdf5::parse_location(path);
    open_file(location ? location->file : path, job.ranks() > 1 || location);
    if (file_.is_stream() && location) refuse("HDF5 cannot be read from a pipe; give a file");
    if (file_.is_stream() && job.ranks() > 1) refuse("several ranks cannot read from a pipe; give a file");
    try {
      if (!is_raw_) read_header(location);
    } catch (const FormatError& error) {
      refuse(error.what());
    }
    check_shape();
    data_bytes_ = format_.bytes().value_or(0);
    if (const std::optional<Index> size = file_.size(); size && !dataset_) check_size(*size);
  });
  // A path on a node's own disk may name another file on each node.
  const std::string first_ranks = job.broadcast(summary_of(format_));
  job.agree([&] {
    if (summary_of(format_) != first_ranks) {
      refuse(fmt::format("holds {} for rank 0, but {} for another", first_ranks, summary_of(format_)));
    }
  });
}

void ArrayReader::refuse(const std::string& cause) const {
  throw Error{ErrorKind::argument, name() + ": " + cause};
}

void ArrayReader::open_file(const std::string& path, bool needs_offsets) {
  if (path.empty()) throw Error{ErrorKind::argument, "the input's path is empty"};
  // Opening a pipe waits for its writer, unless told not to.
  const int flags = O_RDONLY | O_CLOEXEC | (needs_offsets ? O_NONBLOCK : 0);
  file_ = path == "-" ? File::standard_stream(STDIN_FILENO) : File{open(path.c_str(), flags), path};
  if (struct stat status{}; fstat(file_.descriptor(), &status) == 0 && S_ISDIR(status.st_mode)) {
    std::error_code ignored;
    const bool is_zarr = format_named_by(path) == "Zarr" ||
                         std::filesystem::exists(path + "/.zarray", ignored) ||
                         std::filesystem::exists(path + "/zarr.json", ignored);
    refuse(is_zarr ? "is a directory that holds Zarr, which poolfft does not read" : "is a directory");
  }
}

std::string ArrayReader::take(std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(file_.read(position_, std::as_writable_bytes(std::span{bytes})));
  position_ += std::ssize(bytes);
  return bytes;
}

/// Its signature may follow a block of the user's, as in MATLAB's files.
bool ArrayReader::holds_hdf5() const {
  for (Index offset = 0; offset < file_.size().value_or(0); offset = std::max<Index>(512, 2 * offset)) {
    std::string start(4, '\0');
    if (file_.read(offset, std::as_writable_bytes(std::span{start})) > 0 && start == "\x89HDF") return true;
  }
  return false;
}

void ArrayReader::read_header(const std::optional<hdf5::Location>& location) {
  std::string start = take(npy_magic.size());
  if (start == npy_magic && !location) {
    format_ = read_npy_header([this](std::size_t count) { return take(count); });
    header_bytes_ = position_;
    return;
  }
  start += take(mrc_header_bytes - start.size());
  const bool is_stamped = has_mrc_stamp(start) && !start.starts_with("\x89HDF") && !location;
  if (!is_stamped && holds_hdf5()) {
    dataset_ = hdf5::open_dataset(location.value_or(hdf5::Location{file_.name()}));
    format_ = dataset_->format();
    return;
  }
  if (start.empty()) refuse("is empty");
  if (start.starts_with("\x89HDF") || (start.starts_with("MATLAB 7.3") && file_.is_stream()))
    refuse("holds HDF5, which cannot be read from a pipe; give a file");
  const std::optional<std::string> other_format = is_stamped ? std::nullopt : diagnose_format(start);
  // An old map starts with its number of columns, which may look like a short signature.
  if (is_stamped || (format_named_by(file_.name()) == "MRC" && !location)) {
    try {
      const MrcHeader header = parse_mrc_header(start);
      format_ = header.format;
      header_bytes_ = header.data_offset;
      return;
    } catch (const FormatError&) {
      if (!other_format) throw;
    }
  }
  if (other_format) refuse(*other_format);
  if (location) refuse("is not an HDF5 file");
  if (npy_magic.starts_with(start)) refuse("is cut off inside its header");
  refuse("is not an .npy, HDF5 or MRC file; raw data needs --shape and --dtype");
}

void ArrayReader::check_shape() const {
  const std::vector<Index>& shape = format_.shape;
  if (shape.empty()) refuse("holds a single number (a 0D array), which has no axis to transform");
  constexpr std::size_t most_axes = 64;  // As in NumPy.
  if (shape.size() > most_axes)
    refuse(fmt::format("holds a {}D array; the limit is {} axes", shape.size(), most_axes));
  if (std::count(shape.begin(), shape.end(), 0) > 0) refuse("holds an empty array: " + summary_of(format_));
  if (!format_.bytes()) refuse(summary_of(format_) + " is more than any file can hold");
}

void ArrayReader::check_size(Index file_bytes) const {
  const Index found = file_bytes - header_bytes_;
  if (found < 0) refuse("is cut off inside its header");
  if (is_raw_ && found != data_bytes_) {
    refuse(fmt::format("has {}, but {} takes {}", exact_bytes(found), summary_of(format_),
                       exact_bytes(data_bytes_)));
  }
  // Like numpy.load, this allows more to follow the array.
  if (found < data_bytes_) {
    refuse(fmt::format("is cut off: its header promises {} for {}, but it has {}", exact_bytes(data_bytes_),
                       summary_of(format_), exact_bytes(found)));
  }
}

void ArrayReader::skip_to(Index offset) {
  while (position_ < offset) {
    if (take(std::min(offset - position_, chunk_bytes)).empty()) check_size(position_);
  }
}

void ArrayReader::finish() {
  if (!file_.is_stream()) return;
  skip_to(header_bytes_ + data_bytes_);
  if (is_raw_ && !take(1).empty())
    refuse(fmt::format("has more than the {} that {} takes", exact_bytes(data_bytes_), summary_of(format_)));
}

Indices ArrayReader::block_shape() const {
  return dataset_ ? dataset_->chunk_shape() : Indices(format_.shape.size(), 1);
}

Hyperslab ArrayReader::widened(Hyperslab wanted) const {
  if (dataset_ || file_.is_stream() || wanted.size() == 0) return wanted;
  // The system reads whole pages anyway, so skipping less than one would only cost a call for each row.
  constexpr Index page_bytes = 4096;
  const Indices shape = format_.as_stored(format_.shape);
  const Indices strides = row_major_strides(shape);
  for (Index axis = std::ssize(shape) - 1; axis > 0; --axis) {
    if ((shape[axis] - wanted.shape[axis]) * strides[axis] * format_.dtype.bytes >= page_bytes) break;
    wanted.start[axis] = 0;
    wanted.shape[axis] = shape[axis];
  }
  return wanted;
}

Indices ArrayReader::block_for(const Hyperslab& wanted, std::size_t fastest_in_memory) const {
  Indices block = block_shape();
  // Where x is a slow axis of the file, taking many x at once fills whole cache lines of the array.
  if (!format_.has_c_order() && !file_.is_stream())
    block[fastest_in_memory] = std::min<Index>(32, wanted.shape[fastest_in_memory]);
  return block;
}

void ArrayReader::read_chunk(const Hyperslab& chunk, std::span<std::byte> bytes) {
  if (dataset_) return dataset_->read(chunk, bytes);
  const Index element_bytes = format_.dtype.bytes;
  for_each_run(chunk, format_.as_stored(format_.shape), [&](const Run& run) {
    const Index offset = header_bytes_ + run.in_file * element_bytes;
    if (file_.is_stream()) skip_to(offset);
    const std::span<std::byte> part = bytes.subspan(run.in_chunk * element_bytes, run.length * element_bytes);
    position_ = offset + file_.read(offset, part);
    if (position_ < offset + std::ssize(part)) check_size(position_);
  });
  to_native_order(format_.dtype, bytes);
}

template <class T>
Gaps ArrayReader::read(const SlabView<T>& array, const std::optional<double>& fill,
                       const ReportProgress& progress) {
  const SlabView<T> stored{array.data,
                           {format_.as_stored(array.slab.start), format_.as_stored(array.slab.shape)},
                           format_.as_stored(array.strides)};
  const Hyperslab to_read =
      widened(intersection(stored.slab, Hyperslab::whole(format_.as_stored(format_.shape))));
  const Indices block = block_for(to_read, fastest_axis(stored.slab.shape, stored.strides));
  Index elements = chunk_bytes / format_.dtype.bytes;
  // HDF5 keeps some KiB for each block of a read.
  if (dataset_ && product(block) > 1) elements = std::min(elements, 1024 * product(block));

  std::vector<std::byte> bytes;
  Gaps gaps;
  Index done = 0;
  for_each_chunk(to_read, block, elements, [&](const Hyperslab& chunk) {
    bytes.resize(chunk.size() * format_.dtype.bytes);
    read_chunk(chunk, bytes);
    convert_chunk(format_, bytes.data(), chunk, stored, fill, gaps);
    done += chunk.size();
    progress(static_cast<double>(done) / static_cast<double>(to_read.size()));
  });
  return gaps;
}

template Gaps ArrayReader::read(const SlabView<float>&, const std::optional<double>&, const ReportProgress&);
template Gaps ArrayReader::read(const SlabView<double>&, const std::optional<double>&, const ReportProgress&);
template Gaps ArrayReader::read(const SlabView<std::complex<float>>&, const std::optional<double>&,
                                const ReportProgress&);
template Gaps ArrayReader::read(const SlabView<std::complex<double>>&, const std::optional<double>&,
                                const ReportProgress&);

}  // namespace poolfft::cli
