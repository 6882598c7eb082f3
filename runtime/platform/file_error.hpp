// Whose fault it is when a file cannot be written.
#pragma once

#include <cerrno>

#include <poolfft/error.hpp>

namespace poolfft::runtime {

/// For an errno from a file that a setting names. A bad path is the setting's fault, and a full disk is not.
constexpr ErrorKind kind_of_file_error(int error) {
  const bool is_machines = error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO ||
                           error == ENOMEM || error == EMFILE || error == ENFILE;
  return is_machines ? ErrorKind::unavailable : ErrorKind::setting;
}

}  // namespace poolfft::runtime
