/// @file
/// The matrix product in float32, float64 and complex64, for C++20. core.hpp states the conventions, and gemm.h
/// documents each call.
#pragma once

#include <algorithm>
#include <array>
#include <complex>

#include "gpu/gemm_options.g.hpp"

namespace gpu {

namespace gemm {

inline std::string_view name_of(Algorithm algorithm) {
  const char* name = gpu_gemm_algorithm_name(detail::code(algorithm));
  detail::require(name != nullptr, "there is no such algorithm");
  return name;
}

/// A view of a matrix in host or device memory, or of the first of a batch.
template <class T>
struct Matrix {
  std::span<T> values{};
  Index rows = 0;
  Index columns = 0;
  Layout layout = Layout::row_major;
  Index leading = 0;  ///< From one stored row or column to the next; 0 if they touch.
  Index stride = 0;   ///< From one matrix of a batch to the next; 0 shares it.
  /// For a batch of several axes, these take the place of `stride` and of the options' `batches`. Axes are matched from
  /// the last, and one that is missing or of size 1 is broadcast, as in NumPy. Without `strides`, the matrices touch.
  std::vector<Index> batches{};
  std::vector<Index> strides{};
  bool conjugated = false;  ///< Only for a factor whose layout differs from the result's.

  [[nodiscard]] Matrix transposed() const {
    Matrix turned = *this;
    std::swap(turned.rows, turned.columns);
    turned.layout = layout == Layout::row_major ? Layout::column_major : Layout::row_major;
    return turned;
  }
  /// The conjugate transpose.
  [[nodiscard]] Matrix adjoint() const {
    Matrix turned = transposed();
    turned.conjugated = !conjugated;
    return turned;
  }
};

}  // namespace gemm

namespace detail {

/// The arguments of gpu_gemm_multiply, and the arrays that they point to.
template <class T>
class GemmCall {
 public:
  gpu_gemm_product product = filled<gpu_gemm_product>(gpu_gemm_product_init);

  /// Describes all but B.
  GemmCall(const gemm::Matrix<const T>& a, const gemm::Matrix<T>& c, const gemm::Options& options)
      : options_(plain_options(options)), batches_(c.batches) {
    require(a.rows == c.rows, shapes);
    require(!c.conjugated, "a result cannot be conjugated");
    require(options.bias.empty() || std::ssize(options.bias) == c.columns,
            "the bias must have a value for each column");
    require(options.batches == 1 || batches_.empty(),
            "give the batches in the options or in the matrices, not in both");
    if (options.batches != 1) batches_ = {options.batches};
    product.type = std::is_same_v<T, float>
                       ? GPU_GEMM_TYPE_FLOAT32
                       : (std::is_same_v<T, double> ? GPU_GEMM_TYPE_FLOAT64 : GPU_GEMM_TYPE_COMPLEX64);
    product.layout = code(c.layout);
    product.m = c.rows;
    product.n = c.columns;
    product.k = a.columns;
    product.alpha = options.alpha;
    product.alpha_imaginary = options.alpha_imaginary;
    product.beta = options.beta;
    product.beta_imaginary = options.beta_imaginary;
    product.bias = options.bias.empty() ? nullptr : options.bias.data();
    product.activation = code(options.activation);
    product.a = a.values.data();
    product.transpose_a = transpose_of(a);
    product.lda = place(a, strides_a_);
    product.c = c.values.data();
    product.ldc = place(c, strides_c_);
  }

  GemmCall(const gemm::Matrix<const T>& a, const gemm::Matrix<const T>& b, const gemm::Matrix<T>& c,
           const gemm::Options& options)
      : GemmCall(a, c, options) {
    require(b.rows == a.columns && b.columns == c.columns, shapes);
    product.b = b.values.data();
    product.transpose_b = transpose_of(b);
    product.ldb = place(b, strides_b_);
  }

  void multiply(const Context& context) { check(gpu_gemm_multiply(context.get(), complete(), &options_)); }

  /// The same for matrices that are each placed like those of this call.
  void multiply_each(const Context& context, const std::vector<const T*>& a, const std::vector<const T*>& b,
                     std::vector<T*>& c) {
    batches_ = {std::ssize(c)};
    product.indirect = 1;
    product.a = static_cast<const void*>(a.data());
    product.b = static_cast<const void*>(b.data());
    product.c = static_cast<void*>(c.data());
    multiply(context);
  }

  bool beats_cublas(const Context& context) {
    std::int32_t faster = 0;
    check(gpu_gemm_beats_cublas(context.get(), complete(), &faster));
    return faster != 0;
  }

 private:
  static constexpr const char* shapes = "the shapes of a product must be m by k, k by n and m by n";

  const gpu_gemm_product* complete() {
    product.rank = std::ssize(batches_);
    product.batches = batches_.data();
    product.strides_a = strides_a_.data();
    product.strides_b = strides_b_.data();
    product.strides_c = strides_c_.data();
    return &product;
  }

  [[nodiscard]] gpu_transpose transpose_of(const gemm::Matrix<const T>& matrix) const {
    const bool turned = code(matrix.layout) != product.layout;
    require(turned || !matrix.conjugated || std::is_floating_point_v<T>,
            "a conjugated factor must have the other layout than the result");
    return turned ? (matrix.conjugated ? GPU_TRANSPOSE_CONJUGATE : GPU_TRANSPOSE_YES) : GPU_TRANSPOSE_NO;
  }

  /// Sets the strides along the result's axes, and returns the leading dimension, once the whole batch is known to lie
  /// within the span.
  template <class Value>
  Index place(const gemm::Matrix<Value>& matrix, std::vector<Index>& strides) const {
    const bool by_rows = matrix.layout == gemm::Layout::row_major;
    const Index lines = by_rows ? matrix.rows : matrix.columns;
    const Index length = by_rows ? matrix.columns : matrix.rows;
    const Index leading = matrix.leading == 0 ? std::max<Index>(length, 1) : matrix.leading;
    const std::size_t rank = matrix.batches.size();
    require(rank <= batches_.size() && (matrix.strides.empty() || matrix.strides.size() == rank) &&
                (matrix.stride == 0 || (rank == 0 && batches_.size() <= 1)),
            "a matrix's batches or strides do not fit the result's batches");
    const auto real = [](Index size) { return static_cast<double>(size); };
    strides.assign(batches_.size(), matrix.stride);
    double end = ((real(lines) - 1) * real(leading)) + real(length);
    double packed = real(lines) * real(leading);
    bool is_empty = lines == 0 || length == 0;
    for (std::size_t back = 1; back <= batches_.size(); ++back) {
      const Index count = batches_[batches_.size() - back];
      Index& stride = strides[batches_.size() - back];
      if (back <= rank && matrix.batches[rank - back] != 1) {
        require(matrix.batches[rank - back] == count, "a matrix's batches cannot be broadcast to the result's");
        stride =
            matrix.strides.empty() ? static_cast<Index>(std::clamp(packed, 0.0, 0x1p62)) : matrix.strides[rank - back];
        packed *= real(count);
      }
      require(stride >= 0, "a matrix reaches beyond its values");
      end += (real(count) - 1) * real(stride);
      is_empty = is_empty || count == 0;
    }
    require(is_empty || end <= real(std::ssize(matrix.values)), "a matrix reaches beyond its values");
    return leading;
  }

  gpu_gemm_options options_;
  std::vector<Index> batches_;
  std::vector<Index> strides_a_;
  std::vector<Index> strides_b_;
  std::vector<Index> strides_c_;
};

}  // namespace detail

namespace gemm {

/// A float32 factor that is copied to the context's device and split for the tensor cores once.
class Weights : public detail::Owner<gpu_gemm_weights> {
 public:
  Weights(const Context& context, const Matrix<const float>& b) : Owner(make(context, b)) {}

 private:
  static detail::Handle<gpu_gemm_weights> make(const Context& context, const Matrix<const float>& b) {
    // As the A of a product with no columns, its extent is checked.
    const detail::GemmCall<float> call(b, {.rows = b.rows}, {});
    return detail::create<gpu_gemm_weights>(gpu_gemm_weights_create, context.get(), detail::code(b.layout), b.rows,
                                            b.columns, b.values.data(), call.product.lda);
  }
};

/// c = activation(alpha a b + beta c + bias). Each of the three may have either layout.
inline void multiply(const Context& context, const Matrix<const float>& a, const Matrix<const float>& b,
                     const Matrix<float>& c, const Options& options = {}) {
  detail::GemmCall(a, b, c, options).multiply(context);
}
/// The same in float64. As a template it yields to the float form where braces could mean either.
template <class = void>
void multiply(const Context& context, const Matrix<const double>& a, const Matrix<const double>& b,
              const Matrix<double>& c, const Options& options = {}) {
  detail::GemmCall(a, b, c, options).multiply(context);
}
/// The same in complex64.
template <class = void>
void multiply(const Context& context, const Matrix<const std::complex<float>>& a,
              const Matrix<const std::complex<float>>& b, const Matrix<std::complex<float>>& c,
              const Options& options = {}) {
  detail::GemmCall(a, b, c, options).multiply(context);
}
/// The same with weights as b.
template <class = void>
void multiply(const Context& context, const Matrix<const float>& a, const Weights& b, const Matrix<float>& c,
              const Options& options = {}) {
  detail::GemmCall call(a, c, options);
  call.product.weights = b.get();
  detail::require(b.get() != nullptr, "the weights were moved from");
  call.multiply(context);
}

/// A batch of single matrices that lie anywhere. Those of each list must agree in all but their values.
template <class T>
void multiply_each(const Context& context, const std::vector<Matrix<const T>>& a, const std::vector<Matrix<const T>>& b,
                   const std::vector<Matrix<T>>& c, const Options& options = {}) {
  detail::require(a.size() == c.size() && b.size() == c.size(), "the three lists must have one length");
  if (c.empty()) return;
  detail::GemmCall first(a[0], b[0], c[0], options);
  const auto form = [](const gpu_gemm_product& p) {
    return std::array<Index, 9>{p.layout, p.transpose_a, p.transpose_b, p.m, p.n, p.k, p.lda, p.ldb, p.ldc};
  };
  std::vector<const T*> left;
  std::vector<const T*> right;
  std::vector<T*> results;
  for (std::size_t i = 0; i < c.size(); ++i) {
    detail::require(options.batches == 1 && c[i].batches.empty() &&
                        form(detail::GemmCall(a[i], b[i], c[i], options).product) == form(first.product),
                    "the matrices of a list must be single, and have one shape, layout and leading dimension");
    left.push_back(a[i].values.data());
    right.push_back(b[i].values.data());
    results.push_back(c[i].values.data());
  }
  first.multiply_each(context, left, right, results);
}

/// Whether multiply expects to need less of the GPU's time than cuBLAS would.
template <class T>
bool beats_cublas(const Context& context, const Matrix<const T>& a, const Matrix<const T>& b, const Matrix<T>& c,
                  const Options& options = {}) {
  return detail::GemmCall(a, b, c, options).beats_cublas(context);
}

}  // namespace gemm
}  // namespace gpu
