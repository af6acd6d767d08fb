// Which kernel a product on the GPU gets.
#include <algorithm>
#include <bit>
#include <limits>

#include "libgpu/core/fail.hpp"
#include "libgpu/gemm/cuda/kernels.hpp"
#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/gemm/cuda/split/plan.hpp"
#include "libgpu/gemm/cuda/workspace.hpp"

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

  // The counters belong to the context, and a graph of the caller's may run on any stream.
  if (slices.count > 1 && context.is_captured_by_caller()) return false;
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

/// Whether to use the tiny kernel: the batches alone occupy the GPU.
bool is_tiny(const Product& p, Index processors) {
  constexpr Index most_depth = 256;
  constexpr Index most_batches = Index{1} << 31;
  return std::max(p.m, p.n) <= tiny_side && p.k <= most_depth && p.batches >= 4 * processors &&
         p.batches < most_batches;
}

bool may_use_cublas(const Options& options) { return !options.avoid_cublas && cuda::Blas::problem().empty(); }

constexpr Index any_room = std::numeric_limits<Index>::max();

/// The plan of a product that is to be split. It must repay `extra_bytes` more of memory traffic.
std::optional<split::Plan> split_plan(cuda::Context& context, const Product& p, const Options& options, Index room,
                                      Index extra_bytes = 0) {
  if (options.algorithm == Algorithm::split) {
    require(split::is_within_limits(p), "the algorithm split takes sizes and leading dimensions under {}; use auto",
            split::size_limit);
    return split::plan_product(context, p, split::assumed_rates(context), room);
  }
  // Below this many terms cuBLAS is done before any split kernel could be.
  constexpr double least_terms = 4e7;
  const double terms = static_cast<double>(p.batches * p.m * p.n) * static_cast<double>(p.k);
  if (options.algorithm != Algorithm::automatic || terms < least_terms || !split::is_within_limits(p) ||
      (options.precision == Precision::tf32 && may_use_cublas(options)))
    return std::nullopt;
  const std::optional<split::Rates> rates = split::rates_of(context);
  if (!rates) return std::nullopt;
  const split::Plan plan = split::plan_product(context, p, *rates, room);
  const double microseconds = plan.microseconds + (static_cast<double>(extra_bytes) / rates->bytes_per_microsecond);
  return microseconds < split::cublas_microseconds(context, p, *rates) ? std::optional(plan) : std::nullopt;
}

bool try_split(cuda::Context& context, const Product& product, const Options& options) {
  // A plan whose workspace does not fit gives way to one that needs less, and at last none.
  for (Index room = any_room; const auto plan = split_plan(context, product, options, room);) {
    if (fits([&] { split::queue(context, product, *plan); })) return true;
    room = split::workspace_bytes(product, *plan) / 2;
  }
  return false;
}

template <class T>
void queue_cublas(cuda::Context& context, const ProductOf<T>& p, Precision precision) {
  using Native = std::conditional_t<std::is_same_v<T, Complex>, float2, T>;
  const auto matrix = [](const OperandOf<T>& operand, bool transposed) {
    return cuda::Blas::Matrix<Native>{reinterpret_cast<const Native*>(operand.data),
                                      operand.leading,
                                      operand.stride,
                                      transposed,
                                      operand.conjugated,
                                      reinterpret_cast<const Native* const*>(operand.table)};
  };
  // Column-major, C's transpose is B's transpose times A's.
  context.blas().gemm<Native>(p.n, p.m, p.k, p.batches, std::bit_cast<Native>(p.alpha), matrix(p.b, p.b.along_k),
                              matrix(p.a, !p.a.along_k), std::bit_cast<Native>(p.beta),
                              matrix({.data = p.c, .leading = p.ldc, .stride = p.stride_c, .table = p.c_table}, false),
                              precision == Precision::tf32);
}

/// Returns whether the kernel has applied the epilogue too.
bool queue_sums(cuda::Context& context, const Product& product, const Options& options) {
  cudaStream_t stream = context.stream();
  const bool automatic = options.algorithm == Algorithm::automatic;
  if (automatic && is_tiny(product, context.multiprocessors())) {
    launch_tiny(product, stream);
    return false;
  }
  if (automatic && is_shallow(product, context.multiprocessors())) {
    launch_shallow(product, stream);
    return false;
  }
  if ((automatic && try_small(context, product, options)) || try_split(context, product, options)) return true;
  switch (options.algorithm) {
    case Algorithm::cublas: queue_cublas(context, product, options.precision); break;
    case Algorithm::basic: launch_basic(product, stream); break;
    case Algorithm::gmem_coalesced: launch_coalesced(product, stream); break;
    case Algorithm::sharedmem: launch_shared(product, stream); break;
    case Algorithm::sharedmem_multioutput:
    case Algorithm::sharedmem_multioutput_1stream:
    case Algorithm::sharedmem_multioutput_multistream: launch_multioutput(product, stream); break;
    case Algorithm::tuned: launch_tuned(product, stream); break;
    default:
      may_use_cublas(options) ? queue_cublas(context, product, options.precision) : launch_tuned(product, stream);
  }
  return false;
}

Index bytes_of(const Embedding& embedding) {
  return Index{sizeof(float)} * (embedding.a_values() + embedding.b_values());
}

/// Whether a complex product is to be made as a real one. cuBLAS takes as long for either.
bool is_embedded(cuda::Context& context, const Embedding& embedding, const Options& options) {
  if (options.algorithm != Algorithm::automatic) return options.algorithm != Algorithm::cublas;
  constexpr Index launch_bytes = 10'000'000;  // A launch takes as long as moving these.
  return !may_use_cublas(options) ||
         split_plan(context, embedding.real_product(), options, any_room, launch_bytes + (2 * bytes_of(embedding)));
}

}  // namespace

Index wanted_workspace(cuda::Context& context, const Product& product, const Options& options) {
  const auto plan = split_plan(context, product, options, any_room);
  return plan ? split::workspace_bytes(product, *plan) : 0;
}

Index wanted_workspace(cuda::Context& context, const ProductOf<Complex>& product, const Options& options) {
  const Embedding embedding{product};
  if (!is_embedded(context, embedding, options)) return 0;
  return round_up(bytes_of(embedding), MemoryPool::granule) +
         wanted_workspace(context, embedding.real_product(), options);
}

void queue_product(cuda::Context& context, const Product& product, const Options& options) {
  if (product.k == 0) return launch_scale(product, context.stream());
  if (queue_sums(context, product, options) || product.epilogue.is_empty()) return;
  Product rest = product;
  rest.beta = 1;
  launch_scale(rest, context.stream());
}

void queue_product(cuda::Context& context, const ProductOf<double>& product, const Options& options) {
  if (product.k == 0) return launch_scale(product, context.stream());
  if (options.algorithm == Algorithm::cublas || (options.algorithm == Algorithm::automatic && may_use_cublas(options)))
    return queue_cublas(context, product, options.precision);
  launch_basic(product, context.stream());
}

void queue_product(cuda::Context& context, const ProductOf<Complex>& product, const Options& options) {
  if (product.k == 0) return launch_scale(product, context.stream());
  Embedding embedding{product};
  if (!is_embedded(context, embedding, options)) return queue_cublas(context, product, options.precision);
  std::optional<Workspace> workspace;
  const auto allocate = [&] { workspace.emplace(context, bytes_of(embedding), "the real form of a complex matrix"); };
  if (options.algorithm != Algorithm::automatic || !may_use_cublas(options)) {
    allocate();
  } else if (!fits(allocate)) {
    return queue_cublas(context, product, options.precision);
  }
  embedding.b = workspace->data<float>();
  embedding.a = embedding.b + embedding.b_values();
  launch_steps(embedding, context.stream());
  queue_product(context, embedding.real_product(), options);
}

template <class T>
bool beats_cublas_on_cuda(Context& context, const ProductOf<T>& product) {
  cuda::Context& gpu = cuda::context_of(context);
  const auto scope = gpu.enter();
  if constexpr (std::is_same_v<T, float>) {
    return is_tiny(product, gpu.multiprocessors()) || split_plan(gpu, product, {}, any_room);
  } else if constexpr (std::is_same_v<T, Complex>) {
    return is_embedded(gpu, {product}, {});
  } else {
    return false;
  }
}

#define GPU_INSTANTIATE(T) template bool beats_cublas_on_cuda(Context&, const ProductOf<T>&);
GPU_FOR_GEMM_TYPES(GPU_INSTANTIATE)
#undef GPU_INSTANTIATE

}  // namespace libgpu::gemm
