// Splits operands ahead of their product, in one pass. A block of threads makes one block.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/split/launch.cuh"
#include "libgpu/gemm/cuda/split/source.cuh"

namespace libgpu::gemm::split {
namespace {

constexpr int threads = patches * warp_size;

/// A memset would keep the next kernel from starting early.
__global__ void clear_kernel(const __grid_constant__ Preparation first, const __grid_constant__ Preparation second) {
  cuda::wait_for_earlier_kernels();
  const Preparation& own = blockIdx.y == 0 ? first : second;
  for (Index at = cuda::thread_index(); at < Index{own.batches} * own.groups(); at += cuda::thread_count())
    own.prepared.unfit[at] = 0;
}

template <bool AlongK>
__device__ void prepare_block(const Preparation& job, int number) {
  // Blocks follow each other as the memory does.
  const int batch = number / (job.groups() * job.steps());
  const int within = number % (job.groups() * job.steps());
  const int line = (AlongK ? within / job.steps() : within % job.groups()) * side;
  const int step = AlongK ? within % job.steps() : within / job.groups();
  Block& block = first_block(job.prepared, job.k, batch, line)[step];
  const int index = warp_index();
  Source<AlongK> source(job.operand, index);
  Patch<AlongK> first(index);
  Patch<AlongK> second(index);
  cuda::wait_for_earlier_kernels();

  source.seek(job.lines, batch, line, step * step_depth);
  source.load(first, job.k - (step * step_depth));
  source.skip(1);
  source.load(second, job.k - (step * step_depth) - depth);
  first.measure();
  second.measure();
  first.share_scale(second);
  const int is_unfit = __syncthreads_or(first.is_lossy(wide_shift) || second.is_lossy(wide_shift));
  if (threadIdx.x == 0) block.is_unfit = is_unfit;
  if (is_unfit != 0) {
    if (threadIdx.x == 0) atomicAdd(job.prepared.unfit + job.prepared.group_of(batch, line), 1);
    first.clear();
    second.clear();
  }
  if (first.is_empty) return;
  first.template store<Form::half>(block.parts[0], wide_shift);
  const float inverse = second.template store<Form::half>(block.parts[1], wide_shift);
  if (lane() == 0) block.inverse_scales[index] = inverse;
}

__global__ void __launch_bounds__(threads)
    prepare_kernel(const __grid_constant__ Preparation first, const __grid_constant__ Preparation second) {
  const bool is_first = blockIdx.x < first.blocks();
  const Preparation& own = is_first ? first : second;
  const auto number = static_cast<int>(blockIdx.x - (is_first ? 0 : first.blocks()));
  own.operand.along_k ? prepare_block<true>(own, number) : prepare_block<false>(own, number);
}

}  // namespace

void launch_prepare(const Preparation& first, const Preparation& second, const Target& target) {
  Launch{{1, 2}, threads, 0, target}(clear_kernel, first, second);
  Launch{static_cast<unsigned>(first.blocks() + second.blocks()), threads, 0, target}(prepare_kernel, first, second);
}

}  // namespace libgpu::gemm::split
