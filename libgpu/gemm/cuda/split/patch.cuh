// How a chunk of A and B is split and stored, in the form that its values allow.
#pragma once

#include <cuda_fp16.h>

#include "libgpu/cuda/grid.cuh"
#include "libgpu/gemm/cuda/split/job.hpp"

namespace libgpu::gemm::split {

using cuda::warp_size;

enum class Form : std::uint32_t { half, bfloat, plain };
__device__ constexpr int parts_of(Form form) { return form == Form::half ? 2 : 3; }

constexpr int patch_lines = warp_size;
constexpr int patches = side / patch_lines;
static_assert(depth == warp_size);

/// The 16 bytes that are one row of an 8 by 8 core matrix.
using Octet = uint4;
/// One part of an operand's chunk, as core matrices: [k / 8][line / 8][row]. The rows of a core matrix follow the
/// operand's contiguous dimension, so it is transposed where that is k.
using Plane = Octet[depth / 8][side];
constexpr int plane_octets = sizeof(Plane) / sizeof(Octet);

union Chunk {
  Plane parts[3];                 ///< The largest comes first.
  float values[depth][side + 2];  ///< The plain form.
};

struct alignas(128) Stage {
  Chunk chunks[2];  ///< Of A and of B.
  float inverse_scales[2][patches];
  Form form;
};

/// The half form's low parts may be scaled up by 2^11, which widens the range of a patch from 2^18 to 2^29. It costs a
/// multiplication for each value and for each sum.
constexpr int wide_shift = 11;

/// Undoes the shift in sums of terms that each have one low part.
template <int Count>
__device__ inline void unshift(float (&sums)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) sums[i] *= 1.0F / (1 << wide_shift);
}

/// A step of a group of a prepared operand. Its low parts are shifted.
struct alignas(128) Block {
  Plane parts[step_depth / depth][2];  ///< The high and the low part of each chunk.
  float inverse_scales[patches];
  int is_unfit;  ///< A value does not suit the half form, so the parts are zeros, and the operand itself must be used.
};
static_assert(sizeof(Block) == Prepared::block_bytes);

/// The first block of the group that holds a line.
__device__ inline Block* first_block(const Prepared& operand, Index k, int batch, int line) {
  return reinterpret_cast<Block*>(operand.blocks) + (operand.group_of(batch, line) * ceil_div(k, step_depth));
}

__device__ inline int lane() { return static_cast<int>(threadIdx.x % warp_size); }
/// The shuffle tells the compiler that the result is uniform across the warp.
__device__ inline int warp_index() {
  return __shfl_sync(cuda::whole_warp, static_cast<int>(threadIdx.x / warp_size), 0);
}

/// Whether a kernel that splits as it loads is to compute this unit. The whole warp asks, and the vote tells the
/// compiler that the answer is uniform.
__device__ inline bool is_split_online(const Job& job, const Unit& unit) {
  return job.a.unfit == nullptr ||
         (unit.column < job.product.n && __any_sync(cuda::whole_warp, job.is_unfit(unit)) != 0);
}

/// 32 lines by 32 values of k in a warp's registers. The lanes lie along the operand's contiguous dimension.
template <bool AlongK>
class Patch {
 public:
  static constexpr int count = patch_lines * depth / warp_size;

  float values[count];
  /// An empty patch is not stored, since what its place holds only reaches entries that do not exist.
  bool is_empty = false;

  /// It is the `index`-th of its tile.
  __device__ explicit Patch(int index) : index_(index) {}

  /// Finds the range of the values.
  __device__ void measure() {
    top_ = power_bits(-48);
    least_ = ~0U;
    if (is_empty) return;
    int largest[2] = {};
    unsigned least[2] = {~0U, ~0U};
#pragma unroll
    for (int i = 0; i < count; ++i) {
      largest[i / 2 % 2] = max(largest[i / 2 % 2], static_cast<int>(key(values[i])));
      least[i / 2 % 2] = min(least[i / 2 % 2], key(values[i]));
    }
    least_ = min(least[0], least[1]);
    // The half form's scale puts the largest value just under half precision's limit. It is bounded, so that the
    // product of two inverse scales is a normal number.
    const unsigned rounded = max(static_cast<unsigned>(max(largest[0], largest[1])) + 0x2000U, top_);
    top_ = __reduce_max_sync(cuda::whole_warp, rounded & 0xff800000U);
  }

  __device__ void clear() {
#pragma unroll
    for (int i = 0; i < count; ++i) values[i] = 0;
    top_ = power_bits(0);
  }

  /// Gives two measured patches one scale.
  __device__ void share_scale(Patch& other) { top_ = other.top_ = max(top_, other.top_); }

  /// Whether the half form would lose any of this lane's values, if its low parts were scaled up by 2^shift. A low part
  /// is a multiple of 2^-24, so without a shift a scaled value of at least 2^-3 keeps 22 bits.
  [[nodiscard]] __device__ bool is_lossy(int shift) const {
    return least_ < top_ - ((18 + shift) * exponent_unit) || top_ >= power_bits(60);
  }

  [[nodiscard]] __device__ bool needs_plain() const { return top_ >= power_bits(60 + bfloat_exponent()); }

  /// Stores the parts of a tensor-core form, and returns their inverse scale.
  template <Form Type>
  __device__ float store(Plane* parts, int shift = 0) const {
    const unsigned inverse = Type == Form::half ? top_ - (15 * exponent_unit) : power_bits(bfloat_exponent());
    const float scale = __uint_as_float((2 * power_bits(0)) - inverse);
#pragma unroll
    for (int octet = 0; octet < count / 8; ++octet) {
      float2 rest[4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        rest[i] = {values[(8 * octet) + (2 * i)] * scale, values[(8 * octet) + (2 * i) + 1] * scale};
      const int row = (index_ * patch_lines) + (AlongK ? (8 * octet) + (lane() % 8) : lane());
#pragma unroll
      for (int part = 0; part < parts_of(Type); ++part) {
        parts[part][AlongK ? lane() / 8 : octet][row] = {take_part<Type>(rest[0]), take_part<Type>(rest[1]),
                                                         take_part<Type>(rest[2]), take_part<Type>(rest[3])};
#pragma unroll
        for (float2& pair : rest)
          pair = {pair.x * static_cast<float>(1 << shift), pair.y * static_cast<float>(1 << shift)};
      }
    }
    return __uint_as_float(inverse);
  }

  /// Fills the patch's place in a stage, where `which` is 0 for A and 1 for B.
  __device__ void store(Form form, Stage& stage, int which, int shift) const {
    if (is_empty) return;
    Chunk& chunk = stage.chunks[which];
    if (form == Form::plain) {
#pragma unroll
      for (int i = 0; i < count; ++i)
        chunk.values[AlongK ? lane() : i][(index_ * patch_lines) + (AlongK ? i : lane())] = values[i];
      return;
    }
    const float inverse = form == Form::half ? store<Form::half>(chunk.parts, shift) : store<Form::bfloat>(chunk.parts);
    if (lane() == 0) stage.inverse_scales[which][index_] = inverse;
  }

 private:
  static constexpr unsigned exponent_unit = 1U << 23;

  __device__ static constexpr unsigned power_bits(int exponent) { return (exponent + 127) * exponent_unit; }
  /// Keys order like magnitudes. Zero alone has a negative one, which comes first if signed and last if unsigned.
  __device__ static unsigned key(float value) { return __float_as_uint(fabsf(value) - 0x1p-149F); }
  /// Bfloat16 has float32's range, except that the low parts of the tiniest values would underflow.
  [[nodiscard]] __device__ int bfloat_exponent() const {
    return __any_sync(cuda::whole_warp, least_ < power_bits(-100)) != 0 ? -24 : 0;
  }

  /// Rounds two values to a packed pair, and leaves what that missed in their place.
  template <Form Type>
  __device__ static unsigned take_part(float2& rest) {
    if constexpr (Type == Form::half) {
      const __half2 part = __float22half2_rn(rest);
      rest = {rest.x - __low2float(part), rest.y - __high2float(part)};
      return reinterpret_cast<const unsigned&>(part);
    } else {
      unsigned part = 0;
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(part) : "f"(rest.y), "f"(rest.x));
      rest = {rest.x - __uint_as_float(part << 16), rest.y - __uint_as_float(part & 0xffff0000U)};
      return part;
    }
  }

  int index_;
  unsigned top_ = 0;    ///< The bits of the power of two that the largest magnitude is under twice of.
  unsigned least_ = 0;  ///< The least key of this lane.
};

}  // namespace libgpu::gemm::split
