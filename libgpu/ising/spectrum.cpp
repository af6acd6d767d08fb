#include "libgpu/ising/spectrum.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "libgpu/core/progress.hpp"
#include "libgpu/core/random.hpp"

namespace libgpu::ising {
namespace {

constexpr int iterations = 20;
constexpr int fewest_iterations = 5;

/// The symmetric tridiagonal matrix that Lanczos builds. `beside[i]` joins rows i - 1 and i.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside{0};

  /// The number of eigenvalues below a value, by the Sturm sequence.
  [[nodiscard]] std::size_t eigenvalues_below(double bound) const {
    std::size_t count = 0;
    double pivot = 1;
    for (std::size_t i = 0; i < diagonal.size(); ++i) {
      pivot = diagonal[i] - bound - (beside[i] * beside[i] / pivot);
      if (pivot == 0) pivot = 1e-200;
      if (pivot < 0) ++count;
    }
    return count;
  }

  /// By bisection, which spares every build the long compilation of Eigen's solver.
  [[nodiscard]] double eigenvalue(std::size_t rank, double radius) const {
    double low = -radius;
    double high = radius;
    for (int halving = 0; halving < 60; ++halving) {
      const double middle = std::midpoint(low, high);
      (eigenvalues_below(middle) > rank ? high : low) = middle;
    }
    return high;
  }
};

/// A shorter residual means that the vectors so far span all that the start can reach.
double least_residual(const Hamiltonian& hamiltonian) { return 3e-3 * hamiltonian.largest(); }

/// A GPU holds a copy of the couplings for a moment. That is left out where memory could be short.
bool suits_gpu(Context& context, const Hamiltonian& hamiltonian) {
  constexpr Index share_of_memory = 64;
  const Index bytes = hamiltonian.couplings().with_storage(
      [](const auto& weights, const std::vector<Index>& /*starts*/, const std::vector<std::int32_t>& columns) {
        return static_cast<Index>(std::span(weights).size_bytes() + std::span(columns).size_bytes());
      });
  return context.backend() == Backend::cuda && context.pool().limit() == 0 &&
         bytes < context.device().memory / share_of_memory;
}

Tridiagonal reduce_on_gpu(const Hamiltonian& hamiltonian, Context& context, const Eigen::VectorXd& start) {
  const std::vector<double> entries = cuda_lanczos(context, hamiltonian, {start.begin(), start.end()}, iterations);
  Tridiagonal reduced;
  for (std::size_t at = 1; at < entries.size(); at += 2) {
    reduced.diagonal.push_back(entries[at]);
    if (entries[at + 1] < least_residual(hamiltonian)) break;
    reduced.beside.push_back(entries[at + 1]);
  }
  return reduced;
}

Tridiagonal reduce_on_host(const Hamiltonian& hamiltonian, const Context& context, Eigen::VectorXd current,
                           double seconds) {
  const Stopwatch watch;
  const Index size = hamiltonian.spins();
  Eigen::VectorXd previous = Eigen::VectorXd::Zero(size);
  Eigen::VectorXd next(size);
  std::vector<std::int16_t> levels(size);

  Tridiagonal reduced;
  for (int iteration = 0; iteration < iterations && (iteration < fewest_iterations || watch.seconds() < seconds);
       ++iteration) {
    // Twelve bits of the vector are plenty, and make the product with a matrix of bytes several times as fast.
    const double step = current.lpNorm<Eigen::Infinity>() / 2047;
    std::ranges::transform(current, levels.begin(), [&](double value) { return nearest_integer(value / step); });
    hamiltonian.couplings().multiply(levels, {next.data(), levels.size()}, context.simd(), context.threads());
    next = (next / hamiltonian.divisor() * step) - (reduced.beside.back() * previous);
    reduced.diagonal.push_back(next.dot(current));
    next -= reduced.diagonal.back() * current;
    const double norm = next.norm();
    if (norm < least_residual(hamiltonian)) break;
    reduced.beside.push_back(norm);
    previous.swap(current);
    current = next / norm;
  }
  return reduced;
}

}  // namespace

Spectrum estimate_spectrum(const Hamiltonian& hamiltonian, Context& context, double seconds) {
  if (hamiltonian.couplings().pairs() == 0) return {};
  const RandomStream random(0, 0);
  Eigen::VectorXd start =
      Eigen::VectorXd::NullaryExpr(hamiltonian.spins(), [&](Index i) { return double{random.centered(i)}; });
  start.normalize();
  const Tridiagonal reduced = suits_gpu(context, hamiltonian)
                                  ? reduce_on_gpu(hamiltonian, context, start)
                                  : reduce_on_host(hamiltonian, context, std::move(start), seconds);
  // With an empty diagonal, each end is at least as far from zero as the largest coupling.
  const double radius = hamiltonian.largest_row_sum();
  return {.lowest = std::min(reduced.eigenvalue(0, radius), -hamiltonian.largest()),
          .highest = std::max(reduced.eigenvalue(reduced.diagonal.size() - 1, radius), hamiltonian.largest())};
}

}  // namespace libgpu::ising
