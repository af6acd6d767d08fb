// Device memory for the work that one call queues.
#pragma once

#include "libgpu/core/error.hpp"
#include "libgpu/cuda/context.hpp"

namespace libgpu::gemm {

/// It comes from the context's pool. While the caller captures the stream in a CUDA graph, it is a memory node of that
/// graph instead, since the pool could not know how long the graph lives.
class Workspace {
 public:
  Workspace(cuda::Context& context, Index bytes, std::string_view purpose) : stream_(context.stream()) {
    if (bytes > 0 && context.is_captured_by_caller()) {
      cuda::check(cudaMallocAsync(&in_graph_, bytes, stream_), "allocating memory in a graph");
    } else {
      pooled_ = Buffer<std::uint8_t>(context.pool(), bytes, purpose, MemoryPool::Use::brief);
    }
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    if (in_graph_ != nullptr) cudaFreeAsync(in_graph_, stream_);
  }

  template <class T = std::uint8_t>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(in_graph_ != nullptr ? in_graph_ : pooled_.data());
  }

 private:
  cudaStream_t stream_;
  Buffer<std::uint8_t> pooled_;
  void* in_graph_ = nullptr;
};

/// Returns whether `work` found the memory that it asks for before it queues anything.
template <class Work>
bool fits(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory) throw;
    return false;
  }
}

}  // namespace libgpu::gemm
