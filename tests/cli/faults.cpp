// Preloaded into the command by its tests. POOLFFT_TEST_FAULT names what goes wrong.
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

namespace {

bool is_chosen(std::string_view fault) {
  const char* const chosen = std::getenv("POOLFFT_TEST_FAULT");
  return chosen != nullptr && chosen == fault;
}

template <class Function>
Function* original(Function& /*replacement*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)

extern "C" void fftw_execute(void* plan) {
  if (!is_chosen("idle-fftw")) original(fftw_execute, "fftw_execute")(plan);
}

// A plan's call. The library's own FFTW cannot be replaced.
#define EXECUTE "_ZNK7poolfft6detail11UntypedPlan7executeENS_9DirectionERKNS0_7OperandES5_RKNS_11CallOptionsE"
void execute(void* plan, int direction, void* from, void* to, void* options) asm(EXECUTE);
void execute(void* plan, int direction, void* from, void* to, void* options) {
  original(execute, EXECUTE)(plan, is_chosen("wrong-direction") ? 1 - direction : direction, from, to,
                             options);
}

static bool has_no_room(int descriptor) {
  std::error_code unknown;
  return is_chosen("no-room") &&
         std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), unknown)
             .filename()
             .string()
             .starts_with("no-room");
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t write(int descriptor, const void* bytes, size_t count) {
  if (!has_no_room(descriptor)) return original(write, "write")(descriptor, bytes, count);
  errno = ENOSPC;
  return -1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  // The header, at offset 0, gets through, so that there is a partial file to clean up.
  if ((offset > 0 && is_chosen("full-disk")) || has_no_room(descriptor)) {
    errno = ENOSPC;
    return -1;
  }
  if (offset > 0 && is_chosen("terminate")) std::raise(SIGTERM);
  if (offset > 0 && is_chosen("kill")) std::raise(SIGKILL);
  if (offset > 0 && is_chosen("freeze")) std::raise(SIGSTOP);
  if (offset > 0 && is_chosen("slow-disk")) sleep(2);
  return original(pwrite, "pwrite")(descriptor, bytes, count, offset);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pread(int descriptor, void* bytes, size_t count, off_t offset) {
  constexpr size_t longest_header = 128;
  if (offset > 0 && count > longest_header && is_chosen("kill-reader")) std::raise(SIGKILL);
  return original(pread, "pread")(descriptor, bytes, count, offset);
}

// The runtime tries shared memory and makes its inboxes, and the plan is the next to ask for some.
extern "C" int memfd_create(const char* name, unsigned flags) {
  static int calls = 0;
  if (std::string_view{name} == "poolfft" && ++calls == 3 && is_chosen("kill-planner")) std::raise(SIGKILL);
  return original(memfd_create, "memfd_create")(name, flags);
}

#pragma GCC visibility pop
