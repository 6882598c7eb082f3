#include "fftw/layer_lock.hpp"

#include <pthread.h>

#include <memory>

namespace poolfft::fftw {
namespace {

constinit std::recursive_mutex layer_mutex;

// A child cannot unlock it, since its thread has another number.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { layer_mutex.lock(); }, [] { layer_mutex.unlock(); }, [] { std::construct_at(&layer_mutex); });

}  // namespace

std::unique_lock<std::recursive_mutex> lock_layer() { return std::unique_lock{layer_mutex}; }

}  // namespace poolfft::fftw
