// The runtime's devices, memory, streams and graphs. The GPUs' memory is the host's.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "tests/stand_in/machine.hpp"

using namespace stand_in;

namespace {

constexpr int multiprocessors = 20;
constexpr std::size_t memory = std::size_t{8} << 30;

cudaError_t allocate(void** data, std::size_t bytes, int gpu) {
  constexpr std::size_t alignment = 256;
  *data = std::aligned_alloc(alignment, bytes + alignment - (bytes % alignment));
  std::memset(*data, 0, bytes);
  const std::scoped_lock lock(machine().mutex);
  machine().blocks[static_cast<char*>(*data)] = {bytes, gpu};
  return cudaSuccess;
}

cudaError_t release(void* data, const char* call) {
  unsafe(call);
  note("waited for all");
  const std::scoped_lock lock(machine().mutex);
  machine().blocks.erase(static_cast<char*>(data));
  std::free(data);
  return cudaSuccess;
}

template <class Handle>
cudaError_t create(Handle* handle) {
  *handle = reinterpret_cast<Handle>(new CUstream_st{.gpu = bind_lazily()});
  return cudaSuccess;
}

cudaError_t destroy(void* handle) {
  bind_lazily();
  delete static_cast<CUstream_st*>(handle);
  return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)

cudaError_t cudaGetLastError() { return std::exchange(thread().error, cudaSuccess); }
const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorDevicesUnavailable ? "the device is busy" : "the stand-in refused";
}
cudaError_t cudaDriverGetVersion(int* version) { return *version = machine().driver, cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  if (machine().driver / 1000 < CUDART_VERSION / 1000) return failed(cudaErrorInsufficientDriver);
  *count = static_cast<int>(machine().gpus.size());
  return *count == 0 ? failed(cudaErrorNoDevice) : cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  *properties = {};
  std::ranges::copy("Stand-in", std::begin(properties->name));
  properties->major = machine().gpus.at(gpu).capability / 10;
  properties->minor = machine().gpus.at(gpu).capability % 10;
  properties->multiProcessorCount = multiprocessors;
  properties->totalGlobalMem = memory;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  constexpr int any_other = 1 << 20;
  *value = attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin ? machine().gpus.at(gpu).shared_bytes() : any_other;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = thread().context == none ? thread().chosen : thread().context;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int gpu) { return bind(thread().chosen = gpu); }
cudaError_t cudaDeviceSynchronize() { return wait_for_all(__func__); }

cudaError_t cudaMalloc(void** data, size_t bytes) { return unsafe(__func__), allocate(data, bytes, bind_lazily()); }
cudaError_t cudaHostAlloc(void** data, size_t bytes, unsigned) { return unsafe(__func__), allocate(data, bytes, none); }
cudaError_t cudaFree(void* data) { return release(data, __func__); }
cudaError_t cudaFreeHost(void* data) { return release(data, __func__); }
cudaError_t cudaMallocAsync(void** data, size_t bytes, cudaStream_t) { return allocate(data, bytes, bind_lazily()); }
cudaError_t cudaFreeAsync(void*, cudaStream_t stream) { return use(stream, __func__); }
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return bind_lazily(), *free = *total = memory, cudaSuccess; }

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  std::memset(to, value, bytes);
  return use(stream, __func__);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
  std::memmove(to, from, bytes);
  return use(stream, __func__);
}
cudaError_t cudaMemcpy2DAsync(void*, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind, cudaStream_t stream) {
  return use(stream, __func__);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return create(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return unsafe(__func__); }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return bind_lazily(), cudaSuccess; }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return create(event); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t stream) { return use(stream, __func__); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return unsafe(__func__); }
cudaError_t cudaEventElapsedTime(float* time, cudaEvent_t, cudaEvent_t) { return *time = 0.01F, cudaSuccess; }

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  bind_lazily();
  std::swap(*mode, thread().mode);
  return cudaSuccess;
}
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  stream->is_captured = true;
  return use(stream, __func__);
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  stream->is_captured = false;
  return create(graph);
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  bind_lazily();
  *status = stream != nullptr && stream->is_captured ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t, unsigned long long) { return create(ready); }
cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t stream) { return use(stream, __func__); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) { return destroy(ready); }

// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
