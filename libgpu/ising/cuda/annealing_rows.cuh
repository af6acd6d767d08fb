// What a warp computes for a slice, for every replica of a group at once: which spins flip, or their energy.
//
// Both start from U, the sum of the couplings to neighbours of the other sign. A flip costs 2 (sum - 2 U + s h).
#pragma once

#include <type_traits>

#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/annealing_kernels.hpp"

namespace libgpu::ising::annealing {

using cuda::warp_size;
using cuda::whole_warp;

/// Four neighbours of one lane.
template <bool Narrow>
struct Quad {
  using Stored = std::conditional_t<Narrow, uint2, uint4>;

  /// Where neighbour i differs from `own`, after the sign of a unit coupling.
  template <int I, bool Signed>
  [[nodiscard]] __device__ std::uint32_t differs(const std::uint32_t* words, std::uint32_t own) const {
    const auto* parts = reinterpret_cast<const std::uint32_t*>(&stored);
    const std::uint32_t entry = Narrow ? (parts[I / 2] >> (I % 2 * 16)) & 0xffffU : parts[Narrow ? 0 : I];
    return words[entry / 2] ^ own ^ (Signed ? 0 - (entry & 1U) : 0);
  }

  Stored stored;
};

/// One lane's part of a slice, with the loads that depend on no spin, so that they can be issued ahead of a barrier.
template <bool Narrow>
struct Share {
  /// The arrays end with room for these loads, so that they need no condition.
  __device__ Share(const Graph& graph, const Slice& of)
      : slice(of),
        place(slice.first_place + min(lane() >> slice.team_bits, slice.places - 1)),
        constants(graph.places[max(place, 0)]),
        first(neighbours(graph, 0)),
        second(neighbours(graph, 1)) {}

  __device__ static int lane() { return static_cast<int>(threadIdx.x) % warp_size; }
  [[nodiscard]] __device__ Index at(int which) const { return (Index{slice.first_quad + which} * warp_size) + lane(); }
  [[nodiscard]] __device__ Quad<Narrow> neighbours(const Graph& graph, int which) const {
    return {__ldg(static_cast<const typename Quad<Narrow>::Stored*>(graph.neighbours) + at(which))};
  }
  /// Calls use(which, neighbours) for each quad, with the next two on their way.
  template <class Use>
  __device__ void for_each_quad(const Graph& graph, const Use& use) const {
    Quad<Narrow> even = first;
    Quad<Narrow> odd = second;
#pragma unroll 1
    for (int which = 0; which < slice.quads; which += 2) {
      const Quad<Narrow> now[2] = {even, odd};
      if (which + 2 < slice.quads) {
        even = neighbours(graph, which + 2);
        odd = neighbours(graph, which + 3);
      }
      use(which, now[0]);
      if (which + 1 < slice.quads) use(which + 1, now[1]);
    }
  }
  /// Whether it is the first lane of a team that has a place.
  [[nodiscard]] __device__ bool leads() const {
    return (lane() & ((1 << slice.team_bits) - 1)) == 0 && (lane() >> slice.team_bits) < slice.places;
  }

  Slice slice;
  int place;
  Place constants;
  Quad<Narrow> first;
  Quad<Narrow> second;
};

/// For couplings of 1 and -1 with no fields. A lane counts the unsatisfied ones with a bit-sliced adder, which has one
/// word for each binary digit.
template <class Share, int Digits>
class Count {
 public:
  __device__ Count(const Graph& graph, const Share& share, const std::uint32_t* words, std::uint32_t own) {
    share.for_each_quad(graph, [&](int /*which*/, const auto& q) {
      const std::uint32_t twos =
          add(digits_[0], q.template differs<0, true>(words, own), q.template differs<1, true>(words, own));
      const std::uint32_t more_twos =
          add(digits_[0], q.template differs<2, true>(words, own), q.template differs<3, true>(words, own));
      std::uint32_t carry = add(digits_[1], twos, more_twos);
#pragma unroll
      for (int digit = 2; digit < Digits; ++digit) carry = add(digits_[digit], carry, 0);
    });
  }

  __device__ std::uint32_t flips(const Share& share, std::uint32_t /*own*/, float allowance) {
    for (int step = 1; step < 1 << share.slice.team_bits; step *= 2) {
      std::uint32_t carry = 0;
#pragma unroll
      for (std::uint32_t& digit : digits_) carry = add(digit, __shfl_xor_sync(whole_warp, digit, step), carry);
    }
    const int least = max(0, __float2int_rd((share.constants.sum - (allowance / 2)) / 2) + 1);
    std::uint32_t enough = ~0U;
#pragma unroll
    for (int digit = 0; digit < Digits; ++digit) {
      enough = ((least >> digit) & 1) != 0 ? enough & digits_[digit] : enough | digits_[digit];
    }
    return enough;
  }

  /// The count of the replica that has this lane's number.
  [[nodiscard]] __device__ long long energy(const Share& share, std::uint32_t /*own*/, float /*scale*/) const {
    int total = 0;
#pragma unroll
    for (int digit = 0; digit < Digits; ++digit) total += __popc(transposed(digits_[digit], share.lane())) << digit;
    return total;
  }

 private:
  /// A full adder. Returns the carry.
  __device__ static std::uint32_t add(std::uint32_t& sum, std::uint32_t a, std::uint32_t b) {
    const std::uint32_t carry = (sum & a) | (sum & b) | (a & b);
    sum ^= a ^ b;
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
template <class Share>
class Sums {
 public:
  __device__ Sums(const Graph& graph, const Share& share, const std::uint32_t* words, std::uint32_t own) {
    share.for_each_quad(graph, [&](int which, const auto& q) {
      const float4 weights = __ldg(reinterpret_cast<const float4*>(graph.weights) + share.at(which));
      add(q.template differs<0, false>(words, own), weights.x);
      add(q.template differs<1, false>(words, own), weights.y);
      add(q.template differs<2, false>(words, own), weights.z);
      add(q.template differs<3, false>(words, own), weights.w);
    });
  }

  __device__ std::uint32_t flips(const Share& share, std::uint32_t own, float allowance) {
    for (int step = 1; step < 1 << share.slice.team_bits; step *= 2) {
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

  [[nodiscard]] __device__ long long energy(const Share& share, std::uint32_t own, float scale) const {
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
  __device__ static float signed_field(const Share& share, std::uint32_t own, int replica) {
    return (own & (1U << replica)) == 0 ? share.constants.field : -share.constants.field;
  }

  float sums_[weighted_group] = {};
};

/// Calls use(the slice's Count or Sums, this lane's own word). The whole warp calls it.
template <bool Unit, class Share, class Use>
__device__ inline void with_row(const Graph& graph, const Share& share, const std::uint32_t* words, const Use& use) {
  if (share.slice.places == 0) return;
  const std::uint32_t own = words[share.place];
  if constexpr (!Unit) {
    use(Sums<Share>(graph, share, words, own), own);
  } else if (share.slice.count_bits <= 3) {
    use(Count<Share, 3>(graph, share, words, own), own);
  } else if (share.slice.count_bits <= 5) {
    use(Count<Share, 5>(graph, share, words, own), own);
  } else if (share.slice.count_bits <= 8) {
    use(Count<Share, 8>(graph, share, words, own), own);
  } else {
    use(Count<Share, 16>(graph, share, words, own), own);
  }
}

}  // namespace libgpu::ising::annealing
