#include "cli/files/hdf5/attributes.hpp"

#include <cstdlib>

namespace poolfft::cli::hdf5 {
namespace {

struct Attribute {
  Attribute(hid_t object, const char* name)
      : handle(POOLFFT_H5(H5Aopen)(object, name, H5P_DEFAULT)),
        type(POOLFFT_H5(H5Aget_type)(handle)),
        kind(POOLFFT_H5(H5Tget_class)(type)),
        count(POOLFFT_H5(H5Sget_simple_extent_npoints)(Handle{POOLFFT_H5(H5Aget_space)(handle)})) {}

  Handle handle;
  Handle type;
  H5T_class_t kind;
  hssize_t count;
};

}  // namespace

bool has_attribute(hid_t object, const char* name) { return POOLFFT_H5(H5Aexists)(object, name) > 0; }

bool is_float_attribute(hid_t object, const char* name) { return Attribute{object, name}.kind == H5T_FLOAT; }

std::string text_attribute(hid_t object, const char* name) {
  const Attribute attribute{object, name};
  if (attribute.kind != H5T_STRING || attribute.count != 1) return {};
  std::string text;
  if (POOLFFT_H5(H5Tis_variable_str)(attribute.type) > 0) {
    char* letters = nullptr;
    if (POOLFFT_H5(H5Aread)(attribute.handle, attribute.type, static_cast<void*>(&letters)) < 0) return {};
    if (letters != nullptr) text = letters;
    POOLFFT_H5(H5free_memory)(letters);
  } else {
    text.resize(POOLFFT_H5(H5Tget_size)(attribute.type));
    if (POOLFFT_H5(H5Aread)(attribute.handle, attribute.type, text.data()) < 0) return {};
  }
  text.resize(std::min(text.find('\0'), text.size()));
  return text.erase(text.find_last_not_of(' ') + 1);
}

std::vector<double> number_attribute(hid_t object, const char* name) {
  const Attribute attribute{object, name};
  if (attribute.kind == H5T_STRING) {
    const std::string text = text_attribute(object, name);
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    return !text.empty() && *end == '\0' ? std::vector{number} : std::vector<double>{};
  }
  std::vector<double> numbers(std::max<hssize_t>(attribute.count, 0));
  if (POOLFFT_H5(H5Aread)(attribute.handle, constant("H5T_NATIVE_DOUBLE_g"), numbers.data()) < 0) return {};
  return numbers;
}

}  // namespace poolfft::cli::hdf5
