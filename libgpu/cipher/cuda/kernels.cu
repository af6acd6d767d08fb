#include "libgpu/cipher/cuda/kernels.hpp"
#include "libgpu/core/fast_divisor.hpp"
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"

namespace libgpu::cipher {
namespace {

constexpr int threads = 128;

template <class Job>
__global__ void __launch_bounds__(threads) item_kernel(const __grid_constant__ Job job) {
  for (Index item = cuda::thread_index(); item < job.count; item += cuda::thread_count()) job(item);
}

__global__ void __launch_bounds__(threads) translate_kernel(const __grid_constant__ Translate job, FastDivisor words) {
  for (Index item = cuda::thread_index(); item < job.mappings * job.words; item += cuda::thread_count()) {
    const auto [mapping, word] = words.divide(item);
    job(mapping, word);
  }
}

template <class Job>
void launch_items(const Job& job, cudaStream_t stream, const char* what = "matching words") {
  item_kernel<<<cuda::grid_for(ceil_div(job.count, threads)), threads, 0, stream>>>(job);
  cuda::check_launch(what);
}

}  // namespace

void launch(const PadRows& job, cudaStream_t stream) { launch_items(job, stream, "laying out a table"); }
void launch(const WordChains& job, cudaStream_t stream) { launch_items(job, stream); }
void launch(const ScoreKeys& job, cudaStream_t stream) { launch_items(job, stream); }

void launch(const Translate& job, cudaStream_t stream) {
  translate_kernel<<<cuda::grid_for(ceil_div(job.mappings * job.words, threads)), threads, 0, stream>>>(
      job, FastDivisor(job.words));
  cuda::check_launch("translating words");
}

}  // namespace libgpu::cipher
