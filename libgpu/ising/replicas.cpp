#include "libgpu/ising/replicas.hpp"

#include <cmath>
#include <limits>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/search/costs.hpp"

namespace libgpu::ising {
namespace {

constexpr Index default_steps = 1000;

Hamiltonian checked_hamiltonian(const Problem& problem, const Settings& settings) {
  settings.check();
  require(settings.algorithm != Algorithm::annealing, "annealing has no positions and momenta, so it has no replicas");
  require(problem.variables() > 0, "the problem has no variables, so there is nothing to move");
  return Hamiltonian(problem);
}

}  // namespace

Replicas::Replicas(Context& context, const Problem& problem, const Settings& settings)
    : context_(context),
      problem_(problem),
      hamiltonian_(checked_hamiltonian(problem, settings)),
      tuning_(hamiltonian_, settings, context),
      count_(plan_bifurcation(hamiltonian_, Machine(context, false), settings.replicas).replicas),
      steps_(settings.steps > 0 ? settings.steps : default_steps),
      ensemble_(make_ensemble(context, hamiltonian_, {.replicas = count_, .drive = tuning_.drive()})) {
  ensemble_->set_gains(tuning_.gains(search::Tuner(tuning_.parameter_space(), count_, settings.seed).parameters()));
  ensemble_->scatter({.seed = settings.seed, .first_stream = 0, .spread = tuning_.spread()}, {});
}

void Replicas::run(const ProgressCallback& progress) {
  const Stopwatch watch;
  ensemble_->set_pumps(1);
  for (Schedule schedule{.total = steps_, .delta = tuning_.delta()}; schedule.first < steps_;) {
    schedule.first += pacer_.run(steps_ - schedule.first, [&](Index steps) {
      schedule.count = steps;
      ensemble_->advance(schedule);
    });
    const Progress now{.fraction = static_cast<double>(schedule.first) / static_cast<double>(steps_),
                       .seconds = watch.seconds(),
                       .value = std::numeric_limits<double>::quiet_NaN()};
    if (progress && progress(now) && schedule.first < steps_) {
      fail(Status::cancelled, "cancelled after {} of {} steps", schedule.first, steps_);
    }
  }
}

void Replicas::write(Coordinate coordinate, std::span<const float> values) {
  check_length(values.size());
  const bool positions = coordinate == Coordinate::position;
  const float limit = positions ? 1 : 1e30F;
  std::vector<float> cleaned(values.begin(), values.end());
  for (Index at = 0; at < std::ssize(values); ++at) {
    require(std::abs(values[at]) <= limit, "the {} of variable {} in replica {} is {}; it must be from {} to {}",
            positions ? "position" : "momentum", at % hamiltonian_.spins(), at / hamiltonian_.spins(), values[at],
            -limit, limit);
    cleaned[at] += 0.0F;  // Turns -0 into 0, whose spin is up.
  }
  ensemble_->write(coordinate, cleaned);
}

void Replicas::read(Coordinate coordinate, std::span<float> values) {
  check_length(values.size());
  ensemble_->read(coordinate, values);
}

Assignment Replicas::assignment(Index replica) {
  require(replica >= 0 && replica < count_, "replica is {}; it must be from 0 to {}", replica, count_ - 1);
  Assignment values = ensemble_->spins(replica);
  problem_.spins_to_values(values);
  return values;
}

void Replicas::objectives(std::span<double> objectives) {
  require(std::ssize(objectives) == count_, "there is room for {} objectives, but there are {} replicas",
          objectives.size(), count_);
  std::vector<Assignment> assignments(count_);
  for (Index replica = 0; replica < count_; ++replica) assignments[replica] = assignment(replica);
  parallel_for(context_.threads(), count_,
               [&](Index replica) { objectives[replica] = problem_.objective(assignments[replica], context_.simd()); });
}

void Replicas::check_length(std::size_t length) const {
  require(static_cast<Index>(length) == count_ * hamiltonian_.spins(),
          "{} values were given for {} replicas of {} variables", length, count_, hamiltonian_.spins());
}

}  // namespace libgpu::ising
