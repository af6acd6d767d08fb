// The host's side of the split product: how long each way would take, and queueing the best. The GPU must be current.
#pragma once

#include <optional>

#include "libgpu/cuda/context.hpp"
#include "libgpu/gemm/cuda/costs.hpp"
#include "libgpu/gemm/cuda/split/job.hpp"

namespace libgpu::gemm::split {

/// Hopper's rates are known. Any other GPU's are measured on first use, which takes about a millisecond, since many
/// have tensor cores that are no faster than their float32 units. Empty if the GPU has no use for the split product, or
/// cannot be measured now.
std::optional<Rates> rates_of(cuda::Context& context);
/// For a product that must be split whatever the GPU's speed.
Rates assumed_rates(const cuda::Context& context);

struct Plan {
  bool prepares_a = false;
  bool prepares_b = false;
  Cut cut;
  bool gathers = false;  ///< The slices are added up by the kernel that makes them, which suits a few.
  double microseconds = 0;
};

[[nodiscard]] bool is_within_limits(const Product& product);
/// The fastest way that needs at most `room` bytes of workspace. One of them needs none.
Plan plan_product(const cuda::Context& context, const Product& product, const Rates& rates, Index room);

Index workspace_bytes(const Product& product, const Plan& plan);
void queue(cuda::Context& context, const Product& product, const Plan& plan);

}  // namespace libgpu::gemm::split
