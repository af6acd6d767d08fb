#include "libgpu/ising/search/costs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/memetic/memetic_search.hpp"
#include "libgpu/ising/walkers.hpp"

namespace libgpu::ising {
namespace {

struct Size {
  explicit Size(const Hamiltonian& hamiltonian)
      : spins(static_cast<double>(hamiltonian.spins())),
        entries(2 * static_cast<double>(hamiltonian.couplings().pairs())),
        signs(hamiltonian.integral() && hamiltonian.largest() <= 1) {}

  double spins;
  double entries;
  bool signs;  ///< Whether every coupling is 1 or -1.
};

/// On a GPU, setting up and the waits of a round outweigh a short run. So the first lasts about `cost`, within limits.
Index first_steps(const Machine& machine, double step_cost, double cost, Index fewest, Index most) {
  return machine.gpu ? std::clamp(static_cast<Index>(cost / step_cost), fewest, most) : fewest;
}

Plan make_plan(Approach approach, Index replicas, double setup_cost, double step_cost, Index steps) {
  return {.approach = approach, .replicas = replicas, .arm = {{name_of(approach), steps}, setup_cost, step_cost}};
}

Plan plan_annealing(const Hamiltonian& hamiltonian, const Machine& machine, Index replicas) {
  const Size size(hamiltonian);
  const auto processors = static_cast<double>(machine.processors);
  double step_cost = 0;
  if (machine.gpu) {
    const bool unit = has_unit_couplings(hamiltonian);
    const double group = unit ? 32 : 8;
    // A group takes one multiprocessor this long, and each colour is a wait that only other groups can fill.
    const double busy = ((unit ? 1e-4 : 2.25e-4) * size.entries) + (1e-3 * size.spins);
    const double colours = 2 + (size.entries / size.spins * std::max(0.35, hamiltonian.couplings().density()));
    const double waits = 0.625 * colours;
    constexpr double most_on_chip = 32'768;
    const bool on_chip = size.spins <= most_on_chip;
    if (replicas == 0) {
      const double groups = on_chip ? processors * std::clamp(std::floor(waits / busy), 1.0, 4.0)
                                    : std::clamp(4e6 / size.spins, 1.0, 32.0);
      replicas = static_cast<Index>(group) * static_cast<Index>(groups);
    }
    const double groups = std::ceil(static_cast<double>(replicas) / group);
    step_cost =
        on_chip ? waits + (busy * std::ceil(groups / processors)) : (3 * colours) + (4 * busy * groups / processors);
  } else {
    const Index lanes = size.spins * processors > 2e6 ? 16 : 64;
    if (replicas == 0) replicas = lanes * (machine.exact ? machine.processors : 4);
    const double group = size.signs ? (1e-3 * size.entries) + (8e-3 * size.spins) + 0.5
                                    : (3.5e-3 * size.entries) + (4e-2 * size.spins) + 0.5;
    step_cost = group * std::max(0.5, static_cast<double>(replicas) / 64 / processors);
  }
  const double setup_cost = (machine.gpu ? 300 : 50) + (0.04 * size.entries) + (0.05 * size.spins);
  return make_plan(Approach::annealing, replicas, setup_cost, step_cost,
                   first_steps(machine, step_cost, 2500, 32, 128));
}

Plan plan_walking(const Hamiltonian& hamiltonian, const Machine& machine, Index replicas) {
  // A run's length doubles from the first to the most moves for each spin, and then only the pool improves.
  constexpr Index first_moves_per_spin = 4;
  constexpr Index most_moves_per_spin = 64;
  const Size size(hamiltonian);
  if (replicas == 0) replicas = machine.processors * std::clamp<Index>(8000 / hamiltonian.spins(), 2, 8);
  const double move_cost = 1.5 + (1e-4 * size.spins * static_cast<double>(ceil_div(replicas, machine.processors)));
  const auto steps_for = [&](Index length) { return ceil_div(length * hamiltonian.spins(), Walkers::moves_per_step); };
  Plan plan = make_plan(Approach::walking, replicas, 1000 + (3e-3 * size.spins * size.spins),
                        Walkers::moves_per_step * move_cost, steps_for(first_moves_per_spin));
  plan.arm.most_steps = steps_for(most_moves_per_spin);
  plan.arm.refines = true;
  plan.arm.share = has_unit_couplings(hamiltonian) ? search::least_share : looks_penalised(hamiltonian) ? 1 : 1.0 / 4;
  return plan;
}

}  // namespace

Machine::Machine(const Context& context, bool exact_threads)
    : gpu(context.backend() == Backend::cuda),
      processors(exact_threads ? context.threads() : 2),
      ranks(exact_threads ? context.communicator().ranks() : 1),
      exact(exact_threads) {
  if (gpu) processors = context.device().processors;
}

Plan plan_bifurcation(const Hamiltonian& hamiltonian, const Machine& machine, Index replicas) {
  const Size size(hamiltonian);
  const double work =
      (30 * size.spins) +
      (std::min(size.entries, (machine.gpu ? 0.06 : 0.1) * size.spins * size.spins) * (size.signs ? 1 : 4));
  const double each = work / ((machine.gpu ? 4.5e5 : 0.35e5) * static_cast<double>(machine.processors));
  if (replicas == 0) {
    // A large problem gains more from longer runs than from more of them.
    constexpr double wanted_steps = 4000;
    const double affordable = machine.default_cost() / (wanted_steps * each);
    const double most =
        machine.gpu ? 1024 : std::max(machine.exact ? 64.0 : 256.0, 16.0 * static_cast<double>(machine.processors));
    replicas = static_cast<Index>(
        std::bit_floor(static_cast<std::uint64_t>(std::clamp(affordable, machine.gpu ? 32.0 : 16.0, most))));
  }
  const double step_cost =
      std::max(machine.gpu ? 3.0 : 1.0, each * static_cast<double>(std::max<Index>(replicas, machine.gpu ? 128 : 16)));
  const double setup_cost = (20 * pass_cost(hamiltonian.couplings())) +
                            (machine.gpu ? 1500 : 100 + (1e-2 * size.spins * static_cast<double>(replicas)));
  return make_plan(Approach::bifurcation, replicas, setup_cost, step_cost,
                   first_steps(machine, step_cost, 4000, 160, 640));
}

std::vector<Plan> plan_methods(const Hamiltonian& hamiltonian, const Settings& settings, const Machine& machine,
                               double most_cost) {
  const bool both = settings.allow_all_methods();
  std::vector<Plan> plans;
  if (settings.algorithm != Algorithm::annealing)
    plans.push_back(plan_bifurcation(hamiltonian, machine, settings.replicas));
  if (both || settings.algorithm == Algorithm::annealing) {
    plans.push_back(plan_annealing(hamiltonian, machine, settings.replicas));
  }
  if (both) {
    // A sweep does more than a step of bifurcation, copes better with fields, and on a GPU moves more replicas.
    const double worth = (hamiltonian.has_fields() ? 30 : 4) * (machine.gpu ? 2.5 : 1);
    search::Arm& bifurcation = plans[0].arm;
    search::Arm& annealing = plans[1].arm;
    // Setting up cannot be cut short.
    const bool annealing_leads = annealing.step_cost < worth * bifurcation.step_cost &&
                                 annealing.setup_cost < std::max(most_cost / 2, 2 * bifurcation.setup_cost);
    // Population annealing is seldom beaten on a sparse graph.
    const bool sure = annealing_leads && machine.gpu && MemeticSearch::recombines(hamiltonian.couplings());
    const double first_share_of_the_other = sure ? search::least_share : 1.0 / 8;
    (annealing_leads ? bifurcation : annealing).share = first_share_of_the_other;
  }
  // A sparse graph gains more from the replicas that the host recombines.
  if (both && machine.gpu && settings.steps == 0 && hamiltonian.spins() <= Walkers::most_spins &&
      !MemeticSearch::recombines(hamiltonian.couplings())) {
    plans.push_back(plan_walking(hamiltonian, machine, settings.replicas));
  }
  for (Plan& plan : plans) {
    if (settings.steps > 0) plan.arm.steps = settings.steps;
    if (settings.replicas == 0) plan.replicas *= machine.ranks;
  }
  return plans;
}

double pass_cost(const Couplings& couplings) {
  const auto spins = static_cast<double>(couplings.size());
  return (3e-3 * spins) +
         (couplings.bytes() == nullptr ? 2e-3 * static_cast<double>(couplings.pairs()) : 3e-5 * spins * spins);
}

}  // namespace libgpu::ising
