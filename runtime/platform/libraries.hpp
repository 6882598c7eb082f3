// The shared libraries that this process has loaded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace poolfft::runtime {

/// The paths of those whose file names start with `prefix`.
std::vector<std::string> loaded_libraries(std::string_view prefix);

/// For its lifetime, the libraries whose file names start with `prefix` call `replacement` where they import
/// `function`. The rest of the process does not notice.
class RedirectedImport {
 public:
  RedirectedImport(std::string_view prefix, std::string_view function, void* replacement);
  RedirectedImport(const RedirectedImport&) = delete;
  RedirectedImport& operator=(const RedirectedImport&) = delete;
  ~RedirectedImport();

 private:
  /// An entry of a library's global offset table.
  struct Slot {
    void** address;
    void* original;
    bool is_read_only;

    void write(void* value) const;
  };

  std::vector<Slot> slots_;
};

}  // namespace poolfft::runtime
