// Feeds the kernels of lanczos.cu.
#include <bit>

#include "libgpu/cuda/context.hpp"
#include "libgpu/ising/cuda/lanczos.hpp"
#include "libgpu/ising/spectrum.hpp"

namespace libgpu::ising {

std::vector<double> cuda_lanczos(Context& context, const Hamiltonian& hamiltonian, std::vector<float> start,
                                 int iterations) {
  cuda::Context& gpu = cuda::context_of(context);
  const auto scope = gpu.enter();
  const Index size = hamiltonian.spins();
  start.resize(2 * size);
  const Buffer<float> vectors = gpu.upload(start, "the spectrum");
  const Buffer<double> partials(gpu.pool(), 2 * lanczos::most_blocks, "the spectrum");
  const Buffer<double> entries(gpu.pool(), (2 * iterations) + 1, "the spectrum");
  gpu.clear(entries);
  return hamiltonian.couplings().with_storage([&]<class Weight>(const std::vector<Weight>& weights,
                                                                const std::vector<Index>& starts,
                                                                const std::vector<std::int32_t>& columns) {
    const Buffer<Weight> own_weights = gpu.upload(weights, "the couplings");
    const Buffer<Index> own_starts = gpu.upload(starts, "the couplings");
    const Buffer<std::int32_t> own_columns = gpu.upload(columns, "the couplings");
    const lanczos::Matrix<Weight> matrix{
        .size = size,
        .weights = own_weights.data(),
        .starts = starts.empty() ? nullptr : own_starts.data(),
        .columns = own_columns.data(),
        .factor = 1 / hamiltonian.divisor(),
        .lanes = static_cast<int>(std::bit_floor(std::clamp<std::size_t>(weights.size() / size, 4, 32)))};
    for (Index at = 0; at < iterations; ++at) {
      lanczos::launch(matrix,
                      {.current = vectors.data() + (at % 2 * size),
                       .other = vectors.data() + ((at + 1) % 2 * size),
                       .partials = partials.data(),
                       .entries = entries.data() + (2 * at)},
                      gpu.stream());
    }
    return gpu.download(entries);
  });
}

}  // namespace libgpu::ising
