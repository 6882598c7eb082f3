// Any .npy or MRC file is refused as bad input, or read whole, and alike from a disk and from a pipe.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <complex>
#include <cstdint>
#include <cstring>
#include <sstream>

#include <poolfft/error.hpp>

#include "cli/files/array_reader.hpp"
#include "cli/files/npy_header.hpp"
#include "require.hpp"

namespace poolfft::fuzz {
namespace {

using Bytes = std::span<const std::byte>;
using Values = std::vector<std::complex<double>>;

void check_rewriting(const cli::ArrayFormat& format) {
  // MRC has types and orders that .npy lacks.
  if (!cli::parse_dtype(format.dtype.code())) return;
  std::istringstream header{cli::make_npy_header(format).substr(cli::npy_magic.size())};
  const cli::ArrayFormat again = cli::read_npy_header([&](std::size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(header.readsome(bytes.data(), std::ssize(bytes)));
    return bytes;
  });
  require(again.dtype == format.dtype && again.shape == format.shape &&
              again.has_c_order() == format.has_c_order(),
          "a header that is written reads back");
}

/// A box of the array, which is off its edges where it can be, as another rank's is. Nothing if it is
/// refused.
std::optional<Values> read_part(const cli::File& file) try {
  cli::ArrayReader reader{bench::Job{}, "/proc/self/fd/" + std::to_string(file.descriptor()), std::nullopt};
  check_rewriting(reader.format());
  cli::Hyperslab slab;
  for (const Index length : reader.format().shape) {
    slab.start.push_back(length / 3);
    slab.shape.push_back(std::min<Index>(length - length / 3, slab.size() > 256 ? 1 : 16));
  }
  Values values(slab.size());
  reader.read(cli::SlabView<Values::value_type>{values.data(), slab, cli::row_major_strides(slab.shape)},
              std::nullopt, [](double /*share*/) {});
  reader.finish();
  return values;
} catch (const Error& error) {
  // This build has no HDF5.
  require(error.kind() == ErrorKind::argument || std::strstr(error.what(), "without HDF5") != nullptr,
          "a refusal is of bad input");
  return std::nullopt;
}

cli::File file_with(Bytes bytes) {
  cli::File file{memfd_create("input", 0), "file"};
  file.write(0, bytes);
  return file;
}

/// `bytes` must fit its buffer.
cli::File pipe_with(Bytes bytes) {
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0, "there is a pipe");
  cli::File{ends[1], "pipe"}.write(0, bytes);
  return {ends[0], "pipe"};
}

void try_npy(Bytes bytes) {
  const std::optional<Values> stored = read_part(file_with(bytes));
  const std::optional<Values> piped = read_part(pipe_with(bytes));
  require(stored.has_value() == piped.has_value(), "a file and a pipe get one verdict");
  if (!stored || !piped) return;
  require(std::ranges::equal(std::as_bytes(std::span{*stored}), std::as_bytes(std::span{*piped})),
          "a file and a pipe give the same bits");
}

}  // namespace
}  // namespace poolfft::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  poolfft::fuzz::try_npy(std::as_bytes(std::span{data, size}));
  return 0;
}
