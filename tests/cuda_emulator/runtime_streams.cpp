// The entries of libcudart for streams, events, host functions and graphs.
#include "streams.hpp"

namespace poolfft::emulator {
namespace {

Point point_of(cudaEvent_t handle) {
  const std::shared_ptr<Event> event = event_of(handle);
  require(event->capture == nullptr, cudaErrorCapturedEvent);
  return event->point;
}

Point end_of(cudaStream_t handle) {
  Stream& stream = stream_of(handle);
  require_no_capture(stream);
  return stream.end();
}

}  // namespace

POOLFFT_ENTRY(cudaError_t, cudaStreamCreateWithFlags)(cudaStream_t* stream, unsigned flags) {
  return call([&] { *stream = create_stream((flags & cudaStreamNonBlocking) == 0); });
}
POOLFFT_ENTRY(cudaError_t, cudaStreamCreate)(cudaStream_t* stream) {
  return emulated_cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}
POOLFFT_ENTRY(cudaError_t, cudaStreamCreateWithPriority)(cudaStream_t* stream, unsigned flags, int) {
  return emulated_cudaStreamCreateWithFlags(stream, flags);
}
POOLFFT_ENTRY(cudaError_t, cudaStreamDestroy)(cudaStream_t stream) {
  return call([&] { destroy_stream(stream); });
}

POOLFFT_ENTRY(cudaError_t, cudaStreamSynchronize)(cudaStream_t handle) {
  return call([&] {
    require_no_capture();
    Stream& stream = stream_of(handle);
    // It waits for the blocking streams too.
    if (stream.is_legacy) enqueue(stream, {});
    wait_for(end_of(handle));
  });
}
POOLFFT_ENTRY(cudaError_t, cudaStreamQuery)(cudaStream_t stream) {
  return call([&] { require(has_passed(end_of(stream)), cudaErrorNotReady); });
}
POOLFFT_ENTRY(cudaError_t, cudaStreamWaitEvent)(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call([&] { hold(stream_of(stream), event_of(event), flags == cudaEventWaitExternal); });
}

POOLFFT_ENTRY(cudaError_t, cudaLaunchHostFunc)(cudaStream_t stream, cudaHostFn_t function, void* argument) {
  return call([&] {
    enqueue(
        stream_of(stream),
        [=] {
          function(argument);
          return cudaSuccess;
        },
        true);
  });
}
POOLFFT_ENTRY(cudaError_t, cudaStreamAddCallback)
(cudaStream_t stream, cudaStreamCallback_t function, void* argument, unsigned) {
  return call([&] {
    require_no_capture(stream_of(stream));
    enqueue(
        stream_of(stream),
        [=] {
          function(stream, cudaSuccess, argument);
          return cudaSuccess;
        },
        true);
  });
}

POOLFFT_ENTRY(cudaError_t, cudaEventCreateWithFlags)(cudaEvent_t* event, unsigned flags) {
  return call([&] { *event = create_event((flags & cudaEventDisableTiming) == 0); });
}
POOLFFT_ENTRY(cudaError_t, cudaEventCreate)(cudaEvent_t* event) {
  return emulated_cudaEventCreateWithFlags(event, cudaEventDefault);
}
POOLFFT_ENTRY(cudaError_t, cudaEventDestroy)(cudaEvent_t event) {
  return call([&] { destroy_event(event); });
}
POOLFFT_ENTRY(cudaError_t, cudaEventRecordWithFlags)(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call([&] { record(event_of(event), stream_of(stream), flags == cudaEventRecordExternal); });
}
POOLFFT_ENTRY(cudaError_t, cudaEventRecord)(cudaEvent_t event, cudaStream_t stream) {
  return emulated_cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}
POOLFFT_ENTRY(cudaError_t, cudaEventQuery)(cudaEvent_t event) {
  return call([&] { require(has_passed(point_of(event)), cudaErrorNotReady); });
}
POOLFFT_ENTRY(cudaError_t, cudaEventSynchronize)(cudaEvent_t event) {
  return call([&] {
    require_no_capture();
    wait_for(point_of(event));
  });
}
POOLFFT_ENTRY(cudaError_t, cudaEventElapsedTime)(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    for (cudaEvent_t event : {start, end}) {
      require(event_of(event)->has_timing && point_of(event).stream, cudaErrorInvalidResourceHandle);
      require(has_passed(point_of(event)), cudaErrorNotReady);
    }
    *milliseconds =
        std::chrono::duration<float, std::milli>(event_of(end)->passed_at - event_of(start)->passed_at)
            .count();
  });
}

POOLFFT_ENTRY(cudaError_t, cudaStreamBeginCapture)(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return call([&] {
    Stream& stream = stream_of(handle);
    require(!stream.is_legacy, cudaErrorStreamCaptureUnsupported);
    require(stream.capture == nullptr, cudaErrorIllegalState);
    stream.capture = std::make_shared<Graph>(Graph{{}, &stream, mode});
  });
}
POOLFFT_ENTRY(cudaError_t, cudaStreamIsCapturing)(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&] {
    const std::shared_ptr<Graph>& capture = stream_of(stream).capture;
    *status = capture == nullptr    ? cudaStreamCaptureStatusNone
              : capture->is_invalid ? cudaStreamCaptureStatusInvalidated
                                    : cudaStreamCaptureStatusActive;
  });
}
POOLFFT_ENTRY(cudaError_t, cudaStreamEndCapture)(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = nullptr;
  return call([&] { *graph = reinterpret_cast<cudaGraph_t>(new Graph{*end_capture(stream_of(stream))}); });
}
POOLFFT_ENTRY(cudaError_t, cudaGraphInstantiate)
(cudaGraphExec_t* copy, cudaGraph_t graph, unsigned long long) {
  return call([&] {
    require(graph != nullptr);
    *copy = reinterpret_cast<cudaGraphExec_t>(new Graph{*reinterpret_cast<Graph*>(graph)});
  });
}
POOLFFT_ENTRY(cudaError_t, cudaGraphLaunch)(cudaGraphExec_t graph, cudaStream_t stream) {
  return call([&] {
    require(graph != nullptr);
    for (const auto& node : reinterpret_cast<Graph*>(graph)->nodes) node(stream_of(stream));
  });
}
POOLFFT_ENTRY(cudaError_t, cudaGraphDestroy)(cudaGraph_t graph) {
  return call([&] { delete reinterpret_cast<Graph*>(graph); });
}
POOLFFT_ENTRY(cudaError_t, cudaGraphExecDestroy)(cudaGraphExec_t graph) {
  return call([&] { delete reinterpret_cast<Graph*>(graph); });
}

}  // namespace poolfft::emulator
