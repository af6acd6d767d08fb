// Implicit GEMM for any GPU from sm_80, on mma.sync. The next block of B is on its way while one is multiplied.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/implicit/warp.cuh"
#include "libgpu/gemm/cuda/launch.cuh"

namespace libgpu::gemm::implicit {
namespace {

constexpr int threads = warps_for(1) * warp_size;

class Multiplier {
 public:
  __device__ Multiplier(const Job& job, Block<1> (&ring)[2]) : job_(job), ring_(ring) { fetch(Cursor(job.schedule)); }

  __device__ const Block<1>& next(Cursor cursor) {
    cuda::wait_for_copies();
    __syncthreads();
    slot_ ^= 1;
    cursor.advance();
    if (cursor.left() > 0) fetch(cursor);
    return ring_[slot_];
  }

  __device__ void multiply(const Parts& a, const Cursor& cursor, float (&totals)[1][32], const RowsOfA& rows,
                           float (&values)[32]) const {
    rows.gather(cursor.columns(job_), values);
    if (!a.counts) return;
    const Block<1>& block = ring_[slot_];
#pragma unroll
    for (int j = 0; j < panel_columns / 8; ++j) {
      cuda::Fragment b[2][2];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        b[i / 2][i % 2].load<true>(block.parts[i / 2][i % 2][lane() / 8][(8 * j) + (lane() % 8)]);
      float sums[4] = {};
      const auto add = [&](const unsigned* of_a, int part) {
#pragma unroll
        for (int i = 0; i < 4; ++i) cuda::mma_half<false>(sums, of_a + (4 * i), b[i / 2][part].pairs + (i % 2 * 2));
      };
      if (!job_.product.tf32) {
        add(a.high, 1);
        add(a.low, 0);
        split::unshift(sums);
      }
      add(a.high, 0);
      const float inverse_scale = a.inverse_scale * block.inverse_scales[j / 4];
#pragma unroll
      for (int i = 0; i < 4; ++i) totals[0][(4 * j) + i] += sums[i] * inverse_scale;
    }
  }

 private:
  /// Into the slot that is not in use.
  __device__ void fetch(const Cursor& cursor) {
    const auto* from = reinterpret_cast<const split::Octet*>(cursor.block<1>(job_));
    auto* to = reinterpret_cast<split::Octet*>(&ring_[slot_ ^ 1]);
    for (unsigned at = threadIdx.x; at < sizeof(Block<1>) / sizeof *to; at += threads)
      cuda::copy_async(to + at, from + at);
  }

  const Job& job_;
  Block<1> (&ring_)[2];
  int slot_ = 0;
};

__global__ void __launch_bounds__(threads, 1) implicit_kernel(const __grid_constant__ Job job) {
  __shared__ Block<1> ring[2];
  Multiplier multiplier(job, ring);
  run_warp<1>(job, multiplier);
}

}  // namespace

void launch_portable(const Job& job, const Target& target) {
  Launch{static_cast<unsigned>(job.schedule.blocks()), threads, 0, target}(implicit_kernel, job);
}

}  // namespace libgpu::gemm::implicit
