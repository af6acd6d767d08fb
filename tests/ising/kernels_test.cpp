// Holds every kernel to a plain float64 step.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "libgpu/ising/ensemble.hpp"
#include "tests/ising/reference.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::ising {
namespace {

using namespace testing;

struct Case {
  Index spins;
  Index replicas;
  double degree;
  Weights weights;
  Layout layout;
  Drive drive = Drive::signs;
  double widest = 0;  ///< If not 0, the first weight, and the negative of the last.
};

PlainProblem problem_of(const Case& shape) {
  PlainProblem plain = random_problem(shape.spins, shape.degree, shape.weights, true, shape.spins + shape.replicas);
  if (shape.widest != 0) {
    plain.terms.front().weight = shape.widest;
    plain.terms.back().weight = -shape.widest;
  }
  return plain;
}

struct State {
  std::vector<float> x;
  std::vector<float> y;
  std::vector<float> q;  ///< Empty unless the drive is rounded.
  bool operator==(const State&) const = default;
};

class Rig {
 public:
  Rig(Context& context, const Case& shape)
      : shape_(shape),
        plain_(problem_of(shape)),
        problem_(plain_.build()),
        hamiltonian_(problem_),
        ensemble_(make_ensemble(context, hamiltonian_, {shape.replicas, shape.drive, shape.layout})) {
    // Each replica has its own parameters, with forces of about one so that some spins reach the walls.
    const double xi = 1 / (std::sqrt(std::min(shape.degree, static_cast<double>(shape.spins))) *
                           std::max(1.0, hamiltonian_.largest() / 2));
    for (Index replica = 0; replica < shape.replicas; ++replica) {
      const float dt = 0.5F + (0.05F * static_cast<float>(replica % 11));
      gains_.push_back({.dt = dt,
                        .push = dt * static_cast<float>(xi),
                        .drift = dt * delta,
                        .heat = replica % 3 == 0 ? 0 : 0.06F * dt,
                        .control = 0.15F * static_cast<float>(replica % 7),
                        .threshold = 0.25F * static_cast<float>((replica + 2) % 4)});
    }
    ensemble_->set_gains(gains_);
    ensemble_->scatter({.seed = 5, .first_stream = 0, .spread = 1}, {});
    ensemble_->set_pumps(0.7F);
  }

  Ensemble& ensemble() { return *ensemble_; }
  void advance(Index first, Index count) {
    ensemble_->advance({.first = first, .count = count, .total = total, .delta = delta});
  }

  State state() {
    State now{
        std::vector<float>(shape_.spins * shape_.replicas), std::vector<float>(shape_.spins * shape_.replicas), {}};
    ensemble_->read(Coordinate::position, now.x);
    ensemble_->read(Coordinate::momentum, now.y);
    if (shape_.drive == Drive::rounded) {
      now.q.resize(now.x.size());
      ensemble_->read(Coordinate::pump, now.q);
    }
    return now;
  }

  /// All of a few replicas, and of many those at both ends and a spread between.
  [[nodiscard]] std::vector<Index> sampled_replicas() const {
    const Index affordable = std::clamp<Index>(20'000'000 / (std::ssize(plain_.terms) + shape_.spins), 3, 200);
    std::vector<Index> sample{shape_.replicas - 1};
    for (Index replica = 0; replica < shape_.replicas - 1; replica += (shape_.replicas / affordable) | 1)
      sample.push_back(replica);
    return sample;
  }

  void expect_step(const State& before, const State& after, Index step) const {
    for (const Index replica : sampled_replicas()) {
      const Index first = replica * shape_.spins;
      const auto drive = [&](Index i) {
        const double x = before.x[first + i];
        if (shape_.drive == Drive::rounded && std::abs(x) < gains_[replica].threshold) return 0.0;
        return shape_.drive == Drive::positions ? x : std::copysign(1.0, x);
      };
      std::vector<double> fields = plain_.linear;
      std::vector<double> squares(shape_.spins);
      for (const auto& [i, j, weight] : plain_.terms) {
        fields[i] += weight * drive(j);
        fields[j] += weight * drive(i);
        squares[i] += weight * weight;
        squares[j] += weight * weight;
      }
      const auto [dt, push, drift, heat, control, threshold] = gains_[replica];
      for (Index i = 0; i < shape_.spins; ++i) {
        double pump = static_cast<double>(step) / (total - 1);
        if (shape_.drive == Drive::rounded) {
          const double q = before.q[first + i];
          pump = 1 - (q - ((1 - (control * std::pow(before.x[first + i], 2))) * q / static_cast<double>(total - step)));
          if (std::abs(1 - pump - after.q[first + i]) > 2e-7)
            FAIL() << "the pump of spin " << i << " in replica " << replica;
        }
        const double old_y = before.y[first + i];
        double y = old_y + (dt * (pump - delta) * before.x[first + i]) + (push * fields[i] / hamiltonian_.unit());
        double x = before.x[first + i] + (drift * y);
        const double tolerance = 2e-6 + (push * std::sqrt(squares[i]) / hamiltonian_.unit() * field_error());
        // So near a wall, rounding may put the kernel on its other side.
        if (std::abs(std::abs(x) - 1) < 2 * tolerance) continue;
        if (std::abs(x) > 1) y = 0;
        x = std::clamp(x, -1.0, 1.0);
        y += heat * old_y;
        if (std::abs(after.x[first + i] - x) <= 2 * tolerance && std::abs(after.y[first + i] - y) <= tolerance)
          continue;
        FAIL() << fmt::format("step {}, replica {}, spin {}: x {} and y {} should be {} and {}", step, replica, i,
                              after.x[first + i], after.y[first + i], x, y);
      }
    }
  }

  void expect_energies() {
    const State now = state();
    const std::vector<double> energies = ensemble_->energies();
    ASSERT_EQ(std::ssize(energies), shape_.replicas);
    const auto size = static_cast<double>(std::ssize(plain_.terms) + shape_.spins);
    for (const Index replica : sampled_replicas()) {
      const Assignment spins = ensemble_->spins(replica);
      for (Index i = 0; i < shape_.spins; ++i) ASSERT_EQ(spins[i], now.x[(replica * shape_.spins) + i] < 0 ? -1 : 1);
      const double rounding = shape_.weights == Weights::reals || plain_.terms.empty() ? 5e-4 * std::sqrt(size) : 0;
      ASSERT_NEAR(energies[replica] * hamiltonian_.unit(), plain_.objective(spins), rounding) << "replica " << replica;
    }
  }

 private:
  /// Relative to the length of the row. Integers times signs are exact; tensor cores round the rest as documented.
  [[nodiscard]] double field_error() const {
    const bool tensor_cores = ensemble_->kernel() == "cuda-dense-tensor-core";
    if (shape_.drive == Drive::positions) return tensor_cores ? 1.5e-2 : 2e-5;
    if (shape_.weights == Weights::reals) return tensor_cores ? 3e-4 : 4e-5;
    return 1e-6;
  }

  static constexpr Index total = 600;
  static constexpr float delta = 1.125F;
  Case shape_;
  PlainProblem plain_;
  Problem problem_;
  Hamiltonian hamiltonian_;
  std::unique_ptr<Ensemble> ensemble_;
  std::vector<Gains> gains_;
};

class Kernels : public OnTarget {
 protected:
  /// Single steps follow the reference, and a run of several in one call gives the same bits as those steps.
  void check(const Case& shape) {
    Rig rig(context(), shape);
    SCOPED_TRACE(fmt::format("{}: {} spins, {} replicas, degree {}, weights {}, drive {}", rig.ensemble().kernel(),
                             shape.spins, shape.replicas, shape.degree, static_cast<int>(shape.weights),
                             static_cast<int>(shape.drive)));
    constexpr Index first = 254;  // So that the run crosses a refresh of the CPU's running sums.
    constexpr Index steps = 3;
    const State start = rig.state();
    State before = start;
    for (Index step = first; step < first + steps; ++step) {
      rig.advance(step, 1);
      State after = rig.state();
      rig.expect_step(before, after, step);
      before = std::move(after);
    }
    rig.expect_energies();

    rig.ensemble().write(Coordinate::position, start.x);
    rig.ensemble().write(Coordinate::momentum, start.y);
    rig.ensemble().set_pumps(0.7F);
    rig.advance(first, steps);
    EXPECT_TRUE(rig.state() == before);
  }

  [[nodiscard]] std::vector<Layout> layouts() const {
    if (on_cuda()) return {Layout::dense, Layout::sparse, Layout::sparse_in_memory};
    return {Layout::dense, Layout::sparse};
  }
};
RUN_ON(Kernels, kernel_sets());

TEST_P(Kernels, FollowTheReferenceForEveryKindOfWeightAndDrive) {
  for (const Layout layout : layouts()) {
    for (const Drive drive : {Drive::signs, Drive::rounded, Drive::positions}) {
      for (const Weights weights :
           {Weights::ones, Weights::signs, Weights::small_integers, Weights::large_integers, Weights::reals}) {
        // Rows longer than 127 would overflow a byte.
        check({.spins = 300, .replicas = 70, .degree = 280, .weights = weights, .layout = layout, .drive = drive});
      }
    }
  }
}

TEST_P(Kernels, FollowTheReferenceWhereAWeightNeedsAnotherByte) {
  // The largest numbers of one, two and three signed digits, and the next.
  for (const double widest : {0x7f, 0x80, 0x7f7f, 0x7f80, 0x7f7f7f, 0x7f7f80}) {
    SCOPED_TRACE(widest);
    for (const Drive drive : {Drive::signs, Drive::rounded, Drive::positions})
      check({70, 9, 20, Weights::small_integers, Layout::dense, drive, widest});
  }
  // Rows of real weights are scaled one by one.
  for (const Drive drive : {Drive::signs, Drive::positions})
    check({70, 9, 20, Weights::reals, Layout::dense, drive, 64});
}

// The smallest cases that take the remaining paths through shared memory, and so can run under a race checker.
TEST_P(Kernels, FollowTheReferenceWithEveryUseOfSharedMemory) {
  check({.spins = 1100, .replicas = 3, .degree = 20, .weights = Weights::small_integers, .layout = Layout::dense});
  check({.spins = 4100, .replicas = 3, .degree = 20, .weights = Weights::ones, .layout = Layout::dense});
  check({.spins = 130, .replicas = 8500, .degree = 20, .weights = Weights::ones, .layout = Layout::dense});
  check({1100, 3, 20, Weights::small_integers, Layout::dense, Drive::rounded});
  for (const Drive drive : {Drive::signs, Drive::rounded}) check({1030, 3, 1030, Weights::signs, Layout::dense, drive});
  check({2050, 3, 2050, Weights::signs, Layout::dense, Drive::rounded});  // Its drive streams through the chip.
  check({130, 8500, 20, Weights::signs, Layout::dense, Drive::rounded});
  for (const Index replicas : {150, 300, 600}) {
    for (const Weights weights : {Weights::signs, Weights::reals}) {
      check({.spins = replicas == 150 ? 1100 : 90,
             .replicas = replicas,
             .degree = 3,
             .weights = weights,
             .layout = Layout::sparse});
      check({replicas == 150 ? 1100 : 90, replicas / 2, 3, weights, Layout::sparse, Drive::rounded});
    }
  }
}

TEST_P(Kernels, FollowTheReferenceAtAwkwardSizes) {
  for (const Layout layout : layouts()) {
    for (const Index spins : {1, 33, 2001, 7000}) {
      for (const Index replicas : {1, 7, 1000}) {
        // The lower SIMD levels share all their indexing with the best one.
        if (GetParam().starts_with("cpu_") && spins * replicas > 100'000) continue;
        const double degree = layout == Layout::dense && spins <= 2001 ? static_cast<double>(spins) : 12;
        check({.spins = spins, .replicas = replicas, .degree = degree, .weights = Weights::signs, .layout = layout});
        if (on_cuda() || spins * replicas < 100'000)
          check({spins, replicas, degree, Weights::signs, layout, Drive::rounded});
        if (!on_cuda() && layout == Layout::dense && spins * replicas > 100'000) continue;
        check({.spins = spins, .replicas = replicas, .degree = 12, .weights = Weights::reals, .layout = layout});
        check({spins, replicas, 12, Weights::small_integers, layout, Drive::positions});
      }
    }
  }
}

TEST_P(Kernels, FollowTheReferenceBeyondWhatTheChipHolds) {
  if (on_cuda()) {
    check({.spins = 17'100, .replicas = 130, .degree = 6, .weights = Weights::signs, .layout = Layout::dense});
    check({17'100, 130, 6, Weights::signs, Layout::dense, Drive::rounded});
    check({8192, 140, 6, Weights::signs, Layout::sparse, Drive::rounded});
    check({.spins = 300, .replicas = 6000, .degree = 50, .weights = Weights::reals, .layout = Layout::dense});
  }
  for (const Index spins : {4000, 16'384, 16'385}) {
    check({.spins = spins, .replicas = 140, .degree = 6, .weights = Weights::small_integers, .layout = Layout::sparse});
  }
}

TEST_P(Kernels, StopWhereAReplicaIsSeenAtTheTarget) {
  for (const Layout layout : layouts()) {
    const Case shape{60, 5, 8, Weights::signs, layout, Drive::rounded};
    const Schedule run{.first = 280, .count = 140, .total = 600};
    Rig plain(context(), shape);
    plain.ensemble().advance({.first = 280, .count = 20, .total = 600});
    const double lowest = std::ranges::min(plain.ensemble().energies());

    Rig watched(context(), shape);
    EXPECT_EQ(watched.ensemble().advance_until(run, lowest), 20);
    EXPECT_TRUE(watched.state() == plain.state());
    const Schedule rest{.first = 300, .count = 120, .total = 600};
    EXPECT_EQ(watched.ensemble().advance_until(rest, -1e9), std::nullopt);
    plain.ensemble().advance(rest);
    EXPECT_TRUE(watched.state() == plain.state());
  }
}

TEST_P(Kernels, GiveAReplicaTheSamePathWhateverRunsBesideIt) {
  for (const Layout layout : layouts()) {
    for (const Weights weights : {Weights::signs, Weights::reals}) {
      const PlainProblem plain = random_problem(1100, 80, weights, true, 3);
      const Problem problem = plain.build();
      const Hamiltonian hamiltonian(problem);
      const auto path = [&](Index replicas, int threads) {
        const auto own = open_target(GetParam(), threads);
        const auto ensemble = make_ensemble(*own, hamiltonian, {replicas, Drive::signs, layout});
        ensemble->set_gains(std::vector(replicas, Gains{.dt = 1, .push = 0.1F, .drift = 1, .heat = 0.05F}));
        ensemble->scatter({.seed = 9}, {});
        ensemble->advance({.first = 0, .count = 40, .total = 40});
        return ensemble->spins(4);
      };
      EXPECT_EQ(path(5, 3), path(on_cuda() ? 1100 : 130, 1));
    }
  }
}

class GpuKernels : public OnTarget {};
RUN_ON(GpuKernels, (std::vector<std::string>{"cuda", "cuda_portable"}));

TEST_P(GpuKernels, DitheredFieldsAreNearInEachStepAndFarNearerOnAverage) {
  constexpr Index steps = 64;
  for (const auto& [spins, weights, drive] : {std::tuple(200, Weights::reals, Drive::signs),
                                              {1100, Weights::reals, Drive::rounded},
                                              {200, Weights::large_integers, Drive::rounded}}) {
    const PlainProblem plain = random_problem(spins, 150, weights, true, 1);
    const Problem problem = plain.build();
    const Hamiltonian hamiltonian(problem);
    const auto ensemble = make_ensemble(context(), hamiltonian, {1, drive, Layout::dense, true});
    // With no drift and no time step, the positions stand still, and each step adds the field to the momentum.
    ensemble->set_gains(std::vector{Gains{.push = 1, .threshold = 0.3F}});
    ensemble->scatter({.seed = 2, .spread = 1}, {});
    std::vector<float> x(spins);
    ensemble->read(Coordinate::position, x);
    std::vector<double> fields = plain.linear;
    const auto drive_at = [&, kind = drive](Index i) {
      return kind == Drive::rounded && std::abs(x[i]) < 0.3F ? 0 : std::copysign(1.0, x[i]);
    };
    for (const auto& [i, j, weight] : plain.terms) {
      fields[i] += weight * drive_at(j);
      fields[j] += weight * drive_at(i);
    }
    const auto error_over = [&](Index first, Index count) {
      std::vector<float> y(x.size());
      ensemble->write(Coordinate::momentum, y);
      ensemble->advance({.first = first, .count = count, .total = 1000});
      ensemble->read(Coordinate::momentum, y);
      double misses = 0;
      double squares = 0;
      for (std::size_t i = 0; i < y.size(); ++i) {
        misses += std::pow((y[i] * hamiltonian.unit() / static_cast<double>(count)) - fields[i], 2);
        squares += fields[i] * fields[i];
      }
      return std::sqrt(misses / squares);
    };
    for (Index step = 5; step < 9; ++step) EXPECT_THAT(error_over(step, 1), AllOf(Gt(2e-3), Lt(6e-2))) << spins;
    EXPECT_LT(error_over(5, steps), 3e-3) << spins;
    EXPECT_NEAR(ensemble->energies()[0] * hamiltonian.unit(), plain.objective(ensemble->spins(0)),
                weights == Weights::reals ? 0.2 : 0);
  }
}

TEST_P(GpuKernels, SelectionCopiesTheBetterOfEachPairWithinAnIsland) {
  const PlainProblem plain = random_problem(90, 20, Weights::signs, true, 4);
  const Problem problem = plain.build();
  const Hamiltonian hamiltonian(problem);
  for (const Layout layout : {Layout::dense, Layout::sparse}) {
    // One selection follows step 100, and the step after it shows whether all of the state was copied.
    const auto run = [&](Islands islands, bool watched) {
      const auto ensemble = make_ensemble(context(), hamiltonian, {25, Drive::rounded, layout, false, islands});
      ensemble->set_gains(
          std::vector(25, Gains{.dt = 1, .push = 0.1F, .drift = 1, .control = 0.3F, .threshold = 0.5F}));
      ensemble->scatter({.seed = 9, .spread = 1}, {});
      const Schedule until_selection{.first = 0, .count = 100, .total = 190};
      watched ? void(ensemble->advance_until(until_selection, -1e9)) : ensemble->advance(until_selection);
      const std::vector<double> energies = ensemble->energies();
      ensemble->advance({.first = 100, .count = 1, .total = 190});
      std::vector<float> x(25 * plain.variables);
      ensemble->read(Coordinate::position, x);
      std::vector<std::pair<double, std::vector<float>>> replicas;
      for (auto first = x.begin(); first != x.end(); first += plain.variables)
        replicas.push_back({energies[replicas.size()], {first, first + plain.variables}});
      return replicas;
    };
    const auto alone = run({}, false);
    const auto selected = run({.count = 2, .size = 10}, false);
    EXPECT_EQ(run({.count = 2, .size = 10}, true), selected);
    for (Index replica = 0; replica < 25; ++replica) {
      const Index source = std::ranges::find(alone, selected[replica]) - alone.begin();
      EXPECT_EQ(source / 10, replica / 10);
      EXPECT_LE(selected[replica].first, alone[replica].first);
      EXPECT_EQ(std::ranges::count(selected, selected[replica]), replica < 20 ? 2 : 1);
    }
  }
}

}  // namespace
}  // namespace libgpu::ising
