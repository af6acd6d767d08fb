// The host's side of implicit GEMM. The GPU must be current, and of sm_80 or later.
#pragma once

#include "libgpu/cuda/context.hpp"
#include "libgpu/gemm/cuda/costs.hpp"
#include "libgpu/gemm/cuda/implicit/job.hpp"

namespace libgpu::gemm::implicit {

struct Plan {
  Cut cut;
  double microseconds;  ///< Infinite for a product with too many steps.
};

Plan plan_product(const cuda::Context& context, const Product& product, const Rates& rates);
/// Its workspace is about the size of B.
void queue(cuda::Context& context, const Product& product, const Cut& cut);

}  // namespace libgpu::gemm::implicit
