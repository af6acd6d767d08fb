#include <Eigen/Eigenvalues>
#include <random>

#include "libgpu/ising/dense_input.hpp"
#include "libgpu/ising/generate.hpp"
#include "libgpu/ising/spectrum.hpp"
#include "tests/ising/reference.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::ising {
namespace {

using namespace testing;

TEST(Problem, ObjectiveMatchesTheDefinitionInEveryStorage) {
  std::mt19937_64 random(1);
  for (const Kind kind : {Kind::maxcut, Kind::qubo, Kind::ising}) {
    for (const Weights weights : {Weights::small_integers, Weights::large_integers}) {
      for (const double degree : {3, 140}) {
        PlainProblem plain = random_problem(150, degree, weights, true, random());
        plain.kind = kind;
        plain.offset = 0.5;
        const Assignment values = plain.assignment(random());
        EXPECT_EQ(plain.build().objective(values, detect_simd()), plain.objective(values));
      }
    }
  }
}

TEST(Problem, AFullMatrixMeansItsQuadraticForm) {
  Eigen::Matrix<double, 3, 3, Eigen::RowMajor> matrix;
  matrix << 1, 2, 3, -4, 5, 6, 7, 0, -9;
  const std::span<const double> entries(matrix.data(), 9);
  const Eigen::Vector3d x(1, 0, 1);
  const Eigen::Vector3d s(1, -1, 1);
  EXPECT_EQ(problem_from_matrix<double>(Kind::qubo, Sense::minimize, 3, entries).objective(Assignment{1, 0, 1}),
            x.dot(matrix * x));
  EXPECT_EQ(problem_from_matrix<double>(Kind::ising, Sense::minimize, 3, entries).objective(Assignment{1, -1, 1}),
            -s.dot(matrix * s) / 2);
  EXPECT_THAT(
      error_of(Status::bad_argument, [&] { problem_from_matrix<double>(Kind::maxcut, Sense::maximize, 3, entries); }),
      HasSubstr("symmetric or triangular"));
  for (const std::vector<double>& graph : {std::vector<double>{0, 5, 5, 0}, {0, 5, 0, 0}, {9, 0, 5, 0}}) {
    EXPECT_EQ(problem_from_matrix<double>(Kind::maxcut, Sense::maximize, 2, graph).objective(Assignment{1, -1}), 5);
  }
}

TEST(Hamiltonian, FindsTheIntegersBehindScaledWeights) {
  for (const double scale : {1.0, 1e7, 0.1, 1e-300}) {
    const Problem problem = problem_from_terms(Kind::ising, Sense::minimize, 3, {{0, 1, scale}, {1, 2, -3 * scale}});
    const Hamiltonian hamiltonian(problem);
    EXPECT_TRUE(hamiltonian.integral()) << scale;
    EXPECT_EQ(hamiltonian.largest(), 3) << scale;
  }
}

using Spectra = OnTarget;
RUN_ON(Spectra, backends());

TEST_P(Spectra, AreCloseToTheTrueOnesAndInsideThemInEveryStorage) {
  for (const auto& [weights, degree] : {std::pair(Weights::ones, 20),
                                        {Weights::reals, 20},
                                        {Weights::signs, 3},
                                        {Weights::small_integers, 180},
                                        {Weights::reals, 180},
                                        {Weights::ones, 203}}) {
    SCOPED_TRACE(degree);
    const PlainProblem plain = random_problem(203, degree, weights, false, 4);
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(203, 203);
    for (const auto& [i, j, weight] : plain.terms) matrix(i, j) = matrix(j, i) = weight;
    const Problem problem = plain.build();
    const Hamiltonian hamiltonian(problem);
    const Eigen::VectorXd exact =
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(matrix / hamiltonian.unit(), Eigen::EigenvaluesOnly)
            .eigenvalues();
    const Spectrum spectrum = estimate_spectrum(hamiltonian, context(), 60);
    const double rounding = 1e-4 * exact.cwiseAbs().maxCoeff();
    EXPECT_THAT(spectrum.lowest, AllOf(Lt(0.96 * exact.minCoeff()), Gt(exact.minCoeff() - rounding)));
    EXPECT_THAT(spectrum.highest, AllOf(Gt(0.96 * exact.maxCoeff()), Lt(exact.maxCoeff() + rounding)));
  }
}

TEST(Generate, GivesTheSizeAndDegreeAskedFor) {
  EXPECT_EQ(generate_problem("complete", 50, 0, 1).couplings.pairs(), 50 * 49 / 2);
  EXPECT_EQ(generate_problem("torus", 49, 0, 1).couplings.pairs(), 2 * 49);
  EXPECT_NEAR(static_cast<double>(generate_problem("maxcut", 20'000, 6, 1).couplings.pairs()), 60'000, 1000);
  EXPECT_THAT(error_of(Status::bad_argument, [] { generate_problem("torus", 50, 0, 1); }), HasSubstr("such as 49"));
}

}  // namespace
}  // namespace libgpu::ising
