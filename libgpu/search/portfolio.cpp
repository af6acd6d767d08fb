#include "libgpu/search/portfolio.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace libgpu::search {
namespace {

/// Scores that differ by no more than this share are equal.
constexpr double tie = 1e-7;

/// What the arm would have scored at that cost, interpolated between its runs. Empty if none was of about that cost.
std::optional<double> score_at(const Arm& arm, double cost) {
  const auto above = std::ranges::find_if(arm.outcomes, [&](const auto& each) { return each.cost >= cost; });
  if (above == arm.outcomes.end()) {
    const bool near = !arm.outcomes.empty() && 2 * arm.outcomes.back().cost >= cost;
    return near ? std::optional(arm.outcomes.back().score) : std::nullopt;
  }
  if (above == arm.outcomes.begin()) return above->cost <= 2 * cost ? std::optional(above->score) : std::nullopt;
  const auto below = std::prev(above);
  return std::lerp(below->score, above->score, std::log(cost / below->cost) / std::log(above->cost / below->cost));
}

}  // namespace

std::size_t Portfolio::leader() const {
  return std::ranges::max_element(arms_, {}, [](const Arm& arm) { return arm.refines ? 0 : arm.share; }) -
         arms_.begin();
}

std::size_t Portfolio::next(double cost_left) const {
  if (arms_[leader()].outcomes.empty()) return leader();
  const auto due =
      std::ranges::min_element(arms_, {}, [](const Arm& arm) { return (arm.spent + arm.next_cost()) / arm.share; });
  const bool may_end = due->refines && due->share == 1 && !due->outcomes.empty();
  return may_end || due->next_cost() < cost_left / 4 ? due - arms_.begin() : leader();
}

void Portfolio::record(std::size_t index, Index steps, double score) {
  Arm& ran = arms_[index];
  const double cost = static_cast<double>(steps) * ran.step_cost;
  ran.spent += cost + (ran.outcomes.empty() ? ran.setup_cost : 0);
  // A longer run that only ties has found the same valley, and more tries are then worth more than longer ones.
  const bool ties =
      !ran.refines && !ran.outcomes.empty() && std::abs(ran.outcomes.back().score - score) <= tie * std::abs(score);
  if (!ran.outcomes.empty() && cost <= ran.outcomes.back().cost) ran.outcomes.pop_back();
  ran.outcomes.push_back({cost, score});
  if (!fixed_steps_) ran.steps = std::min(ties ? steps + ceil_div(steps, 4) : 2 * steps, ran.most_steps);
  if (ran.refines) {
    const bool leads = score < best_score_ - (tie * std::abs(score));
    ran.share = std::clamp(leads ? 2 * ran.share : ran.share / 2, least_share, 1.0);
    return;
  }
  best_score_ = std::min(best_score_, score);

  // The best score at this cost wins. Unless it ties, the arm that ran then gains or loses against the others.
  std::vector<std::pair<double, Arm*>> rivals;
  for (Arm& other : arms_) {
    const std::optional<double> theirs = &other == &ran || other.refines ? std::nullopt : score_at(other, cost);
    if (theirs) rivals.emplace_back(*theirs, &other);
  }
  if (rivals.empty()) return;
  const auto [best_score, best] = std::ranges::min(rivals, {}, &std::pair<double, Arm*>::first);
  if (std::abs(best_score - score) <= tie * std::abs(score)) return;
  const auto halve = [](Arm& loser) { loser.share = std::max(loser.share / 2, least_share); };
  if (score < best_score) {
    ran.share = 1;
    for (const auto& [theirs, rival] : rivals) halve(*rival);
  } else {
    best->share = 1;
    halve(ran);
  }
}

void Portfolio::withdraw(std::size_t index) { arms_[index].spent = HUGE_VAL; }

std::vector<ArmState> Portfolio::states() const { return {arms_.begin(), arms_.end()}; }

void Portfolio::resume(std::span<const ArmState> states) {
  constexpr Index shortening = 8;
  for (Arm& arm : arms_) {
    const auto stored = std::ranges::find(states, arm.name, &ArmState::name);
    if (stored == states.end() || fixed_steps_) continue;
    arm.steps = std::max(arm.steps, stored->steps / shortening);
    arm.share = stored->share;
  }
}

}  // namespace libgpu::search
