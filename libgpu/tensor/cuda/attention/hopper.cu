// Attention's products on Hopper's wgmma.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/tensor/cuda/attention/passes.cuh"

namespace libgpu::tensor::gpu::attention {
namespace {

struct Products {
  __device__ static void publish() { cuda::fence_async_shared(); }

  template <bool Swapped, int Width>
  __device__ __forceinline__ static void dot_rows(const Tile<own_rows, Width>& own,
                                                  const Tile<other_rows, Width>& other, bool tf32, Sums& dots) {
    const std::uint64_t a = cuda::plain_operand(&own, own.stride);
    const std::uint64_t b = cuda::plain_operand(&other, other.stride);
    multiply<Swapped>(tf32, dots, [&](int a_part, int b_part, bool adds) {
#pragma unroll
      for (int octet = 0; octet < Width / 8; octet += 2) {
        cuda::wgmma_half<true, false, false>(dots, adds || octet > 0,
                                             cuda::moved_operand(a, ((a_part * Width / 8) + octet) * own.stride),
                                             cuda::moved_operand(b, ((b_part * Width / 8) + octet) * other.stride));
      }
    });
  }

  template <int Width, int Count>
  __device__ __forceinline__ static void combine_rows(Weights& weights, const Tile<other_rows, Width>& other,
                                                      int first_octet, bool tf32, float (&sums)[Count]) {
    const std::uint64_t b = cuda::plain_operand(&other, 8, other.stride);
#pragma unroll
    for (auto& part : weights.pairs) cuda::pin_registers(part);
    multiply<false>(tf32, sums, [&](int a_part, int b_part, bool adds) {
#pragma unroll
      for (int k = 0; k < other_rows; k += 16) {
        cuda::wgmma_half<true, true>(sums, adds || k > 0, weights.pairs[a_part] + (k / 4),
                                     cuda::moved_operand(b, (((b_part * Width / 8) + first_octet) * other.stride) + k));
      }
    });
  }

 private:
  /// Each branch has all its products, since the assembler would otherwise wait after every one.
  template <bool Swapped, int Count, class Queue>
  __device__ __forceinline__ static void multiply(bool tf32, float (&sums)[Count], const Queue& queue) {
    const auto run = [&](bool is_rough) {
      int queued = 0;
      cuda::wgmma_fence();
      for_terms<Swapped>(is_rough, [&](int a_part, int b_part) { queue(a_part, b_part, queued++ > 0); });
      cuda::wgmma_commit();
      cuda::wgmma_wait<0>();
      cuda::pin_registers(sums);
    };
    tf32 ? run(true) : run(false);
  }
};

}  // namespace

void launch_hopper(const Job& job, cudaStream_t stream) { launch<Products>(job, stream); }

}  // namespace libgpu::tensor::gpu::attention
