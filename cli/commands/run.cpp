// Starts a program with the libraries that stand in for FFTW.
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <poolfft/error.hpp>
#include <poolfft/runtime.hpp>

#include "cli/child_process.hpp"
#include "cli/commands/commands.hpp"
#include "fftw/launch.hpp"

namespace poolfft::cli {
namespace {

/// Otherwise a mistake would show only once the program plans, and as a warning.
void check_runtime_flags(const std::map<std::string, std::string>& flags) {
  RuntimeOptions runtime{.flags = flags};
  // Only the program knows its ranks, which a fault may name.
  constexpr int plenty = 1 << 16;
  const int ranks = flags.contains("inject") || std::getenv("POOLFFT_INJECT") != nullptr ? plenty : 1;
  describe(ElementType::complex128, {2, 2, 2}, {}, {.ranks = ranks, .runtime = runtime});
}

void export_runtime_flags(const std::map<std::string, std::string>& flags) {
  for (auto [name, value] : flags) {
    const bool is_path = name == "trace" || name == "stats" || name == "wisdom" ||
                         (name == "policy" && value.find('/') != std::string::npos);
    // The program may change its folder.
    if (is_path && !value.empty()) value = std::filesystem::absolute(value);
    std::string variable = "POOLFFT_";
    for (const char letter : name) variable += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
    setenv(variable.c_str(), value.c_str(), 1);
  }
}

void append_to_variable(const char* name, const std::string& entry) {
  const char* const before = std::getenv(name);
  setenv(name, (before != nullptr && *before != '\0' ? before + (":" + entry) : entry).c_str(), 1);
}

/// The library for FFTW-MPI serves FFTW too, and loads no MPI. It goes last, since sanitizers must be first.
void preload_library() {
  Dl_info own{};
  dladdr(dlsym(RTLD_DEFAULT, "poolfft_version"), &own);
  const std::filesystem::path library =
      std::filesystem::canonical(own.dli_fname).replace_filename(POOLFFT_FFTW_LIBRARY);
  const std::string path = library;
  if (access(path.c_str(), R_OK) != 0)
    throw Error{ErrorKind::unavailable, fmt::format("{}: {}", path, std::generic_category().message(errno))};
  if (path.find_first_of(":;") != std::string::npos)
    throw Error{ErrorKind::unavailable,
                path + " cannot be preloaded, since its path has a colon or semicolon"};
  // Spaces separate the entries of LD_PRELOAD, but not those of the search path.
  const bool has_space = path.find(' ') != std::string::npos;
  if (has_space) append_to_variable("LD_LIBRARY_PATH", library.parent_path());
  append_to_variable("LD_PRELOAD", has_space ? library.filename().string() : path);
}

/// A file that grows once any process under this one has planned. Negative where there can be none.
int offer_mark() {
  const int file = memfd_create(fftw::mark_name, MFD_CLOEXEC);
  const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), file);
  if (access(path.c_str(), W_OK) != 0) return -1;
  setenv(fftw::mark_variable, path.c_str(), 1);
  return file;
}

}  // namespace

void run(const Job& /*job*/, const RunRequest& request) {
  check_runtime_flags(request.runtime_flags);
  export_runtime_flags(request.runtime_flags);
  if (request.report) setenv(fftw::report_variable, "1", 1);
  if (request.check) setenv(fftw::check_variable, "1", 1);
  if (!request.plans.empty()) setenv(fftw::plans_variable, request.plans.c_str(), 1);
  preload_library();
  const int mark = offer_mark();

  const ChildEnding ending = run_child(request.command);
  const std::string& program = request.command.front();
  if (ending.start_error != 0) {
    print_diagnostic(
        fmt::format("cannot run '{}': {}", program, std::generic_category().message(ending.start_error)));
  } else if (struct stat status{};
             fstat(mark, &status) == 0 && status.st_size == 0 && fftw::launcher_rank() == 0) {
    print_diagnostic(
        fmt::format("'{}' made no FFTW call that poolfft could see; it sees the plans of a shared FFTW 3, in "
                    "double or single precision",
                    program));
  }
  ending.imitate();
}

}  // namespace poolfft::cli
