// The context of the CUDA backend.
#pragma once

#include <optional>
#include <vector>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/context.hpp"
#include "libgpu/cuda/blas.hpp"
#include "libgpu/cuda/runtime.hpp"

namespace libgpu::cuda {

class Context final : public libgpu::Context {
 public:
  /// The GPU must be current.
  Context(const DeviceInfo& gpu, int ordinal, const ContextOptions& options);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() override;

  [[nodiscard]] void* native_stream() const override { return home_stream_; }
  void copy(void* to, const void* from, Index bytes) override;
  void synchronize() override;
  void order_streams(void* earlier, void* later) override;
  void wait_for_borrowers() noexcept override;

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] int multiprocessors() const { return device().processors; }
  /// Whether the sm_90a kernels may run: the GPU is a Hopper and the portable kernels were not asked for.
  [[nodiscard]] bool hopper_kernels() const { return hopper_kernels_; }
  /// Whether the GPU is of sm_80 or later, and so has the instructions of the portable tensor-core kernels.
  [[nodiscard]] bool has_tensor_cores() const { return device().features != "sm_75"; }
  /// The most shared memory that a block of threads can have.
  [[nodiscard]] Index shared_bytes() const { return shared_bytes_; }
  /// Whether stream() is being captured in a graph, and whether that graph is the caller's and not a Graph.
  [[nodiscard]] bool is_captured() const;
  [[nodiscard]] bool is_captured_by_caller() const { return stream_ == home_stream_ && is_captured(); }
  /// Makes this context's GPU current for as long as the result lives. Hold it while calling the CUDA runtime.
  [[nodiscard]] DeviceScope enter() const { return DeviceScope(ordinal_); }

  /// Sends the work from now on to another stream, which is not ordered after the last. The GPU must be current.
  void use_stream(cudaStream_t stream);

  // These are made on first use. The GPU must be current.
  Blas& blas();
  /// `counter_count` zeroed counters for is_last_block, which a kernel on stream() must leave as zeros.
  unsigned* counters();
  static constexpr Index counter_count = 4096;
  /// For copies that overlap the work on stream(). Whoever uses one waits for it before returning.
  cudaStream_t side_stream(int index);

  /// Queues the filling of `buffer` with zeros. The GPU must be current.
  template <class T>
  void clear(const Buffer<T>& buffer) {
    if (buffer.size() > 0) check(cudaMemsetAsync(buffer.data(), 0, buffer.bytes(), stream_), "clearing memory");
  }

 private:
  int ordinal_;
  bool hopper_kernels_;
  int shared_bytes_ = 0;
  Stream own_stream_;
  cudaStream_t home_stream_;  ///< The stream that synchronize() waits for, even while stream_ is a capture's.
  cudaStream_t stream_ = home_stream_;
  std::vector<Stream> side_streams_;
  std::optional<Blas> blas_;
  Buffer<unsigned> counters_;
};

/// The context behind `context`, whose backend must be CUDA.
inline Context& context_of(libgpu::Context& context) { return dynamic_cast<Context&>(context); }

}  // namespace libgpu::cuda
