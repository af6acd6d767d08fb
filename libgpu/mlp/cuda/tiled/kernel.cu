// A persistent kernel that runs the programs of job.hpp. Weights and activations stay in global memory, which for a
// small network means the L2 cache, so a step costs little more than the latency of its phases.
#include "libgpu/cuda/check.hpp"
#include "libgpu/mlp/cuda/tiled/embeddings.cuh"

namespace libgpu::mlp::tiled {
namespace {

struct Shared {
  SharedTile tiles[block_warps];
  Job job;
  StepRule rules[2];  ///< Of the even and the odd steps.
};

/// Starts a copy from global memory, which the next barrier completes.
template <class T>
__device__ void start_copy(T& to, const T& from) {
  static_assert(sizeof(T) % sizeof(Quad) == 0 && sizeof(T) <= block_threads * sizeof(Quad));
  if (threadIdx.x < sizeof(T) / sizeof(Quad))
    cuda::copy_async(reinterpret_cast<Quad*>(&to) + threadIdx.x, reinterpret_cast<const Quad*>(&from) + threadIdx.x);
}

class CrewBarrier {
 public:
  __device__ CrewBarrier(unsigned* arrivals, int crew) : arrivals_(arrivals), crew_(crew) {}

  __device__ void wait() {
    cuda::wait_for_copies();
    __syncthreads();
    if (crew_ == 1) return;
    expected_ += crew_;
    if (threadIdx.x == 0) {
      cuda::add_release(arrivals_, 1);
      cuda::spin_until([&] { return static_cast<int>(cuda::load_acquire(arrivals_) - expected_) >= 0; });
    }
    __syncthreads();
  }

 private:
  unsigned* arrivals_;
  unsigned crew_;
  unsigned expected_ = 0;
};

/// Writes the 1 that follows each row of inputs and of hidden units.
__device__ void write_ones(const Step& step) {
  const Job& job = step.job;
  step.for_warps(job.batch, [&](int sample) {
    if (own_lane() >= job.layers) return;
    const Level& level = job.levels[own_lane()];
    float* const one = level.values + ((sample * level.pitch) + level.width);
    *one = 1;
    if (own_lane() == 0) one[job.other_inputs] = 1;
  });
}

__device__ void run(const Step& step, const Operation& operation, SharedTile* tiles) {
  switch (operation.kind) {
    case Kind::forward: return run_product<Forward>(step, operation, tiles);
    case Kind::head: return run_product<Head>(step, operation, tiles);
    case Kind::backward: return run_product<Backward>(step, operation, tiles);
    case Kind::update: return run_product<Update>(step, operation, tiles);
    case Kind::gather: return gather_inputs(step);
    case Kind::loss: return compute_loss(step);
    case Kind::scatter: return scatter_gradients(step);
    case Kind::update_tables: update_knots(step); return update_touched_rows(step);
    case Kind::shrink: return shrink_inputs(step);
  }
}

__global__ void __launch_bounds__(block_threads, 1) kernel(const Job* jobs, const Seat* seats, unsigned* arrivals) {
  extern __shared__ Shared memory[];
  Shared& shared = memory[0];
  const Job& job = shared.job;
  const Seat seat = seats[blockIdx.x];
  start_copy(shared.job, jobs[seat.job]);
  if (threadIdx.x < 2) shared.rules[threadIdx.x] = {};
  cuda::wait_for_copies();
  __syncthreads();
  if (job.rules != nullptr) start_copy(shared.rules[0], job.rules[0]);
  const auto step_of = [&](int number) { return Step{job, shared.rules[number & 1], number, seat.rank, seat.crew}; };
  write_ones(step_of(0));
  cuda::wait_for_copies();
  __syncthreads();

  CrewBarrier barrier(arrivals + (seat.job * arrival_stride), seat.crew);
  // Step -1 only gathers the inputs of step 0.
  for (int number = -1; number < job.steps; ++number) {
    const bool has_next = number + 1 < job.steps;
    if (number >= 0 && has_next && job.rules != nullptr)
      start_copy(shared.rules[(number + 1) % 2], job.rules[number + 1]);
    for (int i = 0; i < job.program.count; ++i) {
      const Operation& operation = job.program.operations[i];
      const bool gathers = operation.kind == Kind::gather;
      if (gathers ? has_next : number >= 0) run(step_of(gathers ? number + 1 : number), operation, shared.tiles);
      if (number >= 0 ? operation.ends_phase : gathers) barrier.wait();
    }
  }
}

}  // namespace

void launch(const Job* jobs, const Seat* seats, int blocks, bool has_crews, unsigned* arrivals, cudaStream_t stream) {
  // A cooperative launch starts all blocks together or not at all, so none waits for one that cannot run.
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = has_crews ? 1 : 0;
  const cudaLaunchConfig_t config{dim3(blocks), block_threads, sizeof(Shared), stream, &cooperative, 1};
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared)),
              "reserving shared memory");
  cuda::check(cudaLaunchKernelEx(&config, kernel, jobs, seats, arrivals), "training");
}

}  // namespace libgpu::mlp::tiled
