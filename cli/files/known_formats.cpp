#include "cli/files/known_formats.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

namespace poolfft::cli {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view format;
  std::string_view remedy = "convert it to .npy, HDF5 or MRC";
  std::size_t offset = 0;
};

constexpr std::string_view to_netcdf4 = "convert it with nccopy -k netCDF-4";
constexpr std::string_view to_numpy = "write the array with numpy.save";

constexpr auto signatures = std::to_array<Signature>({
    {"PK\x03\x04", "an .npz or other zip archive", "unzip it and give one of its arrays"},
    {"PK\x05\x06", "an empty .npz or other zip archive", to_numpy},
    {"\x80\x02", "a Python pickle", to_numpy},
    {"\x80\x03", "a Python pickle", to_numpy},
    {"\x80\x04", "a Python pickle", to_numpy},
    {"\x80\x05", "a Python pickle", to_numpy},
    {"\x1f\x8b", "compressed with gzip", "unpack it first, or pipe it through zcat"},
    {"BZh", "compressed with bzip2", "unpack it first, or pipe it through bzcat"},
    {"\3757zXZ", "compressed with xz", "unpack it first, or pipe it through xzcat"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it first, or pipe it through zstdcat"},
    {"ustar", "a tar archive", "unpack it first", 257},
    {"CDF\x01", "a netCDF-3 file", to_netcdf4},
    {"CDF\x02", "a netCDF-3 file with 64-bit offsets", to_netcdf4},
    {"CDF\x05", "a netCDF-3 file with 64-bit data (CDF-5)", to_netcdf4},
    {"MATLAB 5.0", "a MATLAB v5 to v7 file", "save it with -v7.3"},
    {"# Created by Octave", "an Octave text file"},
    {"Octave-1-", "an Octave binary file"},
    {"\x0e\x03\x13\x01", "an HDF4 file", "convert it with h4toh5"},
    {"II*\0"sv, "a TIFF image"},
    {"MM\0*"sv, "a TIFF image"},
    {"II+\0"sv, "a BigTIFF image"},
    {"MM\0+"sv, "a BigTIFF image"},
    {"\x89PNG", "a PNG image"},
    {"\xff\xd8\xff", "a JPEG image"},
    {.bytes = "n+1\0"sv, .format = "a NIfTI image", .offset = 344},
    {.bytes = "ni1\0"sv, .format = "a NIfTI header", .offset = 344},
    {.bytes = "n+2\0"sv, .format = "a NIfTI-2 image", .offset = 4},
    {.bytes = "DICM", .format = "a DICOM image", .offset = 128},
    {"NRRD000", "an NRRD file"},
    {"ObjectType", "a MetaImage file"},
    {"SIMPLE  =", "a FITS file"},
    {"GRIB", "a GRIB file"},
    {"# vtk DataFile", "a VTK file"},
    {"version https://git-lfs", "a Git LFS pointer", "fetch its data with git lfs pull"},
});

constexpr auto extensions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {".ccp4", "MRC"},   {".csv", "text"},          {".fits", "FITS"}, {".gz", "gzip"},   {".map", "MRC"},
    {".mat", "MATLAB"}, {".mrc", "MRC"},           {".mrcs", "MRC"},  {".nc", "netCDF"}, {".nc4", "netCDF"},
    {".nii", "NIfTI"},  {".npz", "a zip archive"}, {".nrrd", "NRRD"}, {".rec", "MRC"},   {".st", "MRC"},
    {".tif", "TIFF"},   {".tiff", "TIFF"},         {".txt", "text"},  {".vtk", "VTK"},   {".zarr", "Zarr"},
});

}  // namespace

std::optional<std::string> diagnose_format(std::string_view start) {
  for (const auto& [bytes, format, remedy, offset] : signatures) {
    if (start.substr(std::min(offset, start.size())).starts_with(bytes))
      return std::string{"is "}.append(format).append(", which poolfft does not read; ").append(remedy);
  }
  return std::nullopt;
}

std::optional<std::string_view> format_named_by(const std::string& path) {
  std::string own = std::filesystem::path{path}.extension();
  std::ranges::transform(own, own.begin(), [](unsigned char letter) { return std::tolower(letter); });
  for (const auto& [extension, format] : extensions) {
    if (own == extension) return format;
  }
  return std::nullopt;
}

}  // namespace poolfft::cli
