// Splits operands ahead of their product, in one pass. A block of threads makes one block.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/launch.cuh"
#include "libgpu/gemm/cuda/split/source.cuh"

namespace libgpu::gemm::split {
namespace {

constexpr int threads = patches * warp_size;

template <bool AlongK>
__device__ void prepare_block(const Preparation& job, int number) {
  // Blocks follow each other as the memory does.
  const int batch = number / (job.groups() * job.steps());
  const int within = number % (job.groups() * job.steps());
  const int line = (AlongK ? within / job.steps() : within % job.groups()) * side;
  const int step = AlongK ? within % job.steps() : within / job.groups();
  Block& block = first_block(job.prepared, job.k, batch, line)[step];
  const int index = warp_index();
  Patch<2> patch(index);
  cuda::wait_for_earlier_kernels();

  const Source<AlongK> source(job.operand, job.lines, batch, line + (index * patch_lines), step * step_depth, job.k);
  // What the place of an empty patch holds only reaches entries that do not exist.
  if (source.real_patches() <= 0) {
    block.unfit[index] = 0;
    return;
  }
  source.load(patch);
  patch.measure();
  patch.store<AlongK>(block);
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
  Launch{static_cast<unsigned>(first.blocks() + second.blocks()), threads, 0, target}(prepare_kernel, first, second);
}

}  // namespace libgpu::gemm::split
