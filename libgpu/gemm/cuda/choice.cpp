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

/// Whether to use the tiny kernel: the batches alone occupy the GPU.
bool is_tiny(const Product& p, Index processors) {
  constexpr Index most_depth = 256;
  constexpr Index most_batches = Index{1} << 31;
  return std::max(p.m, p.n) <= tiny_side && p.k <= most_depth && p.batches >= 4 * processors &&
         p.batches < most_batches;
}

bool may_use_cublas(const Options& options) { return !options.avoid_cublas && cuda::Blas::problem().empty(); }

constexpr Index any_room = std::numeric_limits<Index>::max();

/// `other` is cuBLAS or the tuned kernel, or the algorithm that was asked for.
enum class Kernel : std::uint8_t { tiny, shallow, small, unstaged, split, other };

struct Choice {
  Kernel kernel = Kernel::other;
  double gain = 0;  ///< The microseconds that it saves over `other`.
  Slices slices{};
  split::Plan plan{};

  [[nodiscard]] Index workspace_bytes(const Product& p) const {
    if (kernel == Kernel::split) return split::workspace_bytes(p, plan);
    if (kernel != Kernel::small || slices.count == 1) return 0;
    return Index{sizeof(float)} * slices.count * p.batches * round_up(p.m, small_tile) * round_up(p.n, small_tile);
  }
};

/// The fastest kernel that needs at most `room` bytes of workspace.
Choice choose(cuda::Context& context, const Product& p, const Options& options, Index room = any_room) {
  const Index processors = context.multiprocessors();
  const Rates assumed = split::assumed_rates(context);
  if (options.algorithm == Algorithm::split) {
    require(split::is_within_limits(p), "the algorithm split takes sizes and leading dimensions under {}; use auto",
            split::size_limit);
    return {.kernel = Kernel::split, .plan = split::plan_product(context, p, assumed, room)};
  }
  if (options.algorithm != Algorithm::automatic) return {};
  if (is_tiny(p, processors)) return {.kernel = Kernel::tiny};

  // No split product ends this soon, so a small one never makes a GPU measure its rates.
  constexpr double soon = 6;
  const SmallPlan small = plan_small(p, assumed, processors);
  const bool may_split = small.microseconds > soon && split::is_within_limits(p);
  const std::optional<Rates> measured = may_split ? split::rates_of(context) : std::nullopt;
  Rates rates = measured.value_or(assumed);
  if (options.precision == Precision::tf32 && !options.avoid_cublas) rates.plain = 0;
  const double other = (options.avoid_cublas ? tuned_microseconds : cublas_microseconds)(p, rates, processors);

  // A kernel of our own may be a little slower on the GPU, since it is launched sooner. TF32 is much faster there.
  Choice best{.gain =
                  options.avoid_cublas || rates.plain == 0 ? 0 : std::min(0.0, other - cublas_call_microseconds(p))};
  const auto consider = [&](const Choice& choice) {
    if (choice.gain > best.gain && choice.workspace_bytes(p) <= room) best = choice;
  };
  consider({.kernel = Kernel::shallow, .gain = other - shallow_microseconds(p, rates, processors)});
  consider({.kernel = Kernel::small, .gain = other - small.microseconds, .slices = small.slices});
  if (context.hopper_kernels() && rates.plain > 0) {
    // Where it is estimated to be less than this much faster, the small kernel was measured to be as fast.
    constexpr double least_lead = 1.17;
    const SmallPlan plan = plan_unstaged(p, rates, processors);
    if (least_lead * plan.microseconds < small.microseconds)
      consider({.kernel = Kernel::unstaged, .gain = other - plan.microseconds, .slices = plan.slices});
  }
  if (measured && rates.plain > 0) {
    const split::Plan plan = split::plan_product(context, p, rates, room);
    consider({.kernel = Kernel::split, .gain = other - plan.microseconds, .plan = plan});
  }
  return best;
}

void queue_small(cuda::Context& context, const Product& p, const Choice& choice) {
  const Workspace partials(context, choice.workspace_bytes(p), "partial sums");
  Slices slices = choice.slices;
  slices.partials = partials.data<float>();
  slices.counters = slices.count > 1 ? context.counters() : nullptr;
  launch_small(p, slices, target_of(context));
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

void queue_other(cuda::Context& context, const Product& product, const Options& options) {
  cudaStream_t stream = context.stream();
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
}

/// Returns whether the kernel has applied the epilogue too.
bool queue_sums(cuda::Context& context, const Product& product, const Options& options) {
  Choice choice = choose(context, product, options);
  // The counters belong to the context, and a graph of the caller's may run on any stream.
  if (choice.kernel == Kernel::small && choice.slices.count > 1 && context.is_captured_by_caller())
    choice = choose(context, product, options, 0);
  while (choice.kernel == Kernel::small || choice.kernel == Kernel::split) {
    const bool is_small = choice.kernel == Kernel::small;
    if (fits([&] { is_small ? queue_small(context, product, choice) : split::queue(context, product, choice.plan); }))
      return true;
    // A workspace that does not fit gives way to a smaller one, and at last none.
    choice = choose(context, product, options, choice.workspace_bytes(product) / 2);
  }
  switch (choice.kernel) {
    case Kernel::tiny: launch_tiny(product, context.stream()); break;
    case Kernel::shallow: launch_shallow(product, target_of(context)); break;
    case Kernel::unstaged: launch_unstaged(product, choice.slices.count, target_of(context)); return true;
    default: queue_other(context, product, options);
  }
  return false;
}

/// Whether a split product would repay this much other work. Its gain must be more than the host's time for a launch.
bool is_worth_splitting(const Choice& choice, double extra_microseconds = 0) {
  constexpr double least_gain = 3;
  return choice.kernel == Kernel::split && choice.gain > least_gain + extra_microseconds;
}

Index bytes_of(const Embedding& embedding) {
  return Index{sizeof(float)} * (embedding.a_values() + embedding.b_values());
}

/// Whether a complex product is to be made as a real one. cuBLAS takes as long for either.
bool is_embedded(cuda::Context& context, const Embedding& embedding, const Options& options) {
  if (options.algorithm != Algorithm::automatic) return options.algorithm != Algorithm::cublas;
  const double embedding_time = 2 * real(bytes_of(embedding)) / split::assumed_rates(context).bytes_per_microsecond;
  return !may_use_cublas(options) ||
         is_worth_splitting(choose(context, embedding.real_product(), options), embedding_time);
}

}  // namespace

Index wanted_workspace(cuda::Context& context, const Product& product, const Options& options) {
  return choose(context, product, options).workspace_bytes(product);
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
    const Choice choice = choose(gpu, product, {});
    return choice.kernel == Kernel::tiny || is_worth_splitting(choice);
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
