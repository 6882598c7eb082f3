#include "fft3d/tuning/wisdom_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "runtime/platform/file_error.hpp"
#include "runtime/platform/waiting.hpp"

namespace poolfft::detail {
namespace {

namespace fs = std::filesystem;

// docs/formats.md tells when the version must grow.
const std::string format_name = "poolfft-wisdom";
constexpr int format_version = 1;
constexpr std::array fields{std::pair{"problem", &WisdomKey::problem},
                            std::pair{"machine", &WisdomKey::machine},
                            std::pair{"layout", &WisdomKey::layout}, std::pair{"given", &WisdomKey::given}};

[[noreturn]] void refuse(const std::string& path, const std::string& cause,
                         ErrorKind kind = ErrorKind::setting) {
  throw Error(kind, "cannot write wisdom to " + path + ": " + cause);
}

[[noreturn]] void refuse(const std::string& path, int error) {
  refuse(path, std::generic_category().message(error), runtime::kind_of_file_error(error));
}

std::string last_error() { return std::generic_category().message(errno); }

/// The first word, and the others with single spaces.
std::pair<std::string, std::string> split_line(const std::string& line) {
  std::istringstream words{line};
  std::pair<std::string, std::string> parts;
  words >> parts.first;
  for (std::string word; words >> word;) parts.second.append(parts.second.empty() ? "" : " ").append(word);
  return parts;
}

/// What follows `name` in the next line, or nothing. A bounded read, since the path may name any large file.
std::string heading_value(std::istream& text, const std::string& name) {
  std::array<char, 64> letters{};
  text.getline(letters.data(), letters.size());
  std::string line = letters.data();
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  const auto [first, rest] = split_line(line);
  return first == name ? rest : "";
}

WisdomContents parse(std::istream& text) {
  if (text.peek() == EOF && !text.bad()) return {};
  if (heading_value(text, "format") != format_name) return {.flaw = "is not poolfft's"};
  int version = 0;
  std::istringstream{heading_value(text, "version")} >> version;
  if (version < 1) return {.flaw = "is damaged at line 2"};
  if (version > format_version) {
    return {.flaw = "has version " + std::to_string(version) +
                    ", which needs a newer poolfft; this one reads " + format_name + " up to version " +
                    std::to_string(format_version),
            .is_newer = true};
  }

  WisdomContents contents;
  int number = 2;
  std::size_t next_field = 0;
  const auto note_damage = [&] {
    if (contents.flaw.empty()) contents.flaw = "is damaged at line " + std::to_string(number);
    next_field = 0;
  };
  WisdomKey key;
  for (std::string line; std::getline(text, line);) {
    ++number;
    const auto [name, value] = split_line(line);
    if (name.empty() || name.starts_with('#')) continue;
    if (next_field == fields.size()) {
      const std::optional<PlanChoice> choice = name == "choice" ? parse_choice(value) : std::nullopt;
      if (choice) {
        contents.entries.push_back({key, *choice});
        next_field = 0;
        continue;
      }
    }
    if (next_field == fields.size() || name != fields[next_field].first) note_damage();
    if (name == fields[next_field].first) key.*fields[next_field++].second = value;
  }
  if (next_field > 0 || !text.eof()) note_damage();
  return contents;
}

std::string text_of(const std::vector<WisdomEntry>& entries) {
  std::string text = "format " + format_name + "\nversion " + std::to_string(format_version) + "\n";
  for (const WisdomEntry& entry : entries) {
    for (const auto& [name, field] : fields)
      text.append("\n").append(name).append(" ").append(entry.key.*field);
    text += "\nchoice " + to_string(entry.choice) + "\n";
  }
  return text;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// Writers replace the file, so a lock counts only if the path still names what was locked.
Descriptor lock(const std::string& path) {
  constexpr double timeout_seconds = 30;
  for (const double start = runtime::now(); runtime::now() < start + timeout_seconds;) {
    Descriptor file{open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
    if (file.get() < 0) refuse(path, errno);
    // Some parallel file systems have no locks. The file then still stays whole.
    const bool is_busy =
        flock(file.get(), LOCK_EX | LOCK_NB) != 0 && (errno == EWOULDBLOCK || errno == EINTR);
    struct stat locked {};
    struct stat named {};
    if (!is_busy && fstat(file.get(), &locked) == 0 && stat(path.c_str(), &named) == 0 &&
        locked.st_ino == named.st_ino)
      return file;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  refuse(path, "another process keeps it locked");
}

/// Readers take no lock, and see the old text or the new.
void replace(const fs::path& path, const std::string& text) {
  std::string temporary = path.string() + ".XXXXXX";
  const Descriptor file{mkostemp(temporary.data(), O_CLOEXEC)};
  if (file.get() < 0) refuse(path, errno);
  fchmod(file.get(), static_cast<mode_t>(fs::status(path).permissions()));
  errno = ENOSPC;  // A short write sets none.
  if (write(file.get(), text.data(), text.size()) != std::ssize(text) || fsync(file.get()) != 0 ||
      rename(temporary.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(temporary.c_str());
    refuse(path, cause);
  }
}

/// A newer poolfft still needs its file where it is.
void refuse_if_newer(const std::string& path, const WisdomContents& contents) {
  if (contents.is_newer) refuse(path, "it " + contents.flaw);
}

std::string copy_aside(const std::string& path) {
  std::string aside = path + ".set-aside";
  for (int number = 2; fs::exists(aside); ++number) aside = path + ".set-aside-" + std::to_string(number);
  fs::copy_file(path, aside);
  return aside;
}

}  // namespace

WisdomContents read_wisdom(const std::string& path) {
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  if (type == fs::file_type::not_found) return {};
  if (!error && type != fs::file_type::regular) return {.flaw = "is not a plain file"};
  std::ifstream file{path};
  return file ? parse(file) : WisdomContents{.flaw = "cannot be read (" + last_error() + ")"};
}

void check_wisdom_is_writable(const std::string& path) {
  std::error_code error;
  const fs::path file = fs::weakly_canonical(fs::absolute(path, error), error);
  const bool exists = fs::exists(file, error);
  if (exists && !fs::is_regular_file(file, error)) refuse(path, "it is not a plain file");
  if (access(file.parent_path().c_str(), W_OK) != 0 || (exists && access(file.c_str(), R_OK | W_OK) != 0))
    refuse(path, errno);
  refuse_if_newer(path, read_wisdom(path));
}

std::string add_to_wisdom(const std::string& path, const WisdomEntry& entry) try {
  check_wisdom_is_writable(path);
  const Descriptor held = lock(path);
  WisdomContents contents = read_wisdom(path);
  refuse_if_newer(path, contents);
  std::string remark =
      contents.flaw.empty() ? "" : contents.flaw + ", and was set aside as " + copy_aside(path);
  std::erase_if(contents.entries, [&](const WisdomEntry& other) { return other.key == entry.key; });
  contents.entries.push_back(entry);
  replace(fs::canonical(path), text_of(contents.entries));
  return remark;
} catch (const fs::filesystem_error& error) {
  refuse(path, error.code().value());
}

}  // namespace poolfft::detail
