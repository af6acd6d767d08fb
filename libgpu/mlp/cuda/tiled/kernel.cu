// A persistent kernel that runs the programs of job.hpp. Weights and activations stay in global memory, which for a
// small network means the L2 cache, so a step costs little more than the latency of its phases.
#include "libgpu/cuda/check.hpp"
#include "libgpu/mlp/cuda/tiled/embeddings.cuh"

namespace libgpu::mlp::tiled {
namespace {

/// The resident Moments follow it.
struct Shared {
  SharedTile tiles[block_warps];
  Job job;
  Share shares[most_operations];
  StepRule rules[2];  ///< Of the even and the odd steps.
};

/// Starts a copy from global memory, which the next barrier completes.
template <class T>
__device__ void start_copy(T& to, const T& from) {
  static_assert(sizeof(T) % sizeof(Quad) == 0 && sizeof(T) <= block_threads * sizeof(Quad));
  if (threadIdx.x < sizeof(T) / sizeof(Quad))
    cuda::copy_async(reinterpret_cast<Quad*>(&to) + threadIdx.x, reinterpret_cast<const Quad*>(&from) + threadIdx.x);
}

/// Writes the 1 that follows each row of inputs and of hidden units.
__device__ void write_ones(const Step& step) {
  const Job& job = step.job;
  step.for_warps(job.batch, [&](int sample) {
    if (own_lane() >= job.layers) return;
    const Level& level = job.levels[own_lane()];
    float* const one = level.values + place_in(level, sample, level.width);
    *one = 1;
    if (own_lane() == 0) one[job.other_inputs] = 1;
  });
}

__device__ void run(const Step& step, const Operation& operation, const Share& share, SharedTile* tiles,
                    CrewBarrier& barrier) {
  switch (operation.kind) {
    case Kind::forward:
    case Kind::head: return run_product<Forward>(step, operation, share, tiles, barrier);
    case Kind::backward: return run_product<Backward>(step, operation, share, tiles, barrier);
    case Kind::update:
      return tensor::with_form(step.job.form, [&](auto form) {
        run_product<Update<decltype(form)::value>>(step, operation, share, tiles, barrier);
      });
    case Kind::loss: return compute_loss(step, barrier);
    default: barrier.wait();
  }
  switch (operation.kind) {
    case Kind::gather: return step.job.samples.are_padded ? copy_inputs(step) : gather_inputs(step);
    case Kind::scatter: return scatter_gradients(step);
    case Kind::shrink: return shrink_inputs(step);
    default: update_knots(step); update_touched_rows(step);
  }
}

__global__ void __launch_bounds__(block_threads, 1) kernel(const __grid_constant__ Launch launch) {
  extern __shared__ Shared memory[];
  Shared& shared = memory[0];
  const Job& job = shared.job;
  const Seat seat = launch.seats[blockIdx.x];
  const auto step_of = [&](int number, int busy = 0) {
    return Step{job,
                shared.rules[number & 1],
                number,
                seat.rank - busy,
                seat.crew - busy,
                reinterpret_cast<Moments*>(memory + 1),
                launch.resident_tiles};
  };
  const auto move_all_moments = [&](bool inwards) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it does not know that a launch gives the shared memory.
    for (int i = 0; i < job.program.count; ++i) {
      const Operation& operation = job.program.operations[i];
      if (operation.kind == Kind::update && job.form != UpdateForm::plain)
        move_moments(step_of(0), operation, shared.shares[i], inwards);
    }
  };
  start_copy(shared.job, launch.jobs[seat.job]);
  if (threadIdx.x < 2) shared.rules[threadIdx.x] = {};
  cuda::wait_for_copies();
  __syncthreads();
  if (job.rules != nullptr) start_copy(shared.rules[0], job.rules[0]);
  if (own_thread() < job.program.count) shared.shares[own_thread()].plan(job, own_thread(), seat);
  write_ones(step_of(0));
  __syncthreads();
  move_all_moments(true);
  cuda::wait_for_copies();
  __syncthreads();

  CrewBarrier barrier(launch.arrivals + (seat.job * arrival_stride), seat.crew);
  // Step -1 only gathers the inputs of step 0.
  for (int number = -1; number < job.steps; ++number) {
    const bool has_next = number + 1 < job.steps;
    if (number >= 0 && has_next && job.rules != nullptr)
      start_copy(shared.rules[(number + 1) % 2], job.rules[number + 1]);
    for (int i = 0; i < job.program.count; ++i) {
      const Operation operation = job.program.operations[i];
      const bool gathers = operation.kind == Kind::gather;
      const Share& share = shared.shares[i];
      if ((gathers ? has_next : number >= 0) && !share.is_empty())
        run(step_of(gathers ? number + 1 : number, share.busy), operation, share, shared.tiles, barrier);
      if (number >= 0 ? operation.ends_phase : gathers) barrier.arrive();
    }
  }
  move_all_moments(false);
}

int most_shared_bytes() {
  int device = 0;
  int bytes = 0;
  cuda::check(cudaGetDevice(&device), "finding the current GPU");
  cuda::check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
              "reading a GPU's properties");
  return bytes;
}

}  // namespace

int most_resident_tiles() { return static_cast<int>((most_shared_bytes() - sizeof(Shared)) / sizeof(Moments)); }

void launch(const Launch& launch, cudaStream_t stream) {
  // A cooperative launch starts all blocks together or not at all, so none waits for one that cannot run.
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = launch.has_crews ? 1 : 0;
  const std::size_t bytes = sizeof(Shared) + (launch.resident_tiles * sizeof(Moments));
  const cudaLaunchConfig_t config{dim3(launch.blocks), block_threads, bytes, stream, &cooperative, 1};
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes()),
              "reserving shared memory");
  cuda::check(cudaLaunchKernelEx(&config, kernel, launch), "training");
}

}  // namespace libgpu::mlp::tiled
