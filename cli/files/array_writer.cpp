#include "cli/files/array_writer.hpp"

#include <complex>
#include <span>
#include <type_traits>
#include <utility>

#include "cli/files/chunks.hpp"
#include "cli/files/hdf5/dataset.hpp"
#include "cli/files/npy_header.hpp"

namespace poolfft::cli {

ArrayWriter::ArrayWriter(const bench::Job& job, const std::string& path, ArrayFormat format)
    : job_(job),
      format_(std::move(format)),
      location_(hdf5::parse_location(path)),
      header_(location_ ? "" : make_npy_header(format_)),
      data_offset_(std::ssize(header_)),
      output_(location_ ? open_dataset(*location_)
                        : OutputFile{job, path, data_offset_ + format_.bytes().value_or(0)}) {
  if (location_) data_offset_ = std::stoll(job.broadcast(std::to_string(data_offset_)));
}

/// The first rank lays the dataset out. All then write plain bytes, and need no parallel HDF5.
OutputFile ArrayWriter::open_dataset(const hdf5::Location& location) {
  return {job_, location.file,
          [&](const std::string& draft) { data_offset_ = hdf5::add_dataset(draft, location, format_); }};
}

template <class T>
void ArrayWriter::write(const SlabView<T>& array, const ReportProgress& progress) {
  job_.agree([&] {
    const std::string header = std::exchange(header_, {});
    if (job_.is_first()) output_.file().write(0, std::as_bytes(std::span{header}));
    if (format_.dtype.kind == Dtype::Kind::complex) return write_as<T>(array, progress);
    write_as<decltype(std::real(T{}))>(array, progress);
  });
}

template <class Stored, class T>
void ArrayWriter::write_as(const SlabView<T>& array, const ReportProgress& progress) const {
  // The array's rows may be padded, and a system call for each would be slow.
  std::vector<Stored> dense(std::min<Index>(chunk_bytes / sizeof(Stored), array.slab.size()));
  Index done = 0;
  for_each_chunk(array.slab, Indices(format_.shape.size(), 1), std::ssize(dense),
                 [&](const Hyperslab& chunk) {
                   const Indices strides = row_major_strides(chunk.shape);
                   const std::size_t axis = fastest_axis(chunk.shape, array.strides);
                   const Index from_stride = array.strides[axis];
                   const Index to_stride = strides[axis];
                   for_each_line(chunk, axis, [&](const Indices& at) {
                     const T* const from = array.at(at);
                     Stored* const to = dense.data() + chunk.offset(at, strides);
                     for (Index index = 0; index < chunk.shape[axis]; ++index) {
                       if constexpr (std::is_same_v<Stored, T>) {
                         to[index * to_stride] = from[index * from_stride];
                       } else {
                         to[index * to_stride] = from[index * from_stride].real();
                       }
                     }
                   });
                   for_each_run(chunk, format_.shape, [&](const Run& run) {
                     output_.file().write(data_offset_ + run.in_file * Index{sizeof(Stored)},
                                          std::as_bytes(std::span{dense}.subspan(run.in_chunk, run.length)));
                   });
                   done += chunk.size();
                   progress(static_cast<double>(done) / static_cast<double>(array.slab.size()));
                 });
}

template void ArrayWriter::write(const SlabView<float>&, const ReportProgress&);
template void ArrayWriter::write(const SlabView<double>&, const ReportProgress&);
template void ArrayWriter::write(const SlabView<std::complex<float>>&, const ReportProgress&);
template void ArrayWriter::write(const SlabView<std::complex<double>>&, const ReportProgress&);

}  // namespace poolfft::cli
