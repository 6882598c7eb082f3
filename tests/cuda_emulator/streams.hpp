// Streams and events. Work runs as late as it plausibly can: on the thread that waits or keeps asking for it,
// or else after a seeded delay. So a missing wait gives a wrong result every time, and not now and then.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>

#include "machine.hpp"

namespace poolfft::emulator {

struct Stream;

/// In a stream. One without a stream has been passed.
struct Point {
  std::shared_ptr<Stream> stream;
  std::int64_t count = 0;
};

/// Runs without the lock. What it returns, other than success, becomes its device's sticky error.
using Action = std::function<cudaError_t()>;

/// Captured calls, in an order in which they may run.
struct Graph {
  std::vector<std::function<void(Stream&)>> nodes;
  Stream* origin = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  bool is_invalid = false;
};

struct Stream : std::enable_shared_from_this<Stream> {
  struct Work {
    std::vector<Point> after;
    Action action;
    std::chrono::steady_clock::time_point due;
    bool may_block = false;
  };

  Device* device = nullptr;
  int generation = 0;
  bool is_legacy = false;
  /// It takes turns with the legacy stream.
  bool is_blocking = true;
  std::deque<Work> queue;
  std::int64_t done = 0;
  /// The furthest that a query has asked for.
  std::int64_t wanted = 0;
  bool is_running = false;
  std::shared_ptr<Graph> capture;

  [[nodiscard]] Point end() { return {shared_from_this(), done + std::ssize(queue)}; }
};

struct Event {
  Device* device = nullptr;
  int generation = 0;
  bool has_timing = true;
  Point point;
  std::shared_ptr<Graph> capture;
  std::chrono::steady_clock::time_point passed_at;
};

cudaStream_t create_stream(bool is_blocking);
void destroy_stream(cudaStream_t handle);
/// Also knows the default streams. Throws its device's sticky error.
Stream& stream_of(cudaStream_t handle);

cudaEvent_t create_event(bool has_timing);
void destroy_event(cudaEvent_t handle);
std::shared_ptr<Event> event_of(cudaEvent_t handle);

/// The host's own functions may block, and get a thread each.
void enqueue(Stream& stream, const Action& action, bool may_block = false);
/// In a capture, an external record or wait becomes a node, and any other an edge.
void record(const std::shared_ptr<Event>& event, Stream& stream, bool is_external);
void hold(Stream& stream, const std::shared_ptr<Event>& event, bool is_external);

/// Both throw the sticky error. Work has never passed when it is first asked for.
bool has_passed(const Point& point);
void wait_for(const Point& point);
/// All streams of a device, whether or not it has failed.
void drain(const Device& device);
bool all_are_idle();

/// For calls that no capture can hold: spoils those under way, and refuses.
void require_no_capture();
void require_no_capture(Stream& stream);
std::shared_ptr<Graph> end_capture(Stream& stream);

}  // namespace poolfft::emulator
