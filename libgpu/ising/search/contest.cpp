#include "libgpu/ising/search/contest.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace libgpu::ising {
namespace {

constexpr double challenger_share = 1.0 / 8;
constexpr double least_share = 1.0 / 32;
constexpr Index most_steps = Index{1} << 36;

/// What it would have scored at that cost, if it has run for about as long.
std::optional<double> score_at(const Entrant& entrant, double cost) {
  const auto above = std::ranges::find_if(entrant.outcomes, [&](const auto& each) { return each.cost >= cost; });
  if (above == entrant.outcomes.end()) {
    const bool near = !entrant.outcomes.empty() && 2 * entrant.outcomes.back().cost >= cost;
    return near ? std::optional(entrant.outcomes.back().score) : std::nullopt;
  }
  if (above == entrant.outcomes.begin()) return above->cost <= 2 * cost ? std::optional(above->score) : std::nullopt;
  const auto below = std::prev(above);
  return std::lerp(below->score, above->score, std::log(cost / below->cost) / std::log(above->cost / below->cost));
}

}  // namespace

Contest::Contest(const Model& model, const Settings& settings, const Machine& machine, double most_cost)
    : fixed_steps_(settings.steps > 0) {
  const bool open = settings.algorithm == Algorithm::automatic && !settings.shape_bifurcation();
  if (settings.algorithm != Algorithm::annealing) {
    entrants_.push_back(
        {.approach = Approach::bifurcation, .plan = plan_bifurcation(model, machine, settings.replicas)});
  }
  if (open || settings.algorithm == Algorithm::annealing) {
    entrants_.push_back({.approach = Approach::annealing, .plan = plan_annealing(model, machine, settings.replicas)});
  }
  if (open) {
    // A sweep does more than a step of bifurcation, copes better with fields, and on a card moves more replicas.
    const double worth = (model.has_fields() ? 30 : 4) * (machine.card ? 2.5 : 1);
    const Plan& bifurcation = entrants_[0].plan;
    const Plan& annealing = entrants_[1].plan;
    // Setting up cannot be cut short.
    const bool annealing_leads = annealing.step_cost < worth * bifurcation.step_cost &&
                                 annealing.setup_cost < std::max(most_cost / 2, 2 * bifurcation.setup_cost);
    entrants_[annealing_leads ? 0 : 1].share = challenger_share;
  }
  for (Entrant& entrant : entrants_) {
    if (fixed_steps_) entrant.steps = settings.steps;
    if (settings.replicas == 0) entrant.plan.replicas *= machine.ranks;
  }
}

std::size_t Contest::leader() const {
  return std::ranges::max_element(entrants_, {}, &Entrant::share) - entrants_.begin();
}

std::size_t Contest::next(double left) const {
  if (entrants_[leader()].outcomes.empty()) return leader();
  const auto due = std::ranges::min_element(
      entrants_, {}, [](const Entrant& entrant) { return (entrant.spent + entrant.next_cost()) / entrant.share; });
  return due->next_cost() < left / 4 ? due - entrants_.begin() : leader();
}

void Contest::record(std::size_t entrant, Index steps, double score) {
  Entrant& ran = entrants_[entrant];
  const double cost = static_cast<double>(steps) * ran.plan.step_cost;
  ran.spent += cost + (ran.outcomes.empty() ? ran.plan.setup_cost : 0);
  if (!ran.outcomes.empty() && cost <= ran.outcomes.back().cost) ran.outcomes.pop_back();
  ran.outcomes.push_back({cost, score});
  if (!fixed_steps_) ran.steps = std::min(2 * steps, most_steps);

  for (Entrant& other : entrants_) {
    const std::optional<double> theirs = &other == &ran ? std::nullopt : score_at(other, cost);
    if (!theirs || std::abs(*theirs - score) <= 1e-7 * std::abs(score)) continue;
    (score < *theirs ? ran : other).share = 1;
    double& loser = (score < *theirs ? other : ran).share;
    loser = std::max(loser / 2, least_share);
  }
}

}  // namespace libgpu::ising
