// What a warp computes for a slice, for every replica of a group at once: which spins flip, or their energy.
//
// Both start from U, the sum of the couplings to neighbours of the other sign. A flip costs 2 (sum - 2 U + s h).
#pragma once

#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/annealing_kernels.hpp"

namespace libgpu::ising::annealing {

using cuda::warp_size;
using cuda::whole_warp;

// Left to itself, the compiler merges chains of these into more instructions.
__device__ inline std::uint32_t parity(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  asm("lop3.b32 %0, %0, %1, %2, 0x96;" : "+r"(a) : "r"(b), "r"(c));
  return a;
}
__device__ inline std::uint32_t majority(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  asm("lop3.b32 %0, %0, %1, %2, 0xe8;" : "+r"(a) : "r"(b), "r"(c));
  return a;
}

/// A group's words in shared memory, where neighbours take 16 bits.
class NearWords {
 public:
  static constexpr bool narrow = true;
  using Quad = uint2;  ///< Four neighbours of one lane.

  __device__ explicit NearWords(std::uint32_t* words)
      : base_(static_cast<std::uint32_t>(__cvta_generic_to_shared(words))) {
    asm volatile("" : "+r"(base_));  // Or the address would be read from a slow special register in every turn.
  }

  __device__ std::uint32_t& operator[](int place) const { return at(base_ + (4 * place)); }
  /// Where neighbour I differs from `own`, after the sign of a unit coupling.
  template <int I, bool Signed>
  [[nodiscard]] __device__ std::uint32_t differs(const Quad& stored, std::uint32_t own) const {
    // A dot product makes the address from either half, and a byte permutation spreads its top bit over the word.
    const std::uint32_t two = I < 2 ? stored.x : stored.y;
    std::uint32_t sign = 0;
    if (Signed) asm("prmt.b32 %0, %1, 0, %2;" : "=r"(sign) : "r"(two), "n"(I % 2 == 0 ? 0x9999 : 0xbbbb));
    const std::uint32_t word = at(__dp2a_lo(two & (Signed ? 0x7fff7fffU : ~0U), 4U << (I % 2 * 8), base_));
    return Signed ? parity(word, own, sign) : word ^ own;
  }

 private:
  __device__ static std::uint32_t& at(std::uint32_t address) {
    return *static_cast<std::uint32_t*>(__cvta_shared_to_generic(address));
  }

  std::uint32_t base_;
};

/// The same in global memory.
struct FarWords {
  static constexpr bool narrow = false;
  using Quad = uint4;

  __device__ std::uint32_t& operator[](int place) const { return words[place]; }
  template <int I, bool Signed>
  [[nodiscard]] __device__ std::uint32_t differs(const Quad& stored, std::uint32_t own) const {
    const std::uint32_t entries[] = {stored.x, stored.y, stored.z, stored.w};
    const std::uint32_t entry = entries[I];
    return words[entry & ~negative_bit] ^ own ^ (Signed ? 0 - (entry >> 31) : 0);
  }

  std::uint32_t* words;
};

__device__ inline Slice load_slice(const Graph& graph, Index at) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(graph.slices) + at);
  Slice slice;
  memcpy(&slice, &words, sizeof slice);
  return slice;
}

/// One lane's part of a slice, with the loads that depend on no spin, so that they can be issued ahead of a barrier.
template <class Words>
struct Share {
  using Quad = typename Words::Quad;

  /// The arrays end with room for these loads, so that they need no condition.
  __device__ Share(const Graph& graph, const Slice& of)
      : slice(of),
        place(slice.first_place + min(lane() >> slice.team_bits(), slice.places() - 1)),
        constants(graph.places[max(place, 0)]),
        first(neighbours(graph, 0)),
        second(neighbours(graph, 1)) {}

  __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }
  [[nodiscard]] __device__ Index at(int which) const {
    return Words::narrow ? ((slice.first_quad + which) * warp_size) + lane()
                         : (Index{slice.first_quad + which} * warp_size) + lane();
  }
  [[nodiscard]] __device__ Quad neighbours(const Graph& graph, int which) const {
    return __ldg(static_cast<const Quad*>(graph.neighbours) + at(which));
  }
  /// Calls use(which, even, odd) for each pair of quads, with the next pair on its way. The last may lack its odd one.
  template <class Use>
  __device__ void for_each_pair(const Graph& graph, const Use& use) const {
    Quad even = first;
    Quad odd = second;
    int which = 0;
#pragma unroll 1
    for (; which + 2 < slice.quads; which += 2) {
      const Quad now[2] = {even, odd};
      even = neighbours(graph, which + 2);
      odd = neighbours(graph, which + 3);
      use(which, now[0], &now[1]);
    }
    which + 1 < slice.quads ? use(which, even, &odd) : use(which, even, nullptr);
  }
  /// Whether it is the first lane of a team that has a place.
  [[nodiscard]] __device__ bool leads() const {
    return (lane() & ((1 << slice.team_bits()) - 1)) == 0 && (lane() >> slice.team_bits()) < slice.places();
  }

  Slice slice;
  int place;
  Place constants;
  Quad first;
  Quad second;
};

/// For couplings of 1 and -1 with no fields. A lane counts the unsatisfied ones with a bit-sliced adder, which has one
/// word for each binary digit.
template <class Words, int Digits>
class Count {
 public:
  __device__ Count(const Graph& graph, const Share<Words>& share, const Words& words, std::uint32_t own) {
    const auto fours = [&](const auto& q) {
      const std::uint32_t twos =
          add(digits_[0], words.template differs<0, true>(q, own), words.template differs<1, true>(q, own));
      const std::uint32_t more_twos =
          add(digits_[0], words.template differs<2, true>(q, own), words.template differs<3, true>(q, own));
      return add(digits_[1], twos, more_twos);
    };
    share.for_each_pair(graph, [&](int /*which*/, const typename Words::Quad& even, const typename Words::Quad* odd) {
      const std::uint32_t of_even = fours(even);
      std::uint32_t carry = add(digits_[2], of_even, odd != nullptr ? fours(*odd) : 0);
#pragma unroll
      for (int digit = 3; digit < Digits; ++digit) carry = add(digits_[digit], carry, 0);
    });
  }

  __device__ std::uint32_t flips(const Share<Words>& share, std::uint32_t /*own*/, float allowance) {
#pragma unroll 1
    for (int step = 1; step < 1 << share.slice.team_bits(); step *= 2) {
      std::uint32_t carry = 0;
#pragma unroll
      for (std::uint32_t& digit : digits_) carry = add(digit, __shfl_xor_sync(whole_warp, digit, step), carry);
    }
    const int least = max(0, __float2int_rd((0.5F * share.constants.sum) - (0.25F * allowance)) + 1);
    std::uint32_t enough = ~0U;
#pragma unroll
    for (int digit = 0; digit < Digits; ++digit) {
      enough = ((least >> digit) & 1) != 0 ? enough & digits_[digit] : enough | digits_[digit];
    }
    return enough;
  }

  /// The count of the replica that has this lane's number.
  [[nodiscard]] __device__ long long energy(const Share<Words>& share, std::uint32_t /*own*/, float /*scale*/) const {
    int total = 0;
#pragma unroll
    for (int digit = 0; digit < Digits; ++digit) total += __popc(transposed(digits_[digit], share.lane())) << digit;
    return total;
  }

 private:
  /// A full adder. Returns the carry.
  __device__ static std::uint32_t add(std::uint32_t& sum, std::uint32_t a, std::uint32_t b) {
    const std::uint32_t carry = majority(sum, a, b);
    sum = parity(sum, a, b);
    return carry;
  }

  /// Transposes the warp's words as a 32 by 32 matrix of bits.
  __device__ static std::uint32_t transposed(std::uint32_t word, int lane) {
    std::uint32_t low = 0xffffU;
#pragma unroll
    for (int step = warp_size / 2; step > 0; step /= 2, low ^= low << step) {
      const std::uint32_t other = __shfl_xor_sync(whole_warp, word, step);
      word = (lane & step) == 0 ? (word & low) | ((other << step) & ~low) : (word & ~low) | ((other >> step) & low);
    }
    return word;
  }

  std::uint32_t digits_[Digits] = {};
};

/// For any couplings and fields.
template <class Words>
class Sums {
 public:
  __device__ Sums(const Graph& graph, const Share<Words>& share, const Words& words, std::uint32_t own) {
    const auto add_quad = [&](int which, const auto& q) {
      const float4 weights = __ldg(reinterpret_cast<const float4*>(graph.weights) + share.at(which));
      add(words.template differs<0, false>(q, own), weights.x);
      add(words.template differs<1, false>(q, own), weights.y);
      add(words.template differs<2, false>(q, own), weights.z);
      add(words.template differs<3, false>(q, own), weights.w);
    };
    share.for_each_pair(graph, [&](int which, const typename Words::Quad& even, const typename Words::Quad* odd) {
      add_quad(which, even);
      if (odd != nullptr) add_quad(which + 1, *odd);
    });
  }

  __device__ std::uint32_t flips(const Share<Words>& share, std::uint32_t own, float allowance) {
#pragma unroll 1
    for (int step = 1; step < 1 << share.slice.team_bits(); step *= 2) {
#pragma unroll
      for (float& sum : sums_) sum += __shfl_xor_sync(whole_warp, sum, step);
    }
    std::uint32_t flipped = 0;
#pragma unroll
    for (int replica = 0; replica < weighted_group; ++replica) {
      const float half_cost = share.constants.sum - (2 * sums_[replica]) + signed_field(share, own, replica);
      flipped |= half_cost < allowance / 2 ? 1U << replica : 0;
    }
    return flipped;
  }

  [[nodiscard]] __device__ long long energy(const Share<Words>& share, std::uint32_t own, float scale) const {
    float mine = 0;
#pragma unroll
    for (int replica = 0; replica < weighted_group; ++replica) {
      const float total = cuda::sum_lanes(sums_[replica] - (share.leads() ? signed_field(share, own, replica) : 0));
      if (share.lane() == replica) mine = total;
    }
    return __float2ll_rn(mine * scale);
  }

 private:
  __device__ void add(std::uint32_t differs, float weight) {
#pragma unroll
    for (int replica = 0; replica < weighted_group; ++replica) {
      if ((differs & (1U << replica)) != 0) sums_[replica] += weight;
    }
  }
  __device__ static float signed_field(const Share<Words>& share, std::uint32_t own, int replica) {
    return (own & (1U << replica)) == 0 ? share.constants.field : -share.constants.field;
  }

  float sums_[weighted_group] = {};
};

/// Calls use(the slice's Count or Sums, this lane's own word). The whole warp calls it.
template <bool Unit, class Words, class Use>
__device__ inline void with_row(const Graph& graph, const Share<Words>& share, const Words& words, const Use& use) {
  if (share.slice.places() == 0) return;
  const std::uint32_t own = words[share.place];
  if constexpr (!Unit) {
    use(Sums<Words>(graph, share, words, own), own);
  } else if (share.slice.count_bits() <= 3) {
    use(Count<Words, 3>(graph, share, words, own), own);
  } else if (share.slice.count_bits() <= 5) {
    use(Count<Words, 5>(graph, share, words, own), own);
  } else if (share.slice.count_bits() <= 8) {
    use(Count<Words, 8>(graph, share, words, own), own);
  } else {
    use(Count<Words, 16>(graph, share, words, own), own);
  }
}

}  // namespace libgpu::ising::annealing
