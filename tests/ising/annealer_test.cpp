// Holds the annealing kernels to the Boltzmann distribution, and to plain float64 energies and flips.
#include "libgpu/ising/annealer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/ising/reference.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::ising {
namespace {

using namespace testing;

struct Furnace {
  Furnace(Context& context, PlainProblem given, Index replicas, Residence residence, Cooling cooling,
          const Assignment& centre = {}, Islands islands = {})
      : plain(std::move(given)), annealer(make_annealer(context, hamiltonian, replicas, residence, islands)) {
    annealer->restart({.seed = 3}, std::vector(ceil_div(replicas, annealer->group_size()), cooling), centre);
  }

  PlainProblem plain;
  Problem problem = plain.build();
  Hamiltonian hamiltonian{problem};
  std::unique_ptr<Annealer> annealer;
};

/// The most that one flip would gain.
double best_gain(const PlainProblem& plain, const Assignment& spins) {
  std::vector<double> fields = plain.linear;
  fields.resize(plain.variables);
  for (const auto& [i, j, weight] : plain.terms) {
    fields[i] += weight * spins[j];
    fields[j] += weight * spins[i];
  }
  double gain = 0;
  for (Index i = 0; i < plain.variables; ++i) gain = std::max(gain, -2 * spins[i] * fields[i]);
  return gain;
}

class Annealing : public OnTarget {
 protected:
  [[nodiscard]] std::vector<Residence> residences() const {
    if (on_cuda()) return {Residence::automatic, Residence::memory};
    return {Residence::automatic};
  }

  /// Sweeps at a temperature of 0 end in local minima, with true energies.
  void check_quench(const PlainProblem& plain, Index replicas, Index sweeps) const {
    for (const Residence residence : residences()) {
      const Furnace furnace(context(), plain, replicas, residence, {.hot = 0});
      SCOPED_TRACE(furnace.annealer->kernel());
      furnace.annealer->advance({.first = 0, .count = sweeps, .total = sweeps});
      const std::vector<double> energies = furnace.annealer->energies();
      ASSERT_EQ(std::ssize(energies), replicas);
      const double rounding = furnace.hamiltonian.integral() ? 0 : 4e-6 * static_cast<double>(plain.terms.size());
      for (const Index replica : {Index{0}, replicas / 2, replicas - 1}) {
        const Assignment spins = furnace.annealer->spins(replica);
        EXPECT_NEAR(energies[replica] * furnace.hamiltonian.unit(), plain.objective(spins), rounding);
        EXPECT_LE(best_gain(plain, spins), rounding);
      }
    }
  }
};
RUN_ON(Annealing, (std::vector<std::string>{"cpu", "cpu_avx2", "cpu_baseline", "cuda"}));

TEST_P(Annealing, ASteadyTemperatureGivesTheBoltzmannMean) {
  for (const Weights weights : {Weights::signs, Weights::reals}) {
    const PlainProblem plain = random_problem(12, 6, weights, weights == Weights::reals, 5);
    constexpr float temperature = 1.5;
    for (const Residence residence : residences()) {
      const Furnace furnace(context(), plain, 32'000, residence, {.hot = temperature});
      std::array<double, 3> moments{};
      for (const double objective : plain.brute_force()) {
        const double energy = objective / furnace.hamiltonian.unit();
        for (int power = 0; power < 3; ++power)
          moments[power] += std::pow(energy, power) * std::exp(-energy / temperature);
      }
      const double mean = moments[1] / moments[0];
      const double deviation = std::sqrt((moments[2] / moments[0]) - (mean * mean));
      // These sweeps are in the first half of the run, where nothing is recorded.
      furnace.annealer->advance({.first = 0, .count = 30, .total = 100});
      const std::vector<double> energies = furnace.annealer->energies();
      // A thousand groups at least, so this is four of their deviations.
      EXPECT_NEAR(std::reduce(energies.begin(), energies.end()) / 32'000, mean, deviation / 8)
          << furnace.annealer->kernel();
    }
  }
}

TEST_P(Annealing, QuenchesEndInLocalMinimaForEveryKindOfWeight) {
  for (const Weights weights :
       {Weights::ones, Weights::signs, Weights::small_integers, Weights::large_integers, Weights::reals}) {
    for (const bool fields : {false, true})
      check_quench(random_problem(200, fields ? 30 : 5, weights, fields, 1), 33, 24);
  }
}

TEST_P(Annealing, QuenchesEndInLocalMinimaWithRowsOfEveryLength) {
  for (const Weights weights : {Weights::signs, Weights::reals}) {
    PlainProblem plain = random_problem(2500, 3, weights, false, 2);
    int hub = 0;
    for (const int length : {8, 31, 33, 200, 300, 2400}) {
      for (int other = 10; other < 10 + length; ++other)
        plain.terms.push_back({hub, other, other % 3 == 0 ? -1.0 : 1.0});
      ++hub;
    }
    check_quench(plain, 7, 24);
  }
}

TEST_P(Annealing, QuenchesEndInLocalMinimaAtAwkwardSizes) {
  for (const Index spins : {2, 33, 2001, 7000, 60'000}) {
    for (const Index replicas : {1, 7, 1000}) {
      if (spins * replicas > 3'000'000) continue;
      for (const Weights weights : {Weights::signs, Weights::reals})
        check_quench(random_problem(spins, 6, weights, false, 3), replicas, 32);
    }
  }
}

TEST_P(Annealing, AReplicasPathDependsOnNeitherCutsNorThreadsNorCompany) {
  for (const Weights weights : {Weights::signs, Weights::reals}) {
    const auto path = [&](Index replicas, int threads, Index piece, Residence residence) {
      const auto own = open_target(GetParam(), threads);
      const Furnace furnace(*own, random_problem(150, 8, weights, false, 4), replicas, residence,
                            {.hot = 2, .octaves = -2});
      for (Index first = 0; first < 36; first += piece)
        furnace.annealer->advance({.first = first, .count = piece, .total = 36});
      (void)furnace.annealer->energies();
      return furnace.annealer->spins(35);
    };
    EXPECT_EQ(path(40, 3, 36, Residence::automatic), path(130, 1, 9, Residence::memory));
  }
}

TEST_P(Annealing, ARunStartsFromItsCentreAndStopsAtItsTarget) {
  const PlainProblem plain = random_problem(100, 6, Weights::signs, false, 6);
  Assignment centre(100, 1);
  for (int i = 0; i < 100; i += 3) centre[i] = -1;
  for (const Residence residence : residences()) {
    const Furnace furnace(context(), plain, 40, residence, {.hot = 1}, centre);
    EXPECT_THAT(furnace.annealer->energies(), Each(plain.objective(centre)));
    EXPECT_EQ(furnace.annealer->spins(39), centre);
    EXPECT_EQ(furnace.annealer->advance_until({.first = 40, .count = 10, .total = 90}, -1e9), std::nullopt);
    EXPECT_EQ(furnace.annealer->advance_until({.first = 50, .count = 40, .total = 90}, -100), 14);
    EXPECT_LE(std::ranges::min(furnace.annealer->energies()), -100);
  }
}

class PopulationAnnealing : public OnTarget {};
RUN_ON(PopulationAnnealing, (std::vector<std::string>{"cuda"}));

TEST_P(PopulationAnnealing, IslandsEndLowerAndLeaveTheOtherReplicasAlone) {
  for (const Weights weights : {Weights::signs, Weights::reals}) {
    const PlainProblem plain = random_problem(300, 6, weights, false, 7);
    const auto run = [&](Islands islands, Residence residence, Index piece) {
      const Furnace furnace(context(), plain, 350, residence,
                            {.hot = weights == Weights::signs ? 2.0F : 1.0F, .octaves = -2.5}, {}, islands);
      for (Index first = 0; first < 90; first += piece)
        furnace.annealer->advance({.first = first, .count = piece, .total = 90});
      const std::vector<double> energies = furnace.annealer->energies();
      for (const Index replica : {0, 170, 349}) {
        EXPECT_NEAR(energies[replica] * furnace.hamiltonian.unit(), plain.objective(furnace.annealer->spins(replica)),
                    1e-2);
      }
      return energies;
    };
    const Islands islands{.count = 2, .size = 160};
    const std::vector<double> alone = run({}, Residence::automatic, 90);
    const std::vector<double> selected = run(islands, Residence::automatic, 90);
    EXPECT_THAT(run(islands, Residence::memory, 9), Pointwise(DoubleNear(1e-3), selected));
    std::vector<double> sorted = alone;
    std::ranges::sort(sorted);
    for (const Index first : {0, 160}) {
      EXPECT_LT(std::reduce(&selected[first], &selected[first + 160]) / 160, sorted[sorted.size() / 4]);
    }
    // They are recorded more often, which can only find lower energies.
    Index unchanged = 0;
    for (Index replica = 320; replica < 350; ++replica) {
      EXPECT_LE(selected[replica], alone[replica]);
      unchanged += selected[replica] == alone[replica] ? 1 : 0;
    }
    EXPECT_GT(unchanged, 20);
  }
}

}  // namespace
}  // namespace libgpu::ising
