// Which kernel a product on the GPU gets.
#include <algorithm>
#include <array>

#include "libgpu/core/error.hpp"
#include "libgpu/gemm/cuda/kernels.hpp"
#include "libgpu/gemm/cuda/on_gpu.hpp"

namespace libgpu::gemm {
namespace {

/// The small kernel's cost model, in stages of about a microsecond, and the costs up to which it beats the others.
namespace small_cost {
constexpr double block_overhead = 0.7;
constexpr double limit_unsliced = 5.2;
constexpr double limit_sliced = 5.5;
/// With this many slices cuBLAS needs a second launch, and the tuned kernel that replaces it is slower still.
constexpr int many_slices = 8;
constexpr double limit_many_slices = 9;
}  // namespace small_cost

/// Rough times of the split product and of cuBLAS on an H100, in microseconds, with a margin in favour of cuBLAS.
namespace split_cost {
constexpr double launch = 11;
constexpr double per_workspace_byte = 1e-6;
constexpr double per_wave = 7;
constexpr double per_wave_and_k = 0.021;
constexpr double cublas_launch = 6;
constexpr double cublas_flops = 49e6;  ///< In one microsecond.
/// A workspace of more than this many times the operands is mostly padding.
constexpr double most_workspace = 1.3;
}  // namespace split_cost

/// Returns whether the allocation succeeded. The automatic algorithm skips a kernel whose workspace does not fit.
template <class Allocate>
bool fits(const Allocate& allocate) {
  try {
    allocate();
    return true;
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory) throw;
    return false;
  }
}

/// Queues the small kernel if it would be done in about the time that cuBLAS takes to launch.
bool try_small(cuda::Context& context, const Product& p, const Options& options) {
  // A few long rows would leave most of each tile empty, and cuBLAS has a better kernel for that shape.
  constexpr Index long_row = 2048;
  if (!options.avoid_cublas && 2 * p.m <= small_tile && p.n > long_row && p.k > 2 * small_depth) return false;
  const Index processors = context.multiprocessors();
  const Index tiles = p.batches * ceil_div(p.m, small_tile) * ceil_div(p.n, small_tile);
  const Index stages = ceil_div(p.k, small_depth);
  constexpr Index most_slices = 32;
  const Index stages_each =
      stages <= 2 ? stages : ceil_div(stages, std::clamp<Index>(2 * processors / tiles, 1, most_slices));
  Slices slices{.count = static_cast<int>(ceil_div(stages, stages_each)),
                .depth = static_cast<int>(stages_each * small_depth)};
  const double block_cost =
      small_cost::block_overhead + (static_cast<double>(std::min(p.k, stages_each * small_depth)) / small_depth);
  const double affordable = slices.count >= small_cost::many_slices || options.avoid_cublas
                                ? small_cost::limit_many_slices
                                : (slices.count > 1 ? small_cost::limit_sliced : small_cost::limit_unsliced);
  if (static_cast<double>(ceil_div(tiles * slices.count, processors)) * block_cost > affordable) return false;

  Buffer<float> partials;
  const auto allocate = [&] {
    slices.counters = context.counters();
    partials = Buffer<float>(context.pool(), tiles * slices.count * small_tile * small_tile, "partial sums");
    slices.partials = partials.data();
  };
  if (slices.count > 1 && !fits(allocate)) return false;
  launch_small(p, slices, context.stream());
  return true;
}

/// Whether to use the shallow kernel: k is small, and the tiles are enough to occupy the GPU, but so few that the
/// kernel ends before cuBLAS would have launched.
bool is_shallow(const Product& p, Index processors) {
  const Index tiles = p.batches * ceil_div(p.m, shallow_tile) * ceil_div(p.n, shallow_tile);
  constexpr Index most_depth = 64;
  const Index most_waves = p.k <= most_depth / 2 && p.ldc % 4 == 0 ? 3 : 2;  // Only aligned rows are stored as vectors.
  return p.k <= most_depth && std::min(p.m, p.n) > small_tile && 2 * tiles >= processors &&
         tiles <= most_waves * processors;
}

bool split_pays(const Product& p, int multiprocessors) {
  // A short sum has so little rounding error of its own that the bits which splitting drops would show.
  constexpr Index least_depth = 256;
  if (p.k < least_depth) return false;
  const auto [m, n, k, batches] = std::array{static_cast<double>(p.m), static_cast<double>(p.n),
                                             static_cast<double>(p.k), static_cast<double>(p.batches)};
  const auto workspace = static_cast<double>(split_workspace(p));
  const double operands =
      sizeof(float) * k * ((p.a.stride == 0 ? m : batches * m) + (p.b.stride == 0 ? n : batches * n));
  if (workspace > split_cost::most_workspace * operands) return false;

  const auto waves = static_cast<double>(
      ceil_div(p.batches * ceil_div(p.m, Leftovers::tile) * ceil_div(p.n, Leftovers::tile), multiprocessors));
  const double split = split_cost::launch + (workspace * split_cost::per_workspace_byte) +
                       (waves * (split_cost::per_wave + (k * split_cost::per_wave_and_k)));
  const double plain = split_cost::cublas_launch + (2 * m * n * k * batches / split_cost::cublas_flops);
  return split < plain;
}

bool may_use_cublas(const Options& options) { return !options.avoid_cublas && cuda::Blas::problem().empty(); }

bool wants_split(const cuda::Context& context, const Product& product, const Options& options) {
  if (options.algorithm != Algorithm::automatic) return options.algorithm == Algorithm::split;
  return context.hopper_kernels() && split_pays(product, context.multiprocessors()) &&
         (options.precision == Precision::float32 || !may_use_cublas(options));
}

template <class T>
void queue_cublas(cuda::Context& context, const ProductOf<T>& p, Precision precision) {
  // Column-major, C's transpose is B's transpose times A's.
  context.blas().gemm<T>(p.n, p.m, p.k, p.batches, p.alpha, {p.b.data, p.b.leading, p.b.stride, p.b.along_k},
                         {p.a.data, p.a.leading, p.a.stride, !p.a.along_k}, p.beta, p.c, p.ldc, p.stride_c,
                         precision == Precision::tf32);
}

bool try_split(cuda::Context& context, const Product& product, const Options& options) {
  Buffer<std::uint8_t> workspace;
  const auto allocate = [&] {
    workspace = Buffer<std::uint8_t>(context.pool(), split_workspace(product), "the split product's workspace");
  };
  if (options.algorithm == Algorithm::split) {
    allocate();
  } else if (!fits(allocate)) {
    return false;
  }
  queue_split(context, product, workspace);
  return true;
}

}  // namespace

Index wanted_workspace(const cuda::Context& context, const Product& product, const Options& options) {
  return wants_split(context, product, options) ? split_workspace(product) : 0;
}

void queue_product(cuda::Context& context, const Product& product, const Options& options) {
  cudaStream_t stream = context.stream();
  if (product.k == 0) return launch_scale(product, stream);
  if (options.algorithm == Algorithm::automatic) {
    if (is_shallow(product, context.multiprocessors())) return launch_shallow(product, stream);
    if (try_small(context, product, options)) return;
  }
  if (wants_split(context, product, options) && try_split(context, product, options)) return;
  switch (options.algorithm) {
    case Algorithm::cublas: return queue_cublas(context, product, options.precision);
    case Algorithm::basic: return launch_basic(product, stream);
    case Algorithm::gmem_coalesced: return launch_coalesced(product, stream);
    case Algorithm::sharedmem: return launch_shared(product, stream);
    case Algorithm::sharedmem_multioutput:
    case Algorithm::sharedmem_multioutput_1stream:
    case Algorithm::sharedmem_multioutput_multistream: return launch_multioutput(product, stream);
    case Algorithm::tuned: return launch_tuned(product, stream);
    default:
      return may_use_cublas(options) ? queue_cublas(context, product, options.precision)
                                     : launch_tuned(product, stream);
  }
}

void queue_product(cuda::Context& context, const ProductOf<double>& product, const Options& options) {
  if (product.k == 0) return launch_scale(product, context.stream());
  if (options.algorithm == Algorithm::cublas || (options.algorithm == Algorithm::automatic && may_use_cublas(options)))
    return queue_cublas(context, product, options.precision);
  launch_basic(product, context.stream());
}

}  // namespace libgpu::gemm
