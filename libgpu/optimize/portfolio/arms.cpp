// The priors reflect how often each method found the best solution on public instances of each kind.
#include "libgpu/optimize/portfolio/arms.hpp"

#include <algorithm>

#include "libgpu/optimize/portfolio/cores.hpp"

namespace libgpu::optimize {
namespace {

/// How many copies of a method are worth their memory, if each takes so many bytes.
int affordable_copies(Index bytes) {
  return static_cast<int>(std::clamp<Index>((Index{32} << 20) / (bytes + 1), 1, 4096));
}
/// For a method that presolves parts of the instance.
int affordable_presolves(const Instance& instance) { return affordable_copies(100 * instance.nonzeros()); }

/// Whether the rows only count literals and none is an equality, as in covers, packings and clauses.
bool is_cover(const Prepared& prepared) {
  const auto equality = [](const Row& row) { return row.lower == row.upper; };
  return prepared.coverer != nullptr && std::ranges::none_of(prepared.presolved.instance->rows, equality);
}

/// Whether an LP of integer variables is so large that it would still be unsolved at the time limit. The simplex method
/// takes about an iteration for each row. Such an LP would only take memory, and make steps that cannot be paused.
bool lp_out_of_reach(const Instance& instance, double seconds) {
  constexpr double least_seconds_per_row = 1e-4;
  constexpr int harmless_rows = 5'000;
  return instance.row_count() > std::max<double>(harmless_rows, seconds / least_seconds_per_row) &&
         !instance.has_continuous() && Relaxation::suits(instance);
}

std::vector<Arm> walker_arms(const Prepared& prepared, const WalkerSetup& setup) {
  const Instance& instance = *prepared.presolved.instance;
  const bool on_gpu = setup.gpu != nullptr;
  const std::string place = on_gpu ? " on the GPU" : "";
  std::vector<Arm> arms;
  const auto add = [&](const SharedSpace& space, double prior) {
    if (space == nullptr) return;
    arms.push_back({.name = space->policy().name + place,
                    .make = local_search(space, setup),
                    .prior = prior,
                    .most_at_once = affordable_copies(128 * Index{instance.size() + instance.row_count()})});
  };
  const auto add_cores = [&](const SharedSpace& space, const SpaceMaker& maker, CoreChooser chooser, double prior) {
    if (space == nullptr || !instance.linear()) return;
    arms.push_back({.name = space->policy().name + (" in a core" + place),
                    .make = core_search(chooser, maker, setup),
                    .prior = prior,
                    .most_at_once = affordable_presolves(instance),
                    .needs_lp = chooser == lp_core});
  };
  const SpaceMaker coverer_maker = [](const SharedInstance& core, const Values& /*tilts*/, Poll& poll) {
    return coverer_space(core, poll);
  };

  const bool cover = is_cover(prepared);
  const bool mixed = instance.has_continuous();
  const bool clauses = instance.linear() && instance.has_soft_rows();
  // Row weighting and jump moves have little for a warp to share, so they gain less from the GPU.
  const double serial = on_gpu ? 0.3 : 1;
  add(prepared.permutation, 1);
  add(prepared.packer, on_gpu ? 32 : 4);
  add(prepared.coverer, serial * (cover ? 4 : 0.4));
  add_cores(prepared.coverer, coverer_maker, lp_core, serial * (cover ? 2 : 0.3));
  add(prepared.annealer, !instance.linear() ? 6 : mixed || (on_gpu && !clauses) ? 0.2 : 0.5);
  add_cores(prepared.annealer, annealer_space, lp_core, mixed || cover ? 0.2 : 1.5);
  if (counts_resources(instance))
    add_cores(prepared.annealer, annealer_space, core_with_fewer_resources, mixed ? 0.5 : 4);
  add(prepared.jumper, serial * (clauses ? 1.5 : 0.4));
  return arms;
}

}  // namespace

std::vector<Arm> cpu_arms(const Context& context, const Prepared& prepared, const MethodSettings& settings) {
  constexpr int small = 1000;
  const Instance& instance = *prepared.presolved.instance;
  std::vector<Arm> arms = walker_arms(prepared, {.simd = context.simd()});
  const bool linear = instance.linear();
  if (!instance.permutations.empty() || prepared.infeasible || (prepared.permutation != nullptr && !linear))
    return arms;

  // Without an LP a tree has only propagation, which says little about a quadratic cost.
  const bool hopeful = linear || instance.has_continuous() || (instance.pairs.items.empty() && instance.size() < small);
  const bool cover = is_cover(prepared);
  const int most_trees = std::min(affordable_presolves(instance), BlasThreads::most_callers / 2);
  if (!lp_out_of_reach(instance, settings.seconds)) {
    // Cores and dives wait for the LP, so it goes first. Covers gain less from it, and their LPs are often slow.
    arms.push_back({.name = "branch and bound",
                    .make = exact_search(),
                    .prior = linear    ? 1.5
                             : hopeful ? 0.5
                                       : 0.15,
                    .most_at_once = settings.by_clock ? std::min(most_trees, (context.threads() + 1) / 2) : 1,
                    .head_start = !cover && Relaxation::suits(instance) ? 8.0 : 1.0});
  }
  if (instance.size() == 0) return arms;
  arms.push_back({.name = "neighbourhood search",
                  .make = make_neighbourhood_search,
                  .prior = cover     ? 0.7
                           : hopeful ? 2
                                     : 0.2,
                  .most_at_once = most_trees});
  return arms;
}

std::vector<Arm> gpu_arms(Context& context, const Prepared& prepared, const MethodSettings& settings) {
  if (context.backend() != Backend::cuda) return {};
  return walker_arms(prepared, {.gpu = &context, .count = settings.gpu_walkers});
}

}  // namespace libgpu::optimize
