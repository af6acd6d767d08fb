// Owners for the CUDA runtime's resources.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "libgpu/cuda/check.hpp"

namespace libgpu::cuda {

/// Makes a GPU current, and leaves the calling thread with the one that it had.
class DeviceScope {
 public:
  explicit DeviceScope(int ordinal) : ordinal_(ordinal) {
    check(cudaGetDevice(&previous_), "finding the current GPU");
    if (previous_ != ordinal) check(cudaSetDevice(ordinal), "selecting the GPU");
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (previous_ != ordinal_) cudaSetDevice(previous_);
  }

 private:
  int ordinal_;
  int previous_ = 0;
};

struct StreamDeleter {
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
};
using Stream = std::unique_ptr<CUstream_st, StreamDeleter>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

struct EventDeleter {
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};
using Event = std::unique_ptr<CUevent_st, EventDeleter>;

inline Event make_event(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

inline void record(const Event& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "ordering streams");
}

/// Makes the stream wait for the event. An event that was never recorded does not block it.
inline void wait_for(const Event& event, cudaStream_t stream) {
  check(cudaStreamWaitEvent(stream, event.get()), "ordering streams");
}

}  // namespace libgpu::cuda
