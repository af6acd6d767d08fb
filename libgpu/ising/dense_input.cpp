#include "libgpu/ising/dense_input.hpp"

#include <Eigen/Core>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu::ising {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Map<const Matrix>;

bool is_triangular(const MatrixView& matrix) { return matrix.isUpperTriangular(0) || matrix.isLowerTriangular(0); }

bool is_symmetric(const MatrixView& matrix) {
  // Loose enough for a matrix that was computed or stored in float32.
  return ((matrix - matrix.transpose()).array().abs() <= 1e-6 * matrix.array().abs()).all();
}

}  // namespace

bool is_adjacency(std::span<const double> matrix, Index size) {
  const MatrixView view(matrix.data(), size, size);
  return is_triangular(view) || is_symmetric(view);
}

Problem problem_from_matrix(Kind kind, Sense sense, Index size, std::span<const double> matrix,
                            std::vector<double> linear, double offset) {
  check_variable_count(size);
  require_host_memory(static_cast<double>(matrix.size_bytes()), "the couplings");
  for (Index at = 0; at < size * size; ++at) {
    require(std::isfinite(matrix[at]), "the matrix holds {} at row {}, column {} (from 0); it must be finite",
            matrix[at], at / size, at % size);
  }
  require(kind != Kind::maxcut || is_adjacency(matrix, size),
          "a Max-Cut matrix must be symmetric or triangular, and this one is neither");

  const MatrixView given(matrix.data(), size, size);
  if (linear.empty()) linear.resize(size);
  if (kind == Kind::qubo) Eigen::Map<Eigen::VectorXd>(linear.data(), size) += given.diagonal();
  if (kind == Kind::ising) offset -= given.trace() / 2;

  const bool each_entry_counts = kind == Kind::qubo || (kind == Kind::maxcut && is_triangular(given));
  std::vector<double> symmetric(size * size);
  Eigen::Map<Matrix> pairs(symmetric.data(), size, size);
  pairs = (given + given.transpose()) * (each_entry_counts ? 1 : 0.5);
  pairs.diagonal().setZero();
  return make_problem(kind, sense, Couplings(size, std::move(symmetric)), std::move(linear), offset);
}

}  // namespace libgpu::ising
