// Attention's products for any GPU from sm_80, on mma.sync.
#include "libgpu/tensor/cuda/attention/passes.cuh"

namespace libgpu::tensor::gpu::attention {
namespace {

struct Products {
  __device__ static void publish() {}

  template <bool Swapped, int Width>
  __device__ static void dot_rows(const Tile<own_rows, Width>& own, const Tile<other_rows, Width>& other, bool tf32,
                                  Sums& dots) {
#pragma unroll
    for (float& dot : dots) dot = 0;
#pragma unroll 1
    for (int octet = 0; octet < Width / 8; octet += span / 8) {
      Weights rows;
#pragma unroll
      for (int i = 0; i < 2 * parts; ++i) {
        cuda::Fragment a;
        a.load<false>(own.octets[i / 2][octet + (i % 2 * 2) + (lane() / 16)][(16 * warp()) + (lane() % 16)]);
#pragma unroll
        for (int pair = 0; pair < 4; ++pair) rows.pairs[i / 2][(i % 2 * 4) + pair] = a.pairs[pair];
      }
      Sums sums;
      multiply<Swapped>(rows, tf32, sums, [&](cuda::Fragment& b, int part, int j) {
        b.load<false>(other.octets[part][octet + (lane() / 8)][(8 * j) + (lane() % 8)]);
      });
#pragma unroll
      for (int i = 0; i < 16; ++i) dots[i] += sums[i];
    }
  }

  template <int Width, int Count>
  __device__ static void combine_rows(const Weights& weights, const Tile<other_rows, Width>& other, int first_octet,
                                      bool tf32, float (&sums)[Count]) {
    multiply<false>(weights, tf32, sums, [&](cuda::Fragment& b, int part, int j) {
      b.load<true>(other.octets[part][first_octet + j][lane()]);
    });
  }

 private:
  /// A product of depth 32. load(fragment, part, j) gives the j-th 8 columns of its right operand.
  template <bool Swapped, int Count, class Load>
  __device__ static void multiply(const Weights& a, bool tf32, float (&sums)[Count], const Load& load) {
    constexpr int together = 2;  // Their sums do not wait for each other.
#pragma unroll
    for (int first = 0; first < Count / 4; first += together) {
      cuda::Fragment b[parts][together];
#pragma unroll
      for (int i = 0; i < parts * together; ++i)
        load(b[i / together][i % together], i / together, first + (i % together));
#pragma unroll
      for (int i = 0; i < 4 * together; ++i) sums[(4 * first) + i] = 0;
      for_terms<Swapped>(tf32, [&](int a_part, int b_part) {
#pragma unroll
        for (int i = 0; i < 2 * together; ++i) {
          cuda::mma_half<true>(sums + (4 * (first + (i % together))), a.pairs[a_part] + (i / together * 4),
                               b[b_part][i % together].pairs + (i / together * 2));
        }
      });
    }
  }
};

}  // namespace

void launch_portable(const Job& job, cudaStream_t stream) { launch<Products>(job, stream); }

}  // namespace libgpu::tensor::gpu::attention
