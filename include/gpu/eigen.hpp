/// @file
/// The C++ wrappers for Eigen's matrices. Only this header needs Eigen.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include "gpu/gpu.hpp"

namespace gpu {

namespace detail {

template <class T>
using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Plain>
auto span_of(Plain& matrix) {
  return std::span(matrix.data(), static_cast<std::size_t>(matrix.size()));
}

/// Refers to an expression where it lies in memory, in its own order, and otherwise evaluates it.
template <class Derived, class T = float>
using Stored = Eigen::Ref<
    const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Derived::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor>>;

template <class T, class Ref>
gemm::Matrix<T> view_of(Ref& matrix) {
  const Index reach = matrix.size() == 0 ? 0 : ((matrix.outerSize() - 1) * matrix.outerStride()) + matrix.innerSize();
  return {.values = {matrix.data(), static_cast<std::size_t>(reach)},
          .rows = matrix.rows(),
          .columns = matrix.cols(),
          .layout = Ref::IsRowMajor ? gemm::Layout::row_major : gemm::Layout::column_major,
          .leading = matrix.outerSize() > 1 ? matrix.outerStride() : 0};
}

}  // namespace detail

namespace ising {

template <class Derived>
Problem make_problem(Kind kind, const Eigen::MatrixBase<Derived>& matrix, const ProblemOptions& options = {}) {
  // In either order, since every kind of matrix means what its transpose does.
  using Scalar = std::conditional_t<std::is_same_v<typename Derived::Scalar, std::int8_t>, std::int8_t, double>;
  const auto& stored = matrix.template cast<Scalar>().eval();
  return Problem::dense(kind, matrix.rows(), detail::span_of(stored), options);
}

/// It means what the same matrix would if it were dense.
template <class Derived>
Problem make_problem(Kind kind, const Eigen::SparseMatrixBase<Derived>& matrix, ProblemOptions options = {}) {
  using Sparse = Eigen::SparseMatrix<double, Eigen::ColMajor, Index>;
  detail::require(matrix.rows() == matrix.cols(), "the matrix must be square");
  const Sparse stored = matrix.template cast<double>();
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<double> weights;
  bool above = false;
  bool below = false;
  bool symmetric = true;
  for (Index column = 0; column < stored.outerSize(); ++column) {
    for (Sparse::InnerIterator entry(stored, column); entry; ++entry) {
      if (entry.value() == 0) continue;
      if (entry.row() == column && kind == Kind::ising) {
        options.offset -= entry.value() / 2;
        continue;
      }
      above = above || entry.row() < column;
      below = below || entry.row() > column;
      symmetric =
          symmetric && std::abs(entry.value() - stored.coeff(column, entry.row())) <= 1e-6 * std::abs(entry.value());
      rows.push_back(entry.row());
      columns.push_back(column);
      weights.push_back(entry.value());
    }
  }
  const bool triangular = !above || !below;
  detail::require(kind != Kind::maxcut || triangular || symmetric,
                  "a Max-Cut matrix must be symmetric or triangular, and this one is neither");
  if (kind == Kind::ising || (kind == Kind::maxcut && !triangular)) {
    for (double& weight : weights) weight /= 2;
  }
  return Problem::sparse(kind, stored.rows(), rows, columns, weights, options);
}

/// A column for each replica.
inline Eigen::MatrixXd positions(const Replicas& replicas) {
  const gpu_ising_replicas_info info = replicas.info();
  return Eigen::MatrixXf::Map(replicas.positions().data(), info.variables, info.replicas).cast<double>();
}

template <class Derived>
void set_positions(Replicas& replicas, const Eigen::MatrixBase<Derived>& positions) {
  detail::require(positions.rows() == replicas.info().variables, "the positions need a row for each variable");
  const Eigen::MatrixXf stored = positions.template cast<float>();
  replicas.set_positions(detail::span_of(stored));
}

}  // namespace ising

namespace gemm {

/// c = alpha a b + beta c. Blocks and transposes of float or double matrices are used where they lie.
template <class A, class B, class C>
  requires std::is_base_of_v<Eigen::MatrixBase<std::remove_cvref_t<C>>, std::remove_cvref_t<C>>
void multiply(const Context& context, const Eigen::MatrixBase<A>& a, const Eigen::MatrixBase<B>& b, C&& c,
              const Options& options = {}) {
  using T = typename std::remove_cvref_t<C>::Scalar;
  const detail::Stored<A, T> left(a);
  const detail::Stored<B, T> right(b);
  detail::require(c.innerStride() == 1, "the entries of the result's rows or columns must touch");
  multiply(context, detail::view_of<const T>(left), detail::view_of<const T>(right),
           detail::view_of<T, std::remove_reference_t<C>>(c), options);
}

template <class A, class B>
Eigen::MatrixX<typename A::Scalar> product(const Context& context, const Eigen::MatrixBase<A>& a,
                                           const Eigen::MatrixBase<B>& b, Options options = {}) {
  Eigen::MatrixX<typename A::Scalar> c(a.rows(), b.cols());
  options.beta = 0;
  multiply(context, a, b, c, options);
  return c;
}

}  // namespace gemm

/// Integers become int64, and all else float32.
template <class Derived>
Tensor to_tensor(const Context& context, const Eigen::MatrixBase<Derived>& matrix) {
  using T = std::conditional_t<std::is_integral_v<typename Derived::Scalar>, Index, float>;
  const detail::RowMajor<T> stored = matrix.template cast<T>();
  return {context, {matrix.rows(), matrix.cols()}, detail::span_of(stored)};
}

/// A vector becomes a column.
template <Element T = float>
Eigen::MatrixX<T> to_matrix(const Tensor& tensor) {
  Shape shape = tensor.shape();
  detail::require(shape.size() <= 2, "a matrix has two axes at most");
  shape.resize(2, 1);
  return detail::RowMajor<T>::Map(tensor.values<T>().data(), shape[0], shape[1]);
}

namespace mlp {

/// A row for each sample. Values that are wider than float32 are scaled before they are rounded.
template <class Derived>
Data make_data(const Eigen::MatrixBase<Derived>& samples, std::span<const Index> labels = {}) {
  using Scalar = std::conditional_t<std::is_same_v<typename Derived::Scalar, float>, float, double>;
  const detail::RowMajor<Scalar> stored = samples.template cast<Scalar>();
  return {samples.rows(), samples.cols(), detail::span_of(stored), labels};
}

}  // namespace mlp
}  // namespace gpu
