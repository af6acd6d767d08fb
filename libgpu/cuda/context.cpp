#include "libgpu/cuda/context.hpp"

#include <cstdlib>
#include <string_view>

#include "libgpu/core/host_memory.hpp"

namespace libgpu::cuda {
namespace {

template <class Allocate>
void* allocate_on(int ordinal, const Allocate& allocate) {
  const DeviceScope scope(ordinal);
  void* data = nullptr;
  const cudaError_t error = allocate(&data);
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(error, "allocating memory");
  return data;
}

// cudaFree and cudaFreeHost both wait for the GPU, so it is safe to release a block that queued work still uses.
MemoryPool::Source gpu_source(const DeviceInfo& gpu, int ordinal) {
  return {
      .name = gpu.id,
      .allocate = [=](Index bytes) { return allocate_on(ordinal, [=](void** to) { return cudaMalloc(to, bytes); }); },
      .release = Releaser<cudaFree>{ordinal}};
}

MemoryPool::Source pinned_source(int ordinal) {
  return {.name = "the host",
          .allocate = [=](Index bytes) -> void* {
            if (bytes > available_host_memory()) return nullptr;
            return allocate_on(ordinal, [=](void** to) { return cudaHostAlloc(to, bytes, cudaHostAllocPortable); });
          },
          .release = Releaser<cudaFreeHost>{ordinal}};
}

bool portable_by_environment() {
  const char* value = std::getenv("GPU_PORTABLE_KERNELS");
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

}  // namespace

Context::Context(const DeviceInfo& gpu, int ordinal, const ContextOptions& options)
    : libgpu::Context(gpu, options, gpu_source(gpu, ordinal), pinned_source(ordinal)),
      ordinal_(ordinal),
      hopper_kernels_(gpu.features == "sm_90" && !options.portable_kernels && !portable_by_environment()),
      own_stream_(options.stream ? nullptr : make_stream()),
      home_stream_(options.stream ? static_cast<cudaStream_t>(*options.stream) : own_stream_.get()) {
  check(cudaDeviceGetAttribute(&shared_bytes_, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal),
        "reading a GPU's properties");
}

Context::~Context() {
  if (!blas_) return;
  // The next user of the cuBLAS handle gets its workspace too.
  const DeviceScope scope(ordinal_, std::nothrow);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(stream_, &status) == cudaSuccess && status == cudaStreamCaptureStatusNone)
    cudaStreamSynchronize(stream_);
  cudaGetLastError();
}

void Context::copy(void* to, const void* from, Index bytes) {
  if (bytes == 0) return;
  const DeviceScope scope = enter();
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying memory");
  synchronize();
}

void Context::synchronize() {
  const DeviceScope scope = enter();
  check(cudaStreamSynchronize(home_stream_), "waiting for the GPU");
}

void Context::order_streams(void* earlier, void* later) {
  if (earlier == later) return;
  const DeviceScope scope = enter();
  const Event event = make_event();
  record(event, static_cast<cudaStream_t>(earlier));
  wait_for(event, static_cast<cudaStream_t>(later));
}

// cudaFree waits for all streams. So does cudaDeviceSynchronize, but it breaks any graph that a thread is capturing.
void Context::wait_for_borrowers() noexcept {
  if (!own_stream_) return;
  const DeviceScope scope(ordinal_, std::nothrow);
  void* block = nullptr;
  if (cudaMalloc(&block, 1) != cudaSuccess || cudaFree(block) != cudaSuccess) cudaDeviceSynchronize();
  cudaGetLastError();
}

bool Context::is_captured() const {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream_, &status), "asking whether a stream is captured");
  return status != cudaStreamCaptureStatusNone;
}

void Context::use_stream(cudaStream_t stream) {
  stream_ = stream;
  if (blas_) blas_->use_stream(stream);
}

Blas& Context::blas() { return blas_ ? *blas_ : blas_.emplace(stream_); }

unsigned* Context::counters() {
  if (counters_.size() == 0) {
    counters_ = Buffer<unsigned>(pool(), counter_count, "the kernels' counters");
    clear(counters_);
  }
  return counters_.data();
}

cudaStream_t Context::side_stream(int index) {
  while (std::ssize(side_streams_) <= index) side_streams_.push_back(make_stream());
  return side_streams_[index].get();
}

}  // namespace libgpu::cuda
