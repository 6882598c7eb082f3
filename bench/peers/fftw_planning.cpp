#include "bench/peers/fftw_planning.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include <poolfft/error.hpp>

#include "bench/peers/fftw_api.hpp"

// Weak, because FFTW has had them only since 3.3.9.
extern "C" {
using FftwParallelLoop = void(void* (*)(char*), char*, std::size_t, int, void*);
[[gnu::weak]] void fftw_threads_set_callback(FftwParallelLoop* parallel_loop, void* data);
[[gnu::weak]] void fftwf_threads_set_callback(FftwParallelLoop* parallel_loop, void* data);
}

namespace poolfft::bench {
namespace {

/// FFTW's own threads are unpinned and sleep between loops, which would cost it time that poolfft saves.
[[maybe_unused]] void run_on_thread_pool(void* (*work)(char*), char* parts, std::size_t part_bytes, int count,
                                         void* thread_pool) {
  static_cast<ThreadPool*>(thread_pool)->run(count, [&](int part) { work(parts + part * part_bytes); });
}

std::vector<std::string> read_sections(const std::string& path) {
  std::vector<std::string> sections;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("(fftw")) sections.emplace_back();
    if (sections.empty()) throw Error{ErrorKind::argument, path + ": is not a file of FFTW wisdom"};
    sections.back() += line + '\n';
  }
  return sections;
}

}  // namespace

template <class Real>
FftwPlanner<Real>::FftwPlanner([[maybe_unused]] ThreadPool& thread_pool, [[maybe_unused]] bool is_serial) {
#ifdef POOLFFT_BENCH_FFTW
  POOLFFT_FFTW(Real, init_threads)();
  if (const auto set_callback = POOLFFT_FFTW(Real, threads_set_callback)) {
    set_callback(run_on_thread_pool, &thread_pool);
    engagement_.emplace(thread_pool);
  }
  threads_ = is_serial ? 1 : thread_pool.size();
  POOLFFT_FFTW(Real, plan_with_nthreads)(threads_);
#endif
}

template <class Real>
FftwPlanner<Real>::~FftwPlanner() {
#ifdef POOLFFT_BENCH_FFTW
  POOLFFT_FFTW(Real, plan_with_nthreads)(1);
#endif
  POOLFFT_FFTW(Real, forget_wisdom)();
}

template <class Real>
FftwWisdomFile<Real>::FftwWisdomFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  for (const std::string& section : read_sections(path_)) {
    if (POOLFFT_FFTW(Real, import_wisdom_from_string)(section.c_str()) == 0)
      other_sections_.push_back(section);
  }
  save();  // A path that cannot be written should fail before the planning, not after it.
}

template <class Real>
void FftwWisdomFile<Real>::save() const {
  if (path_.empty()) return;
  std::ofstream file{path_};
  for (const std::string& section : other_sections_) file << section;
  POOLFFT_FFTW(Real, export_wisdom)
  ([](char letter, void* stream) { static_cast<std::ofstream*>(stream)->put(letter); }, &file);
  file.close();
  if (!file) throw Error{ErrorKind::failure, path_ + ": " + std::generic_category().message(errno)};
}

template class FftwPlanner<float>;
template class FftwPlanner<double>;
template class FftwWisdomFile<float>;
template class FftwWisdomFile<double>;

}  // namespace poolfft::bench
