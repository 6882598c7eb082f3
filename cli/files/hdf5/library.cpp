#include "cli/files/hdf5/library.hpp"

#include <dlfcn.h>

namespace poolfft::cli::hdf5 {
namespace {

[[noreturn]] void refuse() {
  throw Error{ErrorKind::unavailable, std::string{"the HDF5 library does not load: "} + dlerror()};
}

template <class Function>
Function* find_in(void* library, const char* name) {
  void* const symbol = dlsym(library, name);
  if (symbol == nullptr) refuse();
  return reinterpret_cast<Function*>(symbol);
}

void* load() {
  // Filter plug-ins may expect its symbols to be there.
  constexpr int flags = RTLD_LAZY | RTLD_GLOBAL;
  void* library = dlopen(POOLFFT_HDF5_FOLDER "/" POOLFFT_HDF5_NAME, flags);
  if (library == nullptr) library = dlopen(POOLFFT_HDF5_NAME, flags);
  if (library == nullptr) refuse();
  // At exit it would try again to close a file that it could not write, and crash.
  find_in<decltype(H5dont_atexit)>(library, "H5dont_atexit")();
  find_in<decltype(H5open)>(library, "H5open")();
  find_in<decltype(H5Eset_auto2)>(library, "H5Eset_auto2")(H5E_DEFAULT, nullptr, nullptr);
  return library;
}

}  // namespace

void* find_symbol(const char* name) {
  static void* const library = load();
  return find_in<void>(library, name);
}

std::string last_failure() {
  std::string cause = "no reason given";
  const auto keep = [](unsigned /*depth*/, const H5E_error2_t* entry, void* text) -> herr_t {
    if (entry->desc != nullptr) *static_cast<std::string*>(text) = entry->desc;
    return 0;
  };
  POOLFFT_H5(H5Ewalk2)(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &cause);
  // A failed system call comes with a page of details.
  const std::string mark = "error message = '";
  if (const std::size_t start = cause.find(mark); start != std::string::npos) {
    const std::string message = cause.substr(start + mark.size());
    cause = cause.substr(0, cause.find_first_of(":,")) + ": " + message.substr(0, message.find('\''));
  }
  // That is all that a library says of a structure which came after its time.
  const auto mentions = [&](const char* words) { return cause.find(words) != std::string::npos; };
  if (mentions("version") || mentions("unknown datatype class")) {
    cause += "; the file may need an HDF5 newer than the installed " + std::to_string(H5_VERS_MAJOR) + "." +
             std::to_string(H5_VERS_MINOR);
  }
  return cause;
}

}  // namespace poolfft::cli::hdf5
