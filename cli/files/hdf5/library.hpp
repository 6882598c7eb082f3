// The HDF5 library, loaded at first use. Linked, it would bring dozens of others into every command and rank.
#pragma once

#include <hdf5.h>

#include <algorithm>
#include <string>
#include <utility>

#include <poolfft/error.hpp>

namespace poolfft::cli::hdf5 {

/// Loads the library, and throws if it cannot.
void* find_symbol(const char* name);

/// One of the library's constant identifiers, by the name of its variable.
inline hid_t constant(const char* name) { return *static_cast<hid_t*>(find_symbol(name)); }

/// The header's own macros for these call the library.
inline constexpr unsigned read_only = 0;
inline constexpr unsigned read_write = 1;
inline constexpr unsigned replace = 2;

// Two steps, because the name of a function may be a macro for one of its versions.
#define POOLFFT_H5_SYMBOL(function) reinterpret_cast<decltype(&::function)>(find_symbol(#function))
/// As `POOLFFT_H5(H5Fopen)(path, flags, properties)`.
#define POOLFFT_H5(function) POOLFFT_H5_SYMBOL(function)

/// The library's own words for its last failure.
std::string last_failure();

/// The text that `get(buffer, size)` gives, where a null buffer asks for its length.
template <class Get>
std::string text_from(const Get& get) {
  std::string text(std::max<ssize_t>(0, get(nullptr, 0)), '\0');
  get(text.data(), text.size() + 1);
  return text;
}

/// Turns the results of failed calls into errors, as "CONTEXT: cause".
struct Check {
  std::string context;
  ErrorKind kind = ErrorKind::argument;

  template <class Result>
  Result operator()(Result result) const {
    if (result < 0) throw Error{kind, context + ": " + last_failure()};
    return result;
  }
};

/// Owns an identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t identifier) : identifier_(identifier) {}
  Handle(Handle&& other) noexcept : identifier_(other.release()) {}
  ~Handle() {
    if (identifier_ >= 0) POOLFFT_H5(H5Idec_ref)(identifier_);
  }

  operator hid_t() const { return identifier_; }  // NOLINT(google-explicit-constructor)
  [[nodiscard]] hid_t release() { return std::exchange(identifier_, -1); }

 private:
  hid_t identifier_;
};

}  // namespace poolfft::cli::hdf5
