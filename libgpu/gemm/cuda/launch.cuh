// What the launchers share.
#pragma once

#include "libgpu/cuda/check.hpp"
#include "libgpu/gemm/cuda/kernels.hpp"

namespace libgpu::gemm {

/// On Hopper it is a programmatic dependent launch: the blocks may start while the kernel before them still runs, which
/// hides the launch's latency. So every kernel for Hopper calls wait_for_earlier_kernels.
struct Launch {
  dim3 grid;
  unsigned threads;
  std::size_t shared_bytes;
  Target target;
  int cluster = 1;  ///< The blocks of a cluster, along x.

  template <class... Parameters>
  void operator()(void (*kernel)(Parameters...), const Parameters&... arguments) const {
    if (shared_bytes > 0) {
      cuda::check(
          cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shared_bytes)),
          "reserving shared memory");
    }
    cudaLaunchAttribute attributes[2]{};
    attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[0].val.programmaticStreamSerializationAllowed = 1;
    attributes[1].id = cudaLaunchAttributeClusterDimension;
    attributes[1].val.clusterDim = {static_cast<unsigned>(cluster), 1, 1};
    const unsigned count = (target.hopper ? 1 : 0) + (cluster > 1 ? 1 : 0);
    const cudaLaunchConfig_t config{grid, threads, shared_bytes, target.stream, attributes, count};
    cuda::check(cudaLaunchKernelEx(&config, kernel, arguments...), "multiplying matrices");
  }
};

/// The instance of a kernel template for the directions of a product's operands.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name takes none.
#define GPU_KERNEL_FOR(kernel, product)                                                   \
  ((product).a.along_k ? ((product).b.along_k ? kernel<true, true> : kernel<true, false>) \
                       : ((product).b.along_k ? kernel<false, true> : kernel<false, false>))
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace libgpu::gemm
