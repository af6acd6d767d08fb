// The two ways in which a kernel holds whole rows of a matrix: spread over the registers of a team of threads, or if
// they are short, in shared memory with one thread for each.
#pragma once

#include <cmath>

#include "libgpu/tensor/cuda/launch.cuh"
#include "libgpu/tensor/cuda/launchers.hpp"
#include "libgpu/tensor/cuda/vectors.cuh"

namespace libgpu::tensor::gpu {

/// Whether every array of the call that can move in vectors starts on one.
inline bool has_aligned_arrays(const NormCall& call) {
  const std::initializer_list<const float*> arrays{call.input,    call.input_addend, call.input_sum,
                                                   call.gradient, call.result,       call.result_addend};
  bool aligned = call.by_group || (is_aligned(call.weights) && is_aligned(call.bias));
  for (const float* array : arrays) aligned = aligned && is_aligned(array);
  return aligned;
}

/// The threads of a block that have the same y. They are a power of two within a warp, or else whole warps. Each gets
/// the result of a reduction, which the whole block must call.
class Team {
 public:
  __device__ float sum(float value) {
    return all_reduce(value, 0, [](float each, int lanes) { return cuda::sum_lanes(each, lanes); });
  }
  /// It ignores a NaN.
  __device__ float max(float value) {
    return all_reduce(value, -INFINITY, [](float each, int lanes) { return cuda::max_lanes(each, lanes); });
  }

 private:
  template <class OverLanes>
  __device__ float all_reduce(float value, float neutral, const OverLanes& over_lanes) {
    // Reductions take turns on two arrays, so that one barrier is enough for each.
    __shared__ float of_warps[2][cuda::warp_size];
    if (blockDim.x < cuda::warp_size) return over_lanes(value, static_cast<int>(blockDim.x));
    value = over_lanes(value, cuda::warp_size);
    const unsigned warps = blockDim.x / cuda::warp_size;
    if (warps == 1) return value;
    const unsigned lane = threadIdx.x % cuda::warp_size;
    float* own = of_warps[turn_ ^= 1] + (threadIdx.y * warps);
    if (lane == 0) own[threadIdx.x / cuda::warp_size] = value;
    __syncthreads();
    return over_lanes(lane < warps ? own[lane] : neutral, cuda::warp_size);
  }

  int turn_ = 0;
};

/// A thread's `Count` values of its team's row, which move `Width` at a time.
template <int Count, int Width>
struct RowPart {
  float values[Count];

  __device__ float& operator[](int i) { return values[i]; }

  /// With more than four values a team is whole warps, and each warp has a run of the row, so that a thread's columns
  /// differ by constants.
  __device__ static int first_column() {
    const int thread = static_cast<int>(threadIdx.x);
    const int lane = Count == 4 ? thread : thread % cuda::warp_size;
    return ((thread - lane) * Count) + (lane * Width);
  }
  /// From the first column to that of value i, which is a multiple of Width.
  __device__ static int distance_to(int i) { return i * (Count == 4 ? static_cast<int>(blockDim.x) : cuda::warp_size); }
  __device__ static bool has(int i, int length) { return distance_to(i / Width * Width) < length - first_column(); }

  __device__ static RowPart of(const float* row, int length, float beyond = 0) {
    RowPart part;
    unrolled<Count>([&](int i) { part[i] = beyond; });
    unrolled<Count, Width>([&](int i) {
      if (has(i, length)) load<Width>(part.values + i, row + first_column() + distance_to(i));
    });
    return part;
  }
  __device__ void write(float* row, int length) const {
    unrolled<Count, Width>([&](int i) {
      if (has(i, length)) store<Width>(row + first_column() + distance_to(i), values + i);
    });
  }
};

/// Calls body(RowPart, block) with those that suit the length. A thread holds more than 16 values only if `Most` allows
/// it and 1024 threads would be too few. `aligned` says that all arrays start on a vector.
template <int Most, class Body>
void with_row_parts(Index length, bool aligned, const Body& body) {
  const auto with_count = [&]<int Count>(std::integral_constant<int, Count>) {
    const Index wanted = ceil_div(length, Count);
    const Index lanes =
        wanted <= cuda::warp_size ? lanes_for(wanted, cuda::warp_size) : round_up(wanted, cuda::warp_size);
    const dim3 block(lanes, greater_of(1, 256 / lanes));
    aligned&& length % 4 == 0 ? body(RowPart<Count, 4>{}, block) : body(RowPart<Count, 1>{}, block);
  };
  if (length <= 4 * cuda::warp_size) return with_count(std::integral_constant<int, 4>{});
  if (length <= 8 * cuda::warp_size) return with_count(std::integral_constant<int, 8>{});
  if (length <= 16 * 1024) return with_count(std::integral_constant<int, 16>{});
  with_count(std::integral_constant<int, Most>{});
}

/// A block's share of the rows of a contiguous matrix, in shared memory. Their pitch there is odd, so that threads on
/// neighbouring rows use different banks.
class ShortRows {
 public:
  static constexpr int longest = 64;
  static constexpr int threads = 128;

  ShortRows(Index rows, Index length)
      : rows_(rows),
        length_(length),
        pitch_(static_cast<int>(length | 1)),
        in_a_block_(static_cast<int>(lesser_of(capacity / pitch_ / cuda::warp_size * cuda::warp_size, 1024))) {}

  [[nodiscard]] Launch launch(const Queue& queue, const char* purpose) const {
    return {queue, purpose, ceil_div(rows_, in_a_block_), threads, sizeof(float) * in_a_block_ * pitch_};
  }

  __device__ void read(const float* matrix) const {
    constexpr int depth = 16;
    const float* from = matrix + (first_row() * length_.divisor());
    const int size = own_size();
    for (int first = static_cast<int>(threadIdx.x); first < size; first += depth * threads) {
      float values[depth];
      unrolled<depth>([&](int i) { values[i] = first + (i * threads) < size ? from[first + (i * threads)] : 0; });
      unrolled<depth>([&](int i) {
        if (first + (i * threads) < size) element(first + (i * threads)) = values[i];
      });
    }
    __syncthreads();
  }

  /// Calls visit(row's number, its values) for the thread's rows.
  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
    for (int row = static_cast<int>(threadIdx.x); row < own_rows(); row += threads)
      visit(first_row() + row, shared_floats() + (row * pitch_));
  }

  __device__ void write(float* matrix) const {
    __syncthreads();
    float* to = matrix + (first_row() * length_.divisor());
    const int size = own_size();
#pragma unroll 4
    for (int at = static_cast<int>(threadIdx.x); at < size; at += threads) to[at] = element(at);
  }

 private:
  static constexpr int capacity = 33 * threads;

  [[nodiscard]] __device__ Index first_row() const { return Index{blockIdx.x} * in_a_block_; }
  [[nodiscard]] __device__ int own_rows() const {
    return static_cast<int>(lesser_of(in_a_block_, rows_ - first_row()));
  }
  [[nodiscard]] __device__ int own_size() const { return own_rows() * static_cast<int>(length_.divisor()); }
  [[nodiscard]] __device__ float& element(int at) const {
    return shared_floats()[at + (length_.narrow_quotient(at) * (pitch_ - static_cast<int>(length_.divisor())))];
  }

  Index rows_;
  FastDivisor length_;
  int pitch_;
  int in_a_block_;
};

}  // namespace libgpu::tensor::gpu
