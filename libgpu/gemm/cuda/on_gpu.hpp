// Products whose matrices are all on the GPU, and the choice among their kernels. The GPU must be current.
#pragma once

#include "libgpu/cuda/context.hpp"
#include "libgpu/gemm/cuda/kernels.hpp"
#include "libgpu/gemm/gemm.hpp"

namespace libgpu::gemm {

inline Target target_of(const cuda::Context& context) {
  return {context.stream(), context.multiprocessors(), context.hopper_kernels()};
}

/// Queues the product, with its epilogue, on the context's stream.
void queue_product(cuda::Context& context, const Product& product, const Options& options);
void queue_product(cuda::Context& context, const ProductOf<double>& product, const Options& options);
void queue_product(cuda::Context& context, const ProductOf<Complex>& product, const Options& options);

/// The device memory that queue_product would like besides the matrices. With less, it takes a kernel that needs none.
Index wanted_workspace(cuda::Context& context, const Product& product, const Options& options);
Index wanted_workspace(cuda::Context& context, const ProductOf<Complex>& product, const Options& options);
inline Index wanted_workspace(cuda::Context& /*context*/, const ProductOf<double>& /*product*/,
                              const Options& /*options*/) {
  return 0;
}

}  // namespace libgpu::gemm
