#include "cli/files/hdf5/conventions.hpp"

#include <strings.h>

#include <array>
#include <cmath>
#include <sstream>

#include "cli/files/hdf5/attributes.hpp"

namespace poolfft::cli::hdf5 {
namespace {

double packing_number(hid_t dataset, const char* attribute, double otherwise, const std::string& name) {
  if (!has_attribute(dataset, attribute)) return otherwise;
  const std::vector<double> numbers = number_attribute(dataset, attribute);
  if (numbers.size() == 1 && std::isfinite(numbers[0])) return numbers[0];
  throw Error{ErrorKind::argument, name + ": its attribute " + attribute + " is not one finite number"};
}

/// netCDF marks what was never written or was masked with a value of its own, unless the variable names one
/// or holds bytes. The file holds that value only for variables that are prefilled.
std::vector<double> default_fill_value(hid_t dataset, const Dtype& dtype) {
  const Handle root{POOLFFT_H5(H5Oopen)(dataset, "/", H5P_DEFAULT)};
  const bool is_netcdf = has_attribute(root, "_NCProperties") || has_attribute(dataset, "_Netcdf4Dimid") ||
                         has_attribute(dataset, "_Netcdf4Coordinates");
  if (!is_netcdf || dtype.bytes == 1 || dtype.kind == Dtype::Kind::complex) return {};
  if (dtype.kind == Dtype::Kind::real) return {9.9692099683868690e36};
  // Those of 64 bits are 1 further from the end, which a double does not tell.
  const double range = std::ldexp(1, 8 * dtype.bytes);
  return {dtype.kind == Dtype::Kind::signed_integer ? 1 - range / 2 : range - 1};
}

/// netCDF's classic types are all signed, and OPeNDAP's bytes unsigned. The attribute corrects either.
Dtype::Kind meant_kind(hid_t dataset, Dtype::Kind stored) {
  const std::string text = text_attribute(dataset, "_Unsigned");
  if (stored == Dtype::Kind::signed_integer && strcasecmp(text.c_str(), "true") == 0)
    return Dtype::Kind::unsigned_integer;
  if (stored == Dtype::Kind::unsigned_integer && strcasecmp(text.c_str(), "false") == 0)
    return Dtype::Kind::signed_integer;
  return stored;
}

}  // namespace

bool is_auxiliary(hid_t dataset, const std::string& path) {
  return path.starts_with("/#refs#/") || path.starts_with("/#subsystem#/") ||
         text_attribute(dataset, "CLASS") == "DIMENSION_SCALE";
}

std::vector<std::string> auxiliaries_of(hid_t dataset, const std::string& path) {
  const std::string group = path.substr(0, path.rfind('/') + 1);
  std::vector<std::string> paths;
  for (const char* attribute : {"coordinates", "bounds", "climatology", "grid_mapping"}) {
    std::istringstream names{text_attribute(dataset, attribute)};
    for (std::string name; names >> name;) paths.push_back(name.starts_with('/') ? name : group + name);
  }
  std::erase(paths, path);
  return paths;
}

void check_matlab_variable(hid_t file, const Location& location) {
  const auto refuse = [&](const std::string& what) {
    throw Error{ErrorKind::argument, location.name() + ": holds " + what};
  };
  const std::string& path = location.dataset;
  const Handle object{POOLFFT_H5(H5Oopen)(file, path.c_str(), H5P_DEFAULT)};
  const Handle parent{POOLFFT_H5(H5Oopen)(file, path.substr(0, path.rfind('/') + 1).c_str(), H5P_DEFAULT)};
  if (has_attribute(object, "MATLAB_sparse") || has_attribute(parent, "MATLAB_sparse"))
    refuse("a sparse MATLAB matrix; save full() of it");
  if (POOLFFT_H5(H5Iget_type)(object) != H5I_DATASET) return;
  const std::vector<double> is_empty = number_attribute(object, "MATLAB_empty");
  if (!is_empty.empty() && is_empty[0] != 0) refuse("an empty array");
  constexpr std::array numeric{"",      "double", "single", "logical", "int8",   "int16",
                               "int32", "int64",  "uint8",  "uint16",  "uint32", "uint64"};
  const std::string kind = text_attribute(object, "MATLAB_class");
  if (std::ranges::find(numeric, kind) == numeric.end()) refuse("a MATLAB " + kind + " array, not numbers");
}

void apply_conventions(hid_t dataset, const std::string& name, ArrayFormat& format) {
  if (text_attribute(dataset, "NAME").starts_with("This is a netCDF dimension but not a netCDF variable"))
    throw Error{ErrorKind::argument, name + ": is a netCDF dimension, which has no values"};

  const Dtype stored = format.dtype;
  format.dtype.kind = meant_kind(dataset, stored.kind);
  // Marks have the stored type, so they wrap around as the values do.
  const auto as_meant = [&](double mark) {
    const double range = std::ldexp(1, 8 * stored.bytes);
    if (format.dtype == stored || std::abs(mark) >= range) return mark;
    if (stored.kind == Dtype::Kind::signed_integer) return mark < 0 ? mark + range : mark;
    return mark >= range / 2 ? mark - range : mark;
  };

  Encoding& encoding = format.encoding;
  encoding.scale = packing_number(dataset, "scale_factor", 1, name);
  encoding.offset = packing_number(dataset, "add_offset", 0, name);
  const std::vector<double> fill = has_attribute(dataset, "_FillValue")
                                       ? number_attribute(dataset, "_FillValue")
                                       : default_fill_value(dataset, stored);
  for (const std::vector<double>& marks : {fill, number_attribute(dataset, "missing_value")}) {
    for (const double mark : marks) {
      if (!std::isnan(mark)) encoding.missing.push_back(as_meant(mark));
    }
  }

  // Against the conventions, some files give the range of packed integers in unpacked floats.
  const bool is_packed = encoding.scale != 1 || encoding.offset != 0;
  const auto limits = [&](const char* attribute) {
    const bool is_unpacked =
        is_packed && stored.kind != Dtype::Kind::real && is_float_attribute(dataset, attribute);
    return is_unpacked ? std::vector<double>{} : number_attribute(dataset, attribute);
  };
  const std::vector<double> range = limits("valid_range");
  const std::vector<double> least = range.size() == 2 ? range : limits("valid_min");
  const std::vector<double> most = range.size() == 2 ? range : limits("valid_max");
  if (!least.empty()) encoding.valid_min = as_meant(least.front());
  if (!most.empty()) encoding.valid_max = as_meant(most.back());
}

}  // namespace poolfft::cli::hdf5
