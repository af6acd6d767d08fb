// The interface between the operations and the backends.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "libgpu/core/context.hpp"
#include "libgpu/gemm/product.hpp"
#include "libgpu/tensor/kernels/calls.hpp"
#include "libgpu/tensor/kernels/fused.hpp"
#include "libgpu/tensor/kernels/update.hpp"
#include "libgpu/tensor/tasks/tasks.hpp"

namespace libgpu::tensor {

/// One kernel call as plain data: its operands' addresses, sizes and strides, and for a map the number of its formula.
using KernelCall = std::variant<MapCall, TransposeCall, ReduceCall, SoftmaxCall, ConvolveCall, UpdateCall,
                                gemm::Product, gemm::ProductOf<double>, Task, FusedCall>;

/// Borrows its context. On a GPU a call only queues its work.
class Kernels {
 public:
  Kernels() = default;
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  virtual ~Kernels() = default;

  virtual void run(const MapCall& call) = 0;
  virtual void run(const TransposeCall& call) = 0;
  virtual void run(const ReduceCall& call) = 0;
  virtual void run(const SoftmaxCall& call) = 0;
  virtual void run(const ConvolveCall& call) = 0;
  virtual void run(const UpdateCall& call) = 0;
  virtual void run(const gemm::Product& call) = 0;
  virtual void run(const gemm::ProductOf<double>& call) = 0;
  virtual void run(const Task& call) = 0;

  [[nodiscard]] virtual bool has(Routine /*routine*/) const { return false; }
  /// Whether its routine for attention takes these sizes.
  [[nodiscard]] virtual bool suits(const AttentionCall& /*call*/) const { return true; }
  /// The most values that a group of a NormCall may have.
  [[nodiscard]] virtual Index largest_norm_group(bool /*by_group*/) const { return INT64_MAX; }
  /// It is called only for a routine that the backend has.
  virtual void run(const FusedCall& /*call*/) {}

  /// Whether a launch costs more than a small elementwise call, so that the engine should batch such calls.
  [[nodiscard]] virtual bool batches_small_maps() const { return false; }
  /// Runs the maps in order, in one launch. It is called only if batches_small_maps() is true.
  virtual void run_batch(std::span<const SmallMap> /*maps*/) {}

  /// Returns a function that repeats the kernel calls which `calls` makes, on a GPU as a CUDA graph. Nothing runs yet.
  virtual std::function<void()> compile(std::function<void()> calls) = 0;
};

std::unique_ptr<Kernels> make_cpu_kernels(Context& context);
std::unique_ptr<Kernels> make_cuda_kernels(Context& context);

}  // namespace libgpu::tensor
