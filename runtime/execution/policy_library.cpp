#include "runtime/execution/policy_library.hpp"

#include <dlfcn.h>

#include <poolfft/error.hpp>

namespace poolfft::runtime {

bool names_a_library(const std::string& policy) {
  return policy.find('/') != std::string::npos || policy.ends_with(".so");
}

std::unique_ptr<scheduler::Policy> load_policy(const std::string& path) {
  // Without a slash, dlopen would search the system's folders and not the working one.
  void* const library =
      dlopen((path.find('/') == std::string::npos ? "./" + path : path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error(ErrorKind::setting, std::string{"cannot load the policy "} + dlerror());
  const auto make = reinterpret_cast<scheduler::Policy* (*)()>(dlsym(library, "poolfft_make_policy_1"));
  if (make == nullptr)
    throw Error(ErrorKind::setting, path + " is not a policy: its source lacks POOLFFT_EXPORT_POLICY");
  return std::unique_ptr<scheduler::Policy>{make()};
}

}  // namespace poolfft::runtime
