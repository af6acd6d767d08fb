#include "libgpu/ising/search/costs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "libgpu/ising/annealer.hpp"

namespace libgpu::ising {
namespace {

struct Size {
  explicit Size(const Model& model)
      : spins(static_cast<double>(model.spins())),
        entries(2 * static_cast<double>(model.couplings().pairs())),
        signs(model.integral() && model.largest() <= 1) {}

  double spins;
  double entries;
  bool signs;  ///< Whether every coupling is 1 or -1.
};

/// A round on a card has a few waits and copies, which its steps should outweigh.
Index first_steps(const Machine& machine, double step_cost, Index fewest) {
  constexpr double overhead = 200;
  return machine.card ? std::clamp(static_cast<Index>(overhead / step_cost), fewest, 4 * fewest) : fewest;
}

}  // namespace

Machine::Machine(const Context& context, bool exact_threads)
    : card(context.backend() == Backend::cuda),
      processors(exact_threads ? context.threads() : 2),
      ranks(exact_threads ? context.team().ranks() : 1),
      exact(exact_threads) {
  if (card) processors = context.device().processors;
}

Plan plan_bifurcation(const Model& model, const Machine& machine, Index replicas) {
  const Size size(model);
  const double work =
      (30 * size.spins) +
      (std::min(size.entries, (machine.card ? 0.06 : 0.1) * size.spins * size.spins) * (size.signs ? 1 : 4));
  const double each = work / ((machine.card ? 4.5e5 : 0.35e5) * static_cast<double>(machine.processors));
  if (replicas == 0) {
    // A large problem gains more from longer runs than from more of them.
    constexpr double wanted_steps = 4000;
    const double affordable = machine.default_cost() / (wanted_steps * each);
    const double most =
        machine.card ? 1024 : std::max(machine.exact ? 64.0 : 256.0, 16.0 * static_cast<double>(machine.processors));
    replicas = static_cast<Index>(
        std::bit_floor(static_cast<std::uint64_t>(std::clamp(affordable, machine.card ? 32.0 : 16.0, most))));
  }
  const double step_cost = std::max(machine.card ? 3.0 : 1.0,
                                    each * static_cast<double>(std::max<Index>(replicas, machine.card ? 128 : 16)));
  return {.replicas = replicas,
          .setup_cost = (20 * pass_cost(model.couplings())) +
                        (machine.card ? 1500 : 100 + (1e-2 * size.spins * static_cast<double>(replicas))),
          .step_cost = step_cost,
          .first_steps = first_steps(machine, step_cost, 160)};
}

Plan plan_annealing(const Model& model, const Machine& machine, Index replicas) {
  const Size size(model);
  const auto processors = static_cast<double>(machine.processors);
  double step_cost = 0;
  if (machine.card) {
    const bool unit = has_unit_couplings(model);
    const double group = unit ? 32 : 8;
    // A group takes one multiprocessor this long, and each colour is a wait that only other groups can fill.
    const double busy = ((unit ? 1e-4 : 2.25e-4) * size.entries) + (1e-3 * size.spins);
    const double colours = 2 + (size.entries / size.spins * std::max(0.35, model.couplings().density()));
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
  return {.replicas = replicas,
          .setup_cost = (machine.card ? 300 : 50) + (0.04 * size.entries) + (0.05 * size.spins),
          .step_cost = step_cost,
          .first_steps = first_steps(machine, step_cost, 32)};
}

double pass_cost(const Couplings& couplings) {
  const auto spins = static_cast<double>(couplings.size());
  return (3e-3 * spins) +
         (couplings.bytes() == nullptr ? 2e-3 * static_cast<double>(couplings.pairs()) : 3e-5 * spins * spins);
}

}  // namespace libgpu::ising
