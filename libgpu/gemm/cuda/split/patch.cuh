// How a chunk of A and B is split and stored, in the form that its values allow.
#pragma once

#include <cuda_fp16.h>

#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/mma.cuh"
#include "libgpu/gemm/cuda/split/job.hpp"

namespace libgpu::gemm::split {

using cuda::warp_size;

// NOLINTNEXTLINE(performance-enum-size): it is only ever in a register.
enum class Form : std::uint32_t { half, bfloat, plain };
__device__ constexpr int parts_of(Form form) { return form == Form::bfloat ? 3 : 2; }

constexpr int patch_lines = warp_size;
constexpr int patches = side / patch_lines;
static_assert(depth == warp_size);

/// The 16 bytes that are one row of an 8 by 8 core matrix.
using Octet = uint4;
/// One part of an operand's chunk, as core matrices: [k / 8][line / 8][row]. The rows of a core matrix follow the
/// operand's contiguous dimension, so it is transposed where that is k.
template <int Lines>
using PlaneOf = Octet[depth / 8][Lines];
using Plane = PlaneOf<side>;
constexpr int plane_octets = sizeof(Plane) / sizeof(Octet);

struct alignas(128) Chunk {
  union {
    Plane parts[3];                 ///< The largest comes first.
    float values[depth][side + 2];  ///< The plain form.
  };
  float inverse_scales[patches];
};

/// The half form's low parts are scaled up by 2^11, which widens the range of a patch from 2^18 to 2^29.
constexpr int wide_shift = 11;

/// Undoes the shift in sums of terms that each have one low part.
template <int Count>
__device__ inline void unshift(float (&sums)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) sums[i] *= 1.0F / (1 << wide_shift);
}

/// A step of up to 128 lines in the half form.
template <int Lines>
struct alignas(128) BlockOf {
  PlaneOf<Lines> parts[step_depth / depth][2];  ///< The high and the low part of each chunk.
  float inverse_scales[patches];
  /// Whether each patch does not suit the half form. If any does not, the operand itself must be used.
  std::uint8_t unfit[patches];

  [[nodiscard]] __device__ unsigned unfit_bits() const { return *reinterpret_cast<const unsigned*>(unfit); }
};
using Block = BlockOf<side>;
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

/// Tensor cores truncate as they add, which shrinks a sum of full steps by about 2^-23 on average. Along a chain of
/// products that would add up, so a warp gives it back to its totals. Those that look exact are left alone: all of them
/// if few lanes' first ones have their last bit set, and otherwise each one whose last bits are zeros.
template <int Count>
__device__ inline void undo_truncation(float (&totals)[Count], Index terms) {
  if (terms <= step_depth || __popc(__ballot_sync(cuda::whole_warp, __float_as_uint(totals[0]) % 2 != 0)) < 6) return;
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (__float_as_uint(totals[i]) % 64 != 0) totals[i] = fmaf(totals[i], 0x1p-23F, totals[i]);
  }
}

/// A barrier and a vote for a tile's warps, which may reach it at different instructions.
__device__ inline bool any_of_tile_warps(bool vote) { return cuda::any_at_barrier(1, tile_warps * warp_size, vote); }

/// 32 lines of one or two chunks in a warp's registers. The lanes lie along the operand's contiguous dimension, which
/// is k if `AlongK` says so.
template <int Chunks>
class Patch {
 public:
  static constexpr int count = Chunks * depth;

  float values[count];

  /// It is the `index`-th of its tile.
  __device__ explicit Patch(int index) : index_(index) {}

  /// Finds the range of the values.
  __device__ void measure() {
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
    const unsigned rounded = max(static_cast<unsigned>(max(largest[0], largest[1])) + 0x2000U, power_bits(-48));
    top_ = __reduce_max_sync(cuda::whole_warp, rounded & 0xff800000U);
  }

  /// Whether the half form would lose any of this lane's values. A low part is a multiple of 2^-24, so without its
  /// shift only a scaled value of at least 2^-3 would keep 22 bits.
  [[nodiscard]] __device__ bool is_lossy() const {
    return least_ < top_ - ((18 + wide_shift) * exponent_unit) || top_ >= power_bits(60);
  }

  [[nodiscard]] __device__ bool needs_plain() const { return top_ >= power_bits(60 + bfloat_exponent()); }

  /// Fills the place of a measured patch of two chunks.
  template <bool AlongK>
  __device__ void store(Block& block) const {
    const bool is_unfit = __any_sync(cuda::whole_warp, is_lossy()) != 0;
    if (lane() == 0) block.unfit[index_] = is_unfit;
    if (!is_unfit) store_parts<AlongK, Form::half>(block.parts[0], block.inverse_scales);
  }

  /// The form that a measured patch needs, in every lane.
  [[nodiscard]] __device__ Form form() const {
    if (__any_sync(cuda::whole_warp, is_lossy()) == 0) [[likely]]
      return Form::half;
    return needs_plain() ? Form::plain : Form::bfloat;
  }

  /// Fills the place of a measured patch of two chunks, whose lanes lie along k, and flags it with its form. The parts
  /// of one that is unfit are the upper and the lower bits of its values.
  template <int Lines>
  __device__ void store_whole(BlockOf<Lines>& block) const {
    const Form needed = form();
    if (lane() == 0) block.unfit[index_] = static_cast<std::uint8_t>(needed);
    if (needed == Form::half) return store_parts<true, Form::half>(block.parts[0], block.inverse_scales);
    store_parts<true, Form::plain>(block.parts[0], block.inverse_scales);
  }

  /// Gives the half form of each two adjacent values of a measured patch, and returns the inverse of its scale.
  __device__ float split(unsigned (&high)[count / 2], unsigned (&low)[count / 2]) const {
    const unsigned inverse = inverse_scale<Form::half>();
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      float2 rest = scaled(2 * i, inverse);
      high[i] = take_part<Form::half>(rest);
      low[i] = take_part<Form::half>(rest);
    }
    return __uint_as_float(inverse);
  }

  /// Fills the place of a measured patch of one chunk.
  template <bool AlongK>
  __device__ void store(Form form, Chunk& chunk) const {
    if (form == Form::half) return store_parts<AlongK, Form::half>(chunk.parts, chunk.inverse_scales);
    if (form == Form::bfloat) return store_parts<AlongK, Form::bfloat>(chunk.parts, chunk.inverse_scales);
#pragma unroll
    for (int i = 0; i < count; ++i)
      chunk.values[AlongK ? lane() : i][(index_ * patch_lines) + (AlongK ? i : lane())] = values[i];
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

  template <Form Type>
  [[nodiscard]] __device__ unsigned inverse_scale() const {
    return Type == Form::half ? top_ - (15 * exponent_unit) : power_bits(Type == Form::bfloat ? bfloat_exponent() : 0);
  }

  [[nodiscard]] __device__ float2 scaled(int first, unsigned inverse) const {
    const float scale = __uint_as_float((2 * power_bits(0)) - inverse);
    return {values[first] * scale, values[first + 1] * scale};
  }

  template <bool AlongK, Form Type, int Lines>
  __device__ void store_parts(PlaneOf<Lines>* planes, float* inverse_scales) const {
    const unsigned inverse = inverse_scale<Type>();
    if (lane() == 0) inverse_scales[index_] = __uint_as_float(inverse);
    Octet* first = &planes[0][AlongK ? lane() / 8 : 0][(index_ * patch_lines) + (AlongK ? lane() % 8 : lane())];
#pragma unroll
    for (int octet = 0; octet < count / 8; ++octet) {
      float2 rest[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) rest[i] = scaled((8 * octet) + (2 * i), inverse);
#pragma unroll
      for (int part = 0; part < parts_of(Type); ++part) {
        first[(((octet / 4 * parts_of(Type)) + part) * (depth / 8) * Lines) + (octet % 4 * (AlongK ? 8 : Lines))] = {
            take_part<Type>(rest[0]), take_part<Type>(rest[1]), take_part<Type>(rest[2]), take_part<Type>(rest[3])};
      }
      __syncwarp();  // Otherwise the assembler makes all the high parts first, and runs out of registers.
    }
  }

  /// Rounds two values to a packed pair, and leaves what that missed in their place.
  template <Form Type>
  __device__ static unsigned take_part(float2& rest) {
    if constexpr (Type == Form::half) {
      const __half2 part = __float22half2_rn(rest);
      rest = {(rest.x - __low2float(part)) * (1 << wide_shift), (rest.y - __high2float(part)) * (1 << wide_shift)};
      return reinterpret_cast<const unsigned&>(part);
    } else if constexpr (Type == Form::plain) {
      const unsigned x = __float_as_uint(rest.x);
      const unsigned y = __float_as_uint(rest.y);
      rest = {__uint_as_float(x << 16), __uint_as_float(y << 16)};
      return __byte_perm(x, y, 0x7632);
    } else {
      return cuda::take_bfloat(rest);
    }
  }

  int index_;
  unsigned top_ = 0;    ///< The bits of the power of two that the largest magnitude is under twice of.
  unsigned least_ = 0;  ///< The least key of this lane.
};

}  // namespace libgpu::gemm::split
