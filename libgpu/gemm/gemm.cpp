#include "libgpu/gemm/gemm.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "libgpu/core/fail.hpp"

namespace libgpu::gemm {
namespace {

struct Names {
  const char* matrix;
  const char* leading;
  const char* stride;
};

using Axis = BatchAxes::Axis;

/// The call's axes, without those of size 1, and with neighbours merged where all three matrices allow it.
template <class T>
BatchAxes axes_of(const CallOf<T>& call) {
  const std::array only{Axis{call.batches, call.a.stride, call.b.stride, call.stride_c}};
  BatchAxes merged;
  double count = 1;
  for (Axis axis : call.axes.empty() ? std::span<const Axis>(only) : call.axes) {
    require(axis.size >= 0, "batches is {}; it must not be negative", axis.size);
    if (call.indirect) axis = {axis.size, 0, 0, 0};
    if (call.weights != nullptr) axis.b = 0;
    for (const auto& [name, stride] : {std::pair{"stride_a", axis.a}, {"stride_b", axis.b}, {"stride_c", axis.c}})
      require(stride >= 0, "{} is {}; it must not be negative", name, stride);
    count *= static_cast<double>(std::max<Index>(axis.size, 1));
    require(count < 0x1p55, "there would be {:.3g} batches, which no memory holds", count);
    if (axis.size == 1) continue;
    Axis* outer = merged.rank > 0 ? &merged.axes[merged.rank - 1] : nullptr;
    const auto continues = [&](Index Axis::* stride) { return __int128_t{axis.*stride} * axis.size == outer->*stride; };
    if (outer != nullptr && continues(&Axis::a) && continues(&Axis::b) && continues(&Axis::c)) {
      *outer = {outer->size * axis.size, axis.a, axis.b, axis.c};
    } else {
      require(merged.rank < BatchAxes::most, "the batches have more than {} axes", BatchAxes::most);
      merged.axes[merged.rank++] = axis;
    }
  }
  return merged;
}

std::span<const Axis> span_of(const BatchAxes& axes) { return {axes.axes, static_cast<std::size_t>(axes.rank)}; }

Index count_of(const BatchAxes& axes) {
  Index count = 1;
  for (const Axis& axis : span_of(axes)) count *= axis.size;
  return count;
}

template <class T>
void check_pointer(const T* data, const char* name) {
  require(data != nullptr, "{} is NULL", name);
  require(reinterpret_cast<std::uintptr_t>(data) % alignof(T) == 0, "{} is not aligned to its elements", name);
}

/// The memory that a matrix's first batch occupies.
template <class T>
struct Footprint {
  const T* data;
  Index lines;
  Index length;
  Index leading;

  [[nodiscard]] bool holds(const T* value) const {
    const auto at = static_cast<Index>(
        (reinterpret_cast<std::uintptr_t>(value) - reinterpret_cast<std::uintptr_t>(data)) / sizeof(T));
    return at <= ((lines - 1) * leading) + length - 1 && at % leading < length;
  }
  [[nodiscard]] bool holds_a_corner_of(const Footprint& other) const {
    const T* last = other.data + ((other.lines - 1) * other.leading);
    return holds(other.data) || holds(other.data + other.length - 1) || holds(last) || holds(last + other.length - 1);
  }
  /// Detects an overlap by the corners, so it is never true of disjoint blocks of one array.
  [[nodiscard]] bool meets(const Footprint& other) const {
    return holds_a_corner_of(other) || other.holds_a_corner_of(*this);
  }
};

template <class T>
void check_options(const Context& context, const Options& options) {
  const bool automatic = options.algorithm == Algorithm::automatic;
  require(automatic || context.backend() == Backend::cuda,
          "the algorithm {} needs a CUDA device, and this context is on the CPU; there, use auto",
          name_of(options.algorithm));
  if constexpr (std::is_same_v<T, double>) {
    require(options.precision != Precision::tf32, "TF32 is a form of float32, and this product is float64");
    require(automatic || options.algorithm == Algorithm::cublas || options.algorithm == Algorithm::basic,
            "the algorithm {} has no float64 form; use auto, cublas or basic", name_of(options.algorithm));
  }
  require(automatic || options.algorithm == Algorithm::cublas || options.precision == Precision::float32,
          "the algorithm {} has no TF32 form; use auto or cublas", name_of(options.algorithm));
}

/// Each axis of C must step over all that the axes with smaller strides reach.
void check_apart(Index lines, Index length, Index leading, const BatchAxes& axes) {
  std::array<std::pair<Index, Index>, BatchAxes::most + 1> steps{{{leading, lines}}};
  std::ranges::transform(span_of(axes), steps.begin() + 1,
                         [](const Axis& axis) { return std::pair{axis.c, axis.size}; });
  const std::span used(steps.data(), axes.rank + 1);
  std::ranges::sort(used);
  Index reach = length;
  for (const auto& [stride, size] : used) {
    require(size == 1 || stride >= reach, "stride_c is {}, so the batches of c overlap",
            axes.rank == 1 ? axes.axes[0].c : stride);
    reach += (size - 1) * stride;
  }
}

/// Returns the footprints of A, B and C, of which those that the call does not use are empty.
template <class T>
std::array<Footprint<T>, 3> check_sizes(const CallOf<T>& call, const BatchAxes& axes) {
  for (const auto& [name, size] : {std::pair{"m", call.m}, {"n", call.n}, {"k", call.k}})
    require(size >= 0, "{} is {}; it must not be negative", name, size);
  require(std::is_same_v<T, float> ||
              (call.bias == nullptr && call.activation == Activation::none && call.weights == nullptr),
          "a bias, an activation and weights are for float32 products only");
  if (call.weights != nullptr) {
    require(!call.indirect, "weights cannot be combined with arrays of pointers");
    require(call.weights->k() == call.k && call.weights->lines() == call.n,
            "the weights are {} by {}, but k is {} and n is {}", call.weights->k(), call.weights->lines(), call.k,
            call.n);
  }
  const bool writes = call.m > 0 && call.n > 0 && count_of(axes) > 0;
  const bool reads = writes && call.k > 0 && call.alpha != 0;
  const auto check = [&](const typename CallOf<T>::Matrix& matrix, const Names& names, Index Axis::* stride,
                         Index lines, Index length, bool used) {
    if (matrix.transposed != call.column_major) std::swap(lines, length);
    require(matrix.leading >= length, "{} is {}, but {} is stored in lines of {} values, so it must be at least that",
            names.leading, matrix.leading, names.matrix, length);
    if (!used) return Footprint<T>{};
    double extent =
        (static_cast<double>(lines - 1) * static_cast<double>(matrix.leading)) + static_cast<double>(length);
    for (const Axis& axis : span_of(axes))
      extent += static_cast<double>(axis.size - 1) * static_cast<double>(axis.*stride);
    require(extent < 0x1p55, "{} would span {:.3g} values, which no memory holds; check its sizes, {} and {}",
            names.matrix, extent, names.leading, names.stride);
    return Footprint<T>{matrix.data, lines, length, matrix.leading};
  };
  const std::array footprints{check(call.a, {"a", "lda", "stride_a"}, &Axis::a, call.m, call.k, reads),
                              call.weights != nullptr
                                  ? Footprint<T>{}
                                  : check(call.b, {"b", "ldb", "stride_b"}, &Axis::b, call.k, call.n, reads),
                              check({call.c, call.ldc}, {"c", "ldc", "stride_c"}, &Axis::c, call.m, call.n, writes)};
  if (writes && !call.indirect) check_apart(footprints[2].lines, footprints[2].length, call.ldc, axes);
  return footprints;
}

constexpr std::array matrix_names{"a", "b", "c"};

template <class T>
void check_matrices(const std::array<Footprint<T>, 3>& matrices) {
  for (int i = 0; i < 3; ++i) {
    if (matrices[i].lines > 0) check_pointer(matrices[i].data, matrix_names[i]);
  }
  for (int i = 0; i < 2; ++i) {
    require(matrices[i].lines == 0 || !matrices[2].meets(matrices[i]),
            "c overlaps {}; the product cannot be made in place", matrix_names[i]);
  }
}

/// The pointers in arrays that lie on the GPU cannot be checked without waiting for it.
template <class T>
void check_tables(Context& context, const std::array<Footprint<T>, 3>& tables, Index batches) {
  const auto table = [&](int i) { return reinterpret_cast<const T* const*>(tables[i].data); };
  const auto on_host = [&](int i) {
    check_pointer(table(i), matrix_names[i]);
    return context.backend() == Backend::cpu || is_on_host(context, tables[i].data, matrix_names[i]);
  };
  const bool readable = on_host(2);
  for (int i = 0; i < 2; ++i) {
    require(tables[i].lines == 0 || on_host(i) == readable,
            "the arrays of pointers must all be in host memory or all on the GPU");
  }
  if (!readable) return;
  for (Index batch = 0; batch < batches; ++batch) {
    std::array<Footprint<T>, 3> matrices = tables;
    for (int i = 0; i < 3; ++i) matrices[i].data = tables[i].lines > 0 ? table(i)[batch] : nullptr;
    check_matrices(matrices);
  }
  std::vector<const T*> results(table(2), table(2) + batches);
  std::ranges::sort(results);
  const auto overlap = [&](const T* first, const T* second) {
    return Footprint<T>{first, tables[2].lines, tables[2].length, tables[2].leading}.holds(second);
  };
  require(std::ranges::adjacent_find(results, overlap) == results.end(), "two matrices of c overlap");
}

/// A column-major C is the row-major product of the transposes, in the other order. That also exchanges the strides in
/// `axes`.
template <class T>
ProductOf<T> to_product(const CallOf<T>& call, BatchAxes& axes) {
  const Axis only = axes.rank == 1 ? axes.axes[0] : Axis{};
  ProductOf<T> product{
      .m = call.m,
      .n = call.n,
      .k = call.alpha == 0 ? 0 : call.k,
      .batches = count_of(axes),
      .alpha = call.alpha,
      .beta = call.beta,
      .a = {call.a.data, call.a.leading, only.a, call.a.transposed == call.column_major, call.a.conjugated},
      .b = {call.b.data, call.b.leading, only.b, call.b.transposed != call.column_major, call.b.conjugated},
      .c = call.c,
      .ldc = call.ldc,
      .stride_c = only.c,
      .epilogue = {call.bias, call.column_major, call.activation}};
  if constexpr (std::is_same_v<T, float>) {
    if (call.weights != nullptr) product.b = call.weights->operand();
  }
  if (call.indirect) {
    product.a.table = reinterpret_cast<const T* const*>(call.a.data);
    product.b.table = reinterpret_cast<const T* const*>(call.b.data);
    product.c_table = reinterpret_cast<T* const*>(call.c);
  }
  if (call.column_major) {
    std::swap(product.m, product.n);
    std::swap(product.a, product.b);
    for (Axis& axis : axes.axes) std::swap(axis.a, axis.b);
  }
  return product;
}

}  // namespace

const char* name_of(Algorithm algorithm) {
  constexpr std::array names{"cublas",
                             "basic",
                             "gmem_coalesced",
                             "sharedmem",
                             "sharedmem_multioutput",
                             "sharedmem_multioutput_1stream",
                             "sharedmem_multioutput_multistream",
                             "tuned",
                             "split",
                             "auto"};
  return names.at(static_cast<std::size_t>(algorithm));
}

template <class T>
void multiply(Context& context, const CallOf<T>& call, const Options& options) {
  check_options<T>(context, options);
  BatchAxes axes = axes_of(call);
  const auto footprints = check_sizes(call, axes);
  if (footprints[2].lines == 0) return;
  call.indirect ? check_tables(context, footprints, count_of(axes)) : check_matrices(footprints);
  if (call.bias != nullptr) check_pointer(call.bias, "bias");
  const ProductOf<T> product = to_product(call, axes);
  if (product.k == 0 && product.beta == 1 && product.epilogue.is_empty()) return;
  if (context.backend() == Backend::cuda) return multiply_on_cuda(context, product, axes, options);
  if (axes.rank <= 1) return multiply_on_cpu(context, product);
  const Buffer<const T*> pointers(context.pool(), 3 * product.batches, "the batches' addresses");
  const Tables<T> tables{product, axes, pointers.data()};
  for (Index batch = 0; batch < product.batches; ++batch) tables(batch);
  multiply_on_cpu(context, with_tables(product, pointers.data()));
}

template <class T>
bool beats_cublas(Context& context, const CallOf<T>& call) {
  BatchAxes axes = axes_of(call);
  if (check_sizes(call, axes)[0].lines == 0 || context.backend() != Backend::cuda) return false;
  ProductOf<T> product = to_product(call, axes);
  if (axes.rank > 1 || call.indirect) product.a.stride = product.b.stride = 1;  // Nothing is shared.
  return beats_cublas_on_cuda(context, product);
}

Operand copy_factor(Context& context, const Operand& b, Index lines, Index k, Buffer<float>& values) {
  // It is checked as the B of a product with one row.
  const Call call{.m = 1, .n = lines, .k = k, .a = {nullptr, k}, .b = {b.data, b.leading, 0, b.along_k}, .ldc = lines};
  const Footprint<float> given = check_sizes(call, {})[1];
  if (given.lines == 0) return {nullptr, b.leading, 0, b.along_k};
  check_pointer(b.data, "b");
  values = Buffer<float>(context.pool(), lines * k, "weights");
  const Index runs = b.leading == given.length ? 1 : given.lines;
  const Index length = values.size() / runs;
  for (Index run = 0; run < runs; ++run)
    context.copy(values.data() + (run * length), b.data + (run * b.leading), length * Index{sizeof(float)});
  return {values.data(), given.length, 0, b.along_k};
}

#define GPU_INSTANTIATE(T)                                            \
  template void multiply(Context&, const CallOf<T>&, const Options&); \
  template bool beats_cublas(Context&, const CallOf<T>&);
GPU_FOR_GEMM_TYPES(GPU_INSTANTIATE)
#undef GPU_INSTANTIATE

}  // namespace libgpu::gemm
