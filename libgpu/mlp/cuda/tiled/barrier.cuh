// The barrier between the phases of a crew.
#pragma once

#include "libgpu/cuda/hopper.cuh"
#include "libgpu/mlp/cuda/tiled/step.cuh"

namespace libgpu::mlp::tiled {

/// It is split, so that a block prepares the next phase while its signal travels. All warps make the same calls, but
/// may do so from different places in the code.
class CrewBarrier {
 public:
  __device__ CrewBarrier(unsigned* arrivals, int crew) : arrivals_(arrivals), crew_(crew) {}

  /// It also completes the block's asynchronous copies.
  __device__ void arrive() {
    wait();
    cuda::wait_for_copies();
    __syncthreads();
    if (crew_ == 1) return;
    expected_ += crew_;
    is_pending_ = true;
    if (own_thread() == block_threads - warp_size) cuda::add_release(arrivals_, 1);
  }

  /// Waits for the last phase to end in all blocks, unless it has done so before.
  __device__ void wait() {
    if (!is_pending_) return;
    is_pending_ = false;
    if (own_thread() == block_threads - (2 * warp_size))
      cuda::spin_until([&] { return static_cast<int>(cuda::load_acquire(arrivals_) - expected_) >= 0; });
    __syncwarp();
    cuda::any_at_barrier(own_number, block_threads, false);
  }

 private:
  /// Lower numbers are those of a product's groups.
  static constexpr int own_number = block_warps;

  unsigned* arrivals_;
  unsigned crew_;
  unsigned expected_ = 0;
  bool is_pending_ = false;
};

}  // namespace libgpu::mlp::tiled
