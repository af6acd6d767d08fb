// What the host tells the kernels of attention.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/tensor/kernels/fused.hpp"

namespace libgpu::tensor::gpu::attention {

/// A block of threads has this many rows of its own, and takes the others a few at a time.
constexpr int own_rows = 64;
constexpr int other_rows = 32;
/// Widths are padded to one, two or four times this.
constexpr int span = 32;
constexpr int widest = 4 * span;
/// A value is this many bfloat16 parts, which lose nothing at any magnitude.
constexpr int parts = 3;
/// This many more rows in a tile avoid bank conflicts as it is filled.
constexpr int tile_padding = 2;

/// Whose rows a block has: the queries' in the forward pass, and in the backward pass first theirs and then the keys'.
enum class Role : std::uint8_t { forward, queries, keys };

/// What the backward pass needs to know of a query.
struct alignas(16) Query {
  float most;           ///< Its largest score, or 0 if it sees no key.
  float inverse_total;  ///< Of the exponentials.
  float level;          ///< The mean of its shares' gradients, which is its output times the output's gradient.
};

struct Job {
  AttentionCall call;
  Role role;
  bool tf32;  ///< Two parts of each value are enough.
  Query* queries;
  FastDivisor blocks;  ///< Of one head.
};

inline int padded_width(const AttentionCall& call) {
  const Index width = greater_of(call.key_width, call.value_width);
  return width <= span ? span : (width <= 2 * span ? 2 * span : widest);
}

constexpr int shared_bytes(int width, Role role) {
  const int rows = ((role == Role::forward ? 1 : 2) * (own_rows + tile_padding)) + (2 * (other_rows + tile_padding));
  return (rows * width * parts * 2) + (role == Role::keys ? other_rows * int{sizeof(Query)} : 0);
}

void launch_hopper(const Job& job, cudaStream_t stream);
void launch_portable(const Job& job, cudaStream_t stream);

}  // namespace libgpu::tensor::gpu::attention
