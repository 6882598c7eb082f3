#include "bench/experiment/journal.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>

#include "bench/experiment/text_file.hpp"

namespace poolfft::experiment {
namespace {

constexpr bench::FileFormat journal_format{"poolfft-journal", 1};

}  // namespace

Journal::Journal(std::string path, bool fresh)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "ae")) {
  if (!file_) throw_system_error(ErrorKind::argument, path_);
  const int descriptor = fileno(file_.get());
  // Some cluster file systems have no locks, and give another error.
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error{ErrorKind::unavailable, path_ + ": another experiment is running in this folder"};
  }
  std::string text = fresh ? "" : read_text_file(path_);
  const std::string heading = heading_of(journal_format);
  if (!heading.starts_with(text)) {
    const std::optional<std::int64_t> version = version_in(text.substr(0, text.find('\n')), journal_format);
    if (!version)
      throw Error{ErrorKind::argument, path_ + ": is no journal of poolfft's; --fresh replaces it"};
    journal_format.refuse_if_newer(path_, *version);
  }
  // A line without its end was being written when the machine stopped.
  text.erase(text.rfind('\n') + 1);
  if (ftruncate(descriptor, std::ssize(text)) != 0) throw_system_error(ErrorKind::unavailable, path_);
  if (text.empty()) append(heading);
  load(text);
}

void Journal::load(const std::string& text) {
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    if (const std::optional<Entry> entry = entry_from(line)) entries_[{entry->key, entry->round}] = *entry;
  }
}

const Entry* Journal::find(const std::string& key, int round) const {
  const auto entry = entries_.find({key, round});
  return entry == entries_.end() ? nullptr : &entry->second;
}

void Journal::add(Entry entry) {
  append(to_json(entry));
  Entry& place = entries_[{entry.key, entry.round}];
  place = std::move(entry);
}

void Journal::append(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() || std::fflush(file_.get()) != 0) {
    throw_system_error(ErrorKind::unavailable, path_);
  }
}

}  // namespace poolfft::experiment
