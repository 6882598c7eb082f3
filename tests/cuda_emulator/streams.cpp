#include "streams.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <random>
#include <set>
#include <thread>
#include <utility>

namespace poolfft::emulator {
namespace {

using Clock = std::chrono::steady_clock;

struct Tables {
  std::condition_variable_any changed;
  std::vector<std::weak_ptr<Stream>> all_streams;
  /// They finish their work although they are destroyed. While there are any, one thread watches the time.
  std::set<std::shared_ptr<Stream>> busy_streams;
  std::map<cudaStream_t, std::shared_ptr<Stream>> streams;
  std::map<cudaEvent_t, std::shared_ptr<Event>> events;
  /// The legacy ones have no thread.
  std::map<std::pair<const Device*, std::thread::id>, std::shared_ptr<Stream>> default_streams;
  std::uintptr_t handles = 0x1000;
  std::minstd_rand delays;
};

Tables& tables() {
  static auto& all = *new Tables;
  return all;
}

std::vector<std::shared_ptr<Stream>> live_streams() {
  std::erase_if(tables().all_streams, std::mem_fn(&std::weak_ptr<Stream>::expired));
  return {tables().all_streams.begin(), tables().all_streams.end()};
}

std::shared_ptr<Stream> make_stream(Device& device) {
  auto stream = std::make_shared<Stream>();
  stream->device = &device;
  stream->generation = device.generation;
  tables().all_streams.push_back(stream);
  return stream;
}

template <class Table, class Handle>
const auto& look_up(const Table& table, Handle handle) {
  const auto known = table.find(handle);
  if (known == table.end()) crash("a stream or event was used that is destroyed, or never existed");
  if (known->second->generation != known->second->device->generation)
    crash("a stream or event was used after cudaDeviceReset");
  return known->second;
}

/// Lets go of the lock meanwhile.
void run_front(Stream& stream) {
  if (const Action& action = stream.queue.front().action;
      action && stream.device->sticky_error == cudaSuccess) {
    mutex().unlock();
    const cudaError_t error = action();
    mutex().lock();
    if (error != cudaSuccess) stream.device->sticky_error = error;
  }
  stream.queue.pop_front();
  ++stream.done;
  stream.is_running = false;
  tables().changed.notify_all();
}

/// Runs the work before a point, and only that. False where some is in another thread's hands.
bool advance_to(const Point& point) {
  while (point.stream != nullptr && point.stream->done < point.count) {
    Stream& stream = *point.stream;
    if (stream.is_running) return false;
    const std::int64_t done = stream.done;
    if (!std::ranges::all_of(std::vector{stream.queue.front().after}, advance_to)) return false;
    if (stream.is_running || stream.done != done) continue;
    stream.is_running = true;
    if (!stream.queue.front().may_block) {
      run_front(stream);
      continue;
    }
    std::thread{[own = point.stream]() mutable {
      const std::lock_guard lock{mutex()};
      run_front(*std::exchange(own, nullptr));
    }}.detach();
  }
  return true;
}

void block_until(const Point& point) {
  tables().changed.wait(mutex(), [&] { return advance_to(point); });
}

void run_overdue_work() {
  while (true) {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    const std::lock_guard lock{mutex()};
    for (const std::shared_ptr<Stream>& stream : live_streams()) {
      while (!stream->queue.empty() && stream->queue.front().due < Clock::now()) {
        if (!advance_to({stream, stream->done + 1})) break;
      }
    }
    std::erase_if(tables().busy_streams, [](const auto& stream) { return stream->queue.empty(); });
    if (tables().busy_streams.empty()) return;
  }
}

void append(Stream& stream, Action action, std::vector<Point> after, bool may_block = false) {
  for (const std::shared_ptr<Stream>& other : live_streams()) {
    const bool takes_turns = other->device == stream.device && other->is_legacy != stream.is_legacy &&
                             other->is_blocking && stream.is_blocking;
    if (takes_turns && other->capture) {
      other->capture->is_invalid = true;
      throw Refusal{cudaErrorStreamCaptureImplicit};
    }
    if (takes_turns && !other->queue.empty()) after.push_back(other->end());
  }
  const std::chrono::milliseconds delay = control().settings.holds_work
                                              ? std::chrono::hours{24}
                                              : std::chrono::milliseconds{20 + tables().delays() % 30};
  stream.queue.push_back({std::move(after), std::move(action), Clock::now() + delay, may_block});
  if (tables().busy_streams.empty()) std::thread{run_overdue_work}.detach();
  tables().busy_streams.insert(stream.shared_from_this());
}

void add_node(Stream& stream, std::function<void(Stream&)> node) {
  require(!stream.capture->is_invalid, cudaErrorStreamCaptureInvalidated);
  stream.capture->nodes.push_back(std::move(node));
}

}  // namespace

cudaStream_t create_stream(bool is_blocking) {
  const std::shared_ptr<Stream> stream = make_stream(current_device());
  stream->is_blocking = is_blocking;
  return tables().streams.emplace(reinterpret_cast<cudaStream_t>(++tables().handles), stream).first->first;
}

void destroy_stream(cudaStream_t handle) {
  look_up(tables().streams, handle);
  tables().streams.erase(handle);
}

Stream& stream_of(cudaStream_t handle) {
  if (handle != nullptr && handle != cudaStreamLegacy && handle != cudaStreamPerThread) {
    Stream& stream = *look_up(tables().streams, handle);
    require_health(*stream.device);
    return stream;
  }
  Device& device = current_device();
  const bool is_legacy = handle != cudaStreamPerThread;
  std::shared_ptr<Stream>& stream =
      tables().default_streams[{&device, is_legacy ? std::thread::id{} : std::this_thread::get_id()}];
  if (stream == nullptr) stream = make_stream(device);
  stream->is_legacy = is_legacy;
  return *stream;
}

cudaEvent_t create_event(bool has_timing) {
  Device& device = current_device();
  const auto event = std::make_shared<Event>(Event{&device, device.generation, has_timing});
  return tables().events.emplace(reinterpret_cast<cudaEvent_t>(++tables().handles), event).first->first;
}

void destroy_event(cudaEvent_t handle) {
  look_up(tables().events, handle);
  tables().events.erase(handle);
}

std::shared_ptr<Event> event_of(cudaEvent_t handle) {
  const std::shared_ptr<Event>& event = look_up(tables().events, handle);
  require_health(*event->device);
  return event;
}

void enqueue(Stream& stream, const Action& action, bool may_block) {
  if (!stream.capture) return append(stream, action, {}, may_block);
  add_node(stream, [=](Stream& launched) { enqueue(launched, action, may_block); });
}

void record(const std::shared_ptr<Event>& event, Stream& stream, bool is_external) {
  require(event->device == stream.device, cudaErrorInvalidResourceHandle);
  require(!is_external || stream.capture, cudaErrorIllegalState);
  if (is_external) return add_node(stream, [event](Stream& launched) { record(event, launched, false); });
  event->capture = stream.capture;
  if (stream.capture) return;
  const auto stamp = [event] {
    event->passed_at = Clock::now();
    return cudaSuccess;
  };
  append(stream, event->has_timing ? Action{stamp} : Action{}, {});
  event->point = stream.end();
}

void hold(Stream& stream, const std::shared_ptr<Event>& event, bool is_external) {
  require(!is_external || stream.capture, cudaErrorIllegalState);
  if (is_external) return add_node(stream, [event](Stream& launched) { hold(launched, event, false); });
  if (event->capture) {
    require(event->capture->origin != nullptr);
    require(!stream.capture || stream.capture == event->capture, cudaErrorStreamCaptureMerge);
    stream.capture = event->capture;
  } else if (!stream.capture) {
    append(stream, {}, {event->point});
  } else if (event->point.stream != nullptr) {
    stream.capture->is_invalid = true;
    throw Refusal{cudaErrorStreamCaptureIsolation};
  }
}

bool has_passed(const Point& point) {
  if (point.stream == nullptr) return true;
  Stream& stream = *point.stream;
  const bool answer = stream.done >= point.count || (stream.wanted >= point.count && advance_to(point));
  stream.wanted = std::max(stream.wanted, point.count);
  require_health(*stream.device);
  return answer;
}

void wait_for(const Point& point) {
  ++control().counts.waits;
  block_until(point);
  has_passed(point);
}

void drain(const Device& device) {
  ++control().counts.waits;
  std::vector<Point> ends;
  for (const std::shared_ptr<Stream>& stream : live_streams()) {
    if (stream->device == &device) ends.push_back(stream->end());
  }
  std::for_each(ends.rbegin(), ends.rend(), block_until);
}

bool all_are_idle() {
  return std::ranges::all_of(live_streams(), [](const auto& stream) { return stream->queue.empty(); });
}

void require_no_capture() {
  for (const std::shared_ptr<Stream>& stream : live_streams()) {
    if (stream->capture && stream->capture->mode != cudaStreamCaptureModeRelaxed) require_no_capture(*stream);
  }
}

void require_no_capture(Stream& stream) {
  if (!stream.capture) return;
  stream.capture->is_invalid = true;
  throw Refusal{cudaErrorStreamCaptureUnsupported};
}

std::shared_ptr<Graph> end_capture(Stream& stream) {
  std::shared_ptr<Graph> graph = stream.capture;
  require(graph != nullptr, cudaErrorIllegalState);
  require(graph->origin == &stream, cudaErrorStreamCaptureUnmatched);
  graph->origin = nullptr;
  for (const std::shared_ptr<Stream>& other : live_streams()) {
    if (other->capture == graph) other->capture = nullptr;
  }
  require(!graph->is_invalid, cudaErrorStreamCaptureInvalidated);
  return graph;
}

}  // namespace poolfft::emulator
