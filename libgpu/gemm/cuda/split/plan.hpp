// The host's side of the split product: how long each way would take, and queueing the best. The GPU must be current.
#pragma once

#include <optional>

#include "libgpu/cuda/context.hpp"
#include "libgpu/gemm/cuda/split/job.hpp"

namespace libgpu::gemm::split {

/// The microseconds that a multiprocessor takes for one chunk of one tile, and the speed of memory.
struct Rates {
  double online;
  double prepared;
  double plain;  ///< In plain float32, as cuBLAS multiplies.
  double bytes_per_microsecond;
};

/// Hopper's rates are known. Any other GPU's are measured on first use, which takes about a millisecond, since many
/// have tensor cores that are no faster than their float32 units. Empty if the GPU has no use for the split product, or
/// cannot be measured now.
std::optional<Rates> rates_of(cuda::Context& context);
/// For a product that must be split whatever the GPU's speed.
Rates assumed_rates(const cuda::Context& context);

struct Plan {
  bool prepares = false;
  Cut cut;
  double microseconds = 0;
};

[[nodiscard]] bool is_within_limits(const Product& product);
/// The fastest way that needs at most `room` bytes of workspace. One of them needs none.
Plan plan_product(const cuda::Context& context, const Product& product, const Rates& rates, Index room);
double cublas_microseconds(const cuda::Context& context, const Product& product, const Rates& rates);

Index workspace_bytes(const Product& product, const Plan& plan);
void queue(cuda::Context& context, const Product& product, const Plan& plan);

}  // namespace libgpu::gemm::split
