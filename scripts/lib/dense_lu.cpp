// The two LAPACK routines that Clp calls, for bundles and packages, which have no room for all of LAPACK. Clp hands the
// pivots only from the first to the second, so they are kept as Eigen gives them.
#include <Eigen/LU>

namespace {

using Matrix = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using Permutation = Eigen::Map<Eigen::PermutationMatrix<Eigen::Dynamic>>;

}  // namespace

extern "C" void dgetrf_(const int* size, const int* /*columns*/, double* entries, const int* stride, int* pivots,
                        int* singular) {
  Matrix matrix(entries, *size, *size, Eigen::OuterStride<>(*stride));
  const Eigen::PartialPivLU<Eigen::Ref<Eigen::MatrixXd>> factors(matrix);
  Eigen::VectorXi::Map(pivots, *size) = factors.permutationP().indices();
  *singular = (matrix.diagonal().array() == 0).any() ? 1 : 0;
}

extern "C" void dgetrs_(const char* transposed, const int* size, const int* /*one*/, double* entries, const int* stride,
                        int* pivots, double* values, const int* /*length*/, int* failed) {
  const Matrix factors(entries, *size, *size, Eigen::OuterStride<>(*stride));
  const Permutation order(pivots, *size);
  Eigen::VectorXd x = Eigen::VectorXd::Map(values, *size);
  if (*transposed == 'N') {
    x = order * x;
    factors.triangularView<Eigen::UnitLower>().solveInPlace(x);
    factors.triangularView<Eigen::Upper>().solveInPlace(x);
  } else {
    factors.triangularView<Eigen::Upper>().transpose().solveInPlace(x);
    factors.triangularView<Eigen::UnitLower>().transpose().solveInPlace(x);
    x = order.transpose() * x;
  }
  Eigen::VectorXd::Map(values, *size) = x;
  *failed = 0;
}
