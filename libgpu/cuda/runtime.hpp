// Owners for the CUDA runtime's resources.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <new>
#include <optional>

#include "libgpu/cuda/check.hpp"

struct CUctx_st;

namespace libgpu::cuda {

/// Every call of the runtime is made in one of these. It makes a GPU current, and leaves the calling thread with the
/// one that it had. It also relaxes the thread's capture mode: by default an allocation, a release or a wait would
/// break a graph that another thread is capturing.
class DeviceScope {
 public:
  explicit DeviceScope(int ordinal);
  /// For destructors. If the GPU has failed, so will their calls.
  DeviceScope(int ordinal, std::nothrow_t /*unused*/) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  std::optional<CUctx_st*> previous_;  ///< Empty if there is nothing to put back.
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
  cudaError_t error_ = cudaSuccess;
};

int current_gpu();

/// Destroys a resource of one GPU from any thread.
template <auto destroy>
struct Releaser {
  int ordinal = 0;

  void operator()(auto* resource) const {
    const DeviceScope scope(ordinal, std::nothrow);
    destroy(resource);
  }
};

using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;

inline Stream make_stream() {
  const int ordinal = current_gpu();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, {ordinal}};
}

using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;

inline Event make_event(unsigned flags = cudaEventDisableTiming) {
  const int ordinal = current_gpu();
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return {event, {ordinal}};
}

inline void record(const Event& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "ordering streams");
}

/// Makes the stream wait for the event. An event that was never recorded does not block it.
inline void wait_for(const Event& event, cudaStream_t stream) {
  check(cudaStreamWaitEvent(stream, event.get()), "ordering streams");
}

}  // namespace libgpu::cuda
