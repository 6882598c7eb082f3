#include "bench/experiment/text_file.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

namespace poolfft::experiment {

void throw_system_error(ErrorKind kind, const std::string& path) {
  const int cause = errno;
  throw Error{cause == ENOSPC || cause == EDQUOT ? ErrorKind::unavailable : kind,
              path + ": " + std::generic_category().message(cause)};
}

std::string read_text_file(const std::string& path, std::size_t most_bytes) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  for (std::array<char, 1 << 16> block{}; file;) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
    if (text.size() > most_bytes) {
      throw Error{ErrorKind::argument, path + ": is longer than " + std::to_string(most_bytes) + " bytes"};
    }
  }
  if (!file.eof()) throw_system_error(ErrorKind::argument, path);
  return text;
}

void replace_text_file(const std::string& path, const std::string& text) {
  const std::string draft = path + "." + std::to_string(getpid()) + ".part";
  std::ofstream file{draft, std::ios::binary};
  file << text;
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  std::remove(draft.c_str());
  errno = cause;
  throw_system_error(ErrorKind::unavailable, path);
}

}  // namespace poolfft::experiment
