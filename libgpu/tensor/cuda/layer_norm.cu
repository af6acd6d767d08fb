// Layer and RMS norm with a whole row in registers, so that memory is read once and written once.
#include "libgpu/tensor/cuda/rows.cuh"

namespace libgpu::tensor::gpu {
namespace {

constexpr int most_in_a_thread = 16;
constexpr int most_threads = largest_norm_group(false) / most_in_a_thread;

template <int Count, int Width>
__global__ void __launch_bounds__(most_threads) forward_kernel(const __grid_constant__ NormCall call) {
  using Part = RowPart<Count, Width>;
  const Index row = (Index{blockIdx.x} * blockDim.y) + threadIdx.y;
  const int length = row < call.groups ? static_cast<int>(call.length) : 0;
  const Index start = row * call.length;
  cuda::wait_for_earlier_kernels();
  Part x = Part::of(call.input + start, length);
  if (call.input_addend != nullptr) {
    Part addend = Part::of(call.input_addend + start, length);
    unrolled<Count>([&](int i) { x[i] += addend[i]; });
    if (call.input_sum != nullptr) x.write(call.input_sum + start, length);
  }

  Team team;
  float total = 0;
  unrolled<Count>([&](int i) { total += x[i]; });
  const float mean = call.centred ? team.sum(total) / static_cast<float>(call.length) : 0;
  float squares = 0;
  unrolled<Count>([&](int i) {
    x[i] = Part::has(i, length) ? x[i] - mean : 0;
    squares += x[i] * x[i];
  });
  const int written = call.result == nullptr ? 0 : length;
  Part weights = Part::of(call.weights, written);
  Part bias = Part::of(call.bias, written);
  const float variance = team.sum(squares) / static_cast<float>(call.length);
  const float scale = call.scale_for(variance);
  unrolled<Count>([&](int i) { x[i] = fmaf(x[i] * scale, weights[i], bias[i]); });
  if (written > 0) x.write(call.result + start, written);
  if (threadIdx.x == 0 && length > 0) call.set_statistics(row, mean, variance);
}

/// Each block takes many rows, and writes their share of the parameters' gradients to its own row of `partials`.
template <int Count, int Width>
__global__ void __launch_bounds__(most_threads)
    backward_kernel(const __grid_constant__ NormCall call, float* partials) {
  using Part = RowPart<Count, Width>;
  const auto whole = static_cast<int>(call.length);
  Team team;
  Part weight_gradient{};
  Part bias_gradient{};
  cuda::wait_for_earlier_kernels();
  for (Index first = Index{blockIdx.x} * blockDim.y; first < call.groups; first += Index{gridDim.x} * blockDim.y) {
    const Index row = lesser_of(first + threadIdx.y, call.groups - 1);
    const int length = first + threadIdx.y < call.groups ? whole : 0;
    const Index start = row * whole;
    Part x = Part::of(call.input + start, length);
    Part g = Part::of(call.gradient + start, length);
    Part weights = Part::of(call.weights, length);
    const float mean = call.means[row];
    const float scale = call.scale_for(call.variances[row]);
    float level = 0;
    float slope = 0;
    unrolled<Count>([&](int i) {
      x[i] = Part::has(i, length) ? (x[i] - mean) * scale : 0;
      weight_gradient[i] += g[i] * x[i];
      bias_gradient[i] += g[i];
      g[i] *= weights[i];
      level += g[i];
      slope += g[i] * x[i];
    });
    Part result = call.result_addend == nullptr ? Part{} : Part::of(call.result_addend + start, length);
    level = call.centred ? team.sum(level) / static_cast<float>(whole) : 0;
    slope = team.sum(slope) / static_cast<float>(whole);
    unrolled<Count>([&](int i) { result[i] += __fmul_rn(scale, g[i] - level - (x[i] * slope)); });
    result.write(call.result + start, length);
  }

  // The teams' shares are added in a fixed order.
  float* shares = shared_floats();
  const auto add_up = [&](const Part& part, float* to) {
    __syncthreads();
    part.write(shares + (threadIdx.y * whole), whole);
    __syncthreads();
    for (unsigned column = (threadIdx.y * blockDim.x) + threadIdx.x; column < call.length;
         column += blockDim.x * blockDim.y) {
      float total = 0;
      for (unsigned other = 0; other < blockDim.y; ++other) total += shares[(other * whole) + column];
      to[column] = total;
    }
  };
  add_up(weight_gradient, partials + (Index{blockIdx.x} * 2 * whole));
  add_up(bias_gradient, partials + (Index{blockIdx.x} * 2 * whole) + whole);
}

}  // namespace

void launch_layer_norm(const Queue& queue, const NormCall& call) {
  constexpr auto purpose = "normalising rows";
  with_row_parts<most_in_a_thread>(
      call.length, has_aligned_arrays(call), [&]<int Count, int Width>(RowPart<Count, Width>, dim3 block) {
        const Index tiles = ceil_div(call.groups, block.y);
        if (call.gradient == nullptr) return Launch{queue, purpose, tiles, block}(forward_kernel<Count, Width>, call);
        // All blocks are resident at once, unless their running sums would grow so long that they lose accuracy.
        constexpr Index most_rows_per_team = 1024;
        const Index resident = Index{queue.processors} * (most_threads * (Count == 4 ? 2 : 1) / (block.x * block.y));
        const Index blocks = ceil_div(tiles, lesser_of(ceil_div(tiles, resident), most_rows_per_team));
        const Buffer<float> partials(queue.pool, blocks > 1 ? blocks * 2 * call.length : 0, "partial gradients");
        Launch{queue, purpose, blocks, block, sizeof(float) * block.y * call.length}(
            backward_kernel<Count, Width>, call, blocks > 1 ? partials.data() : call.parameter_gradients);
        if (blocks > 1)
          launch(queue,
                 ReduceCall{Reduction::sum, partials.data(), call.parameter_gradients, 1, blocks, 2 * call.length, 1});
      });
}

}  // namespace libgpu::tensor::gpu
