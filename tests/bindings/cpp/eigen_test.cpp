#include "gpu/eigen.hpp"

#include "tests/bindings/cpp/support.hpp"

namespace {

using namespace testing;

using CppEigen = Wrapped;
RUN_ON_BOTH(CppEigen);

TEST_P(CppEigen, ReplicasGiveTheEnergyOfTheirColumns) {
  const Eigen::MatrixXd noise = Eigen::MatrixXd::Random(30, 30);
  Eigen::MatrixXd couplings = noise + noise.transpose();
  couplings.diagonal().setZero();
  gpu::ising::Replicas replicas(context_, make_problem(gpu::ising::Kind::ising, couplings),
                                {.replicas = 5, .steps = 20});
  const Eigen::MatrixXd start = Eigen::MatrixXd::Random(30, 5);
  set_positions(replicas, start);
  EXPECT_TRUE(positions(replicas).isApprox(start, 1e-6));
  EXPECT_TRUE(replicas.run());
  const Eigen::MatrixXd spins = positions(replicas).array().sign();
  for (int at = 0; at < 5; ++at) {
    EXPECT_NEAR(replicas.objectives()[at], -0.5 * spins.col(at).dot(couplings * spins.col(at)), 1e-9);
  }
  EXPECT_THAT([&] { set_positions(replicas, start.transpose()); }, Refuses("row for each variable"));
  const auto problem = make_problem(gpu::ising::Kind::ising, couplings);
  EXPECT_THAT([&] { gpu::ising::Replicas(context_, problem, {.start = gpu::ising::Values(30, 1)}); },
              Refuses("set_positions"));
}

TEST(CppEigenProblems, ASparseMatrixMeansWhatTheDenseOneDoes) {
  using gpu::ising::Kind;
  const Eigen::MatrixXd any = Eigen::MatrixXd::Random(4, 4);
  const std::vector<Eigen::MatrixXd> matrices{any + any.transpose(), any.triangularView<Eigen::Lower>(), any};
  for (const Kind kind : {Kind::maxcut, Kind::qubo, Kind::ising}) {
    const std::int8_t low = kind == Kind::qubo ? 0 : -1;
    const gpu::ising::Values values{1, low, 1, 1};
    for (const Eigen::MatrixXd& matrix : matrices) {
      const Eigen::SparseMatrix<double> sparse = matrix.sparseView();
      if (kind == Kind::maxcut && &matrix == &matrices.back()) {
        EXPECT_THAT([&] { make_problem(kind, sparse); }, Refuses("neither"));
      } else {
        EXPECT_NEAR(make_problem(kind, sparse).evaluate(values), make_problem(kind, matrix).evaluate(values), 1e-12);
      }
    }
  }
  EXPECT_THAT([&] { make_problem(Kind::qubo, any.topRows(2)); }, Refuses("square"));
}

TEST_P(CppEigen, DoublesAndIntegersKeepTheirDigits) {
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(9, 7);
  EXPECT_TRUE(gpu::gemm::product(context_, a.transpose(), a.leftCols(3))
                  .isApprox(a.transpose().lazyProduct(a.leftCols(3)), 1e-14));
  const Eigen::MatrixX<gpu::Index> days{{20240101, 4097}};
  const gpu::Tensor tensor = to_tensor(context_, days);
  EXPECT_EQ(gpu::to_matrix<gpu::Index>(1 - (tensor * 3)), (1 - (days.array() * 3)).matrix());
  EXPECT_THAT(pow(tensor, 2).values<gpu::Index>(), testing::ElementsAre(409661688490201, 16785409));
}

TEST_P(CppEigen, ProductsTakeBlocksTransposesAndExpressions) {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(9, 7);
  const Eigen::Matrix<float, 9, 5, Eigen::RowMajor> b = Eigen::MatrixXf::Random(9, 5);
  EXPECT_TRUE(gpu::gemm::product(context_, a.transpose(), b).isApprox(a.transpose().lazyProduct(b), 1e-5F));
  EXPECT_TRUE(gpu::gemm::product(context_, a.col(1).transpose(), 2 * b)
                  .isApprox(a.col(1).transpose().lazyProduct(2 * b), 1e-5F));
  Eigen::MatrixXf c = Eigen::MatrixXf::Ones(6, 6);
  Eigen::MatrixXf expected = c;
  expected.block(1, 2, 3, 4) += a.block(2, 1, 3, 5).lazyProduct(b.block(1, 0, 5, 4));
  gpu::gemm::multiply(context_, a.block(2, 1, 3, 5), b.block(1, 0, 5, 4), c.block(1, 2, 3, 4), {.beta = 1});
  EXPECT_TRUE(c.isApprox(expected, 1e-5F));
  EXPECT_EQ(to_matrix(to_tensor(context_, a).transpose()), a.transpose());
  EXPECT_EQ(gpu::mlp::make_data(a).info().columns, 7);
}

}  // namespace
