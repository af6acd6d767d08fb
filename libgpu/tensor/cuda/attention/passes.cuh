// FlashAttention-2 (Dao) at float32 accuracy. The scores are never stored: the forward pass keeps each query's running
// maximum and total, and the backward pass computes them again, once for the queries and once for the keys and values.
// No two blocks write one entry, so the result is repeatable.
//
// `Products` has three functions. publish() lets the tensor cores see what this thread has stored. dot_rows gives the
// dot products of a warp's rows with the other rows, and combine_rows some columns of weighted sums of the other rows.
#pragma once

#include <numbers>

#include "libgpu/cuda/check.hpp"
#include "libgpu/tensor/cuda/attention/head.cuh"

namespace libgpu::tensor::gpu::attention {

template <int Width, Role Own>
struct Shared {
  Tile<own_rows, Width> own[Own == Role::forward ? 1 : 2];
  Tile<other_rows, Width> first;   ///< Keys, or queries.
  Tile<other_rows, Width> second;  ///< Values, or the output's gradient.

  /// Only the pass over the keys has them.
  [[nodiscard]] __device__ Query* queries() { return reinterpret_cast<Query*>(this + 1); }
};

/// A result under 2^-126 is 0.
__device__ inline float exponential(float x) {
  constexpr float log2_of_e = std::numbers::log2e_v<float>;
  float result = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * log2_of_e));
  return result;
}

/// The whole block calls work(other) with each stage of the other rows in shared memory. The next one is meanwhile on
/// its way, if the registers hold it.
template <class Products, int Width, Role Own, class Start, class Work>
__device__ __forceinline__ void for_stages(const Job& job, const Head<Own>& head, Shared<Width, Own>& shared,
                                           const Start& start, const Work& work) {
  constexpr bool prefetches = Width < widest || Own != Role::keys;
  Share<Width> first;
  Share<Width> second;
  Query query{};
  const auto load = [&](int other) {
    first.load(head.has_keys ? head.queries() : head.keys(), other);
    second.load(head.has_keys ? head.gradient() : head.values(), other);
    if (head.has_keys && warp() == 0) query = job.queries[head.query_number(min(other + lane(), head.end() - 1))];
  };
  if (prefetches) load(head.begin());
  start();
  for (int other = head.begin(); other < head.end(); other += other_rows) {
    if (!prefetches) load(other);
    __syncthreads();
    first.store(shared.first);
    second.store(shared.second);
    if (head.has_keys && warp() == 0) shared.queries()[lane()] = query;
    Products::publish();
    __syncthreads();
    if (prefetches && other + other_rows < head.end()) load(other + other_rows);
    work(other);
  }
}

template <class Products, int Width>
__device__ __forceinline__ void attend(const Job& job, Shared<Width, Role::forward>& shared) {
  const Head<Role::forward> head(job);
  Result<Width> result;
  float most[] = {-INFINITY, -INFINITY};
  float total[] = {0, 0};
  const auto finite = [](float score) { return score == -INFINITY ? 0 : score; };
  const auto start = [&] { fill(shared.own[0], head.queries(), head.first()); };
  for_stages<Products>(job, head, shared, start, [&](int other) {
    Sums shares;
    Products::template dot_rows<false>(shared.own[0], shared.first, job.tf32, shares);
    head.make_scores(shares, other);
    float factors[2];
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const auto share = [&](int i) -> float& { return shares[(i / 2 * 4) + (2 * row) + (i % 2)]; };
      float largest = most[row];
#pragma unroll
      for (int i = 0; i < 8; ++i) largest = fmaxf(largest, share(i));
      largest = cuda::max_lanes(largest, 4);
      factors[row] = exponential(most[row] - finite(largest));
      most[row] = largest;
      float sum = 0;
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        share(i) = exponential(share(i) - finite(largest));
        sum += share(i);
      }
      total[row] = fmaf(total[row], factors[row], sum);
    }
    result.template add<Products>(shares, shared.second, job.tf32, {factors[0], factors[1]});
  });

#pragma unroll
  for (int row = 0; row < 2; ++row) {
    total[row] = cuda::sum_lanes(total[row], 4);
    total[row] = total[row] == 0 ? 0 : 1 / total[row];
    const int query = head.first() + row_of(2 * row);
    if (job.call.statistics != nullptr && query < head.query_count() && lane() % 4 == 0)
      reinterpret_cast<float2*>(job.call.statistics)[head.query_number(query)] = {finite(most[row]), total[row]};
  }
  result.write(head.output(), head.first(), {total[0], total[1]});
}

/// Works out what is to be known of a query, and leaves it for the pass over the keys too.
template <int Width>
__device__ inline Query describe(const Job& job, const Head<Role::queries>& head, int row) {
  const int query = min(row, head.query_count() - 1);
  const float* output = head.output().data + (query * head.output().stride);
  const float* gradient = head.gradient().data + (query * head.gradient().stride);
  float level = 0;
#pragma unroll
  for (int first = 0; first < Width; first += 4) {
    const int column = first + (lane() % 4);
    const bool exists = column < head.output().width;
    level = fmaf(exists ? __ldg(output + column) : 0, exists ? __ldg(gradient + column) : 0, level);
  }
  const float2 known = __ldg(reinterpret_cast<const float2*>(job.call.statistics) + head.query_number(query));
  const Query described{known.x, known.y, cuda::sum_lanes(level, 4)};
  if (row == query && lane() % 4 == 0) job.queries[head.query_number(query)] = described;
  return described;
}

template <class Products, int Width, Role Own>
__device__ __forceinline__ void attend(const Job& job, Shared<Width, Own>& shared)
  requires(Own != Role::forward)
{
  constexpr bool has_keys = Own == Role::keys;
  const Head<Own> head(job);
  Query own[2] = {};
  Result<Width> of_own;
  Result<Width> of_values;
  const auto start = [&] {
    fill(shared.own[0], has_keys ? head.keys() : head.queries(), head.first());
    fill(shared.own[1], has_keys ? head.values() : head.gradient(), head.first());
    if constexpr (!has_keys) {
      own[0] = describe<Width>(job, head, head.first() + row_of(0));
      own[1] = describe<Width>(job, head, head.first() + row_of(2));
    }
  };
  for_stages<Products>(job, head, shared, start, [&](int other) {
    const auto query = [&](int i) { return has_keys ? shared.queries()[column_of(i)] : own[i / 2 % 2]; };
    Sums shares;
    Products::template dot_rows<has_keys>(shared.own[0], shared.first, job.tf32, shares);
    head.make_scores(shares, other);
#pragma unroll
    for (int i = 0; i < 16; ++i) shares[i] = exponential(shares[i] - query(i).most) * query(i).inverse_total;
    if constexpr (has_keys) of_values.template add<Products>(shares, shared.second, job.tf32);
    Sums slopes;
    Products::template dot_rows<has_keys>(shared.own[1], shared.second, job.tf32, slopes);
#pragma unroll
    for (int i = 0; i < 16; ++i) slopes[i] = shares[i] * (slopes[i] - query(i).level);
    of_own.template add<Products>(slopes, shared.first, job.tf32);
  });
  of_own.write(head.input_gradient(has_keys ? 1 : 0), head.first(), {job.call.scale, job.call.scale});
  if constexpr (has_keys) of_values.write(head.input_gradient(2), head.first(), {1, 1});
}

/// Blocks share a multiprocessor so that one uses the tensor cores while the others do the rest.
constexpr int blocks_together(int width, Role role) {
  if (width == widest) return role == Role::forward ? 2 : 1;
  return role == Role::keys && width > span ? 2 : 3;
}

template <class Products, int Width, Role Own>
__global__ void __launch_bounds__(threads, blocks_together(Width, Own))
    attention_kernel(const __grid_constant__ Job job) {
  static_assert(sizeof(Shared<Width, Own>) <= shared_bytes(Width, Own));
  extern __shared__ __align__(128) std::uint8_t memory[];
  attend<Products>(job, *reinterpret_cast<Shared<Width, Own>*>(memory));
}

template <class Products, int Width>
auto kernel_for(Role role) {
  if (role == Role::forward) return attention_kernel<Products, Width, Role::forward>;
  return role == Role::queries ? attention_kernel<Products, Width, Role::queries>
                               : attention_kernel<Products, Width, Role::keys>;
}

template <class Products>
void launch(const Job& job, cudaStream_t stream) {
  const int width = padded_width(job.call);
  auto* kernel = width == span
                     ? kernel_for<Products, span>(job.role)
                     : (width == widest ? kernel_for<Products, widest> : kernel_for<Products, 2 * span>)(job.role);
  const int bytes = shared_bytes(width, job.role);
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
              "reserving shared memory");
  kernel<<<job.blocks.divisor() * job.call.heads.size, threads, bytes, stream>>>(job);
  cuda::check_launch("attending");
}

}  // namespace libgpu::tensor::gpu::attention
