#include "libgpu/optimize/local_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace libgpu::optimize {
namespace {

/// Changes of a variable that one improvement may weigh, which bounds its time on a large model.
constexpr Index most_trials = 3'000'000;
/// A sum of changes that is smaller than this, relative to its parts, is rounding.
constexpr double negligible_cost = 1e-11;
constexpr double negligible_miss = 1e-15;

}  // namespace

/// An assignment, with the sums that give the effect of changing one variable.
class LocalSearch::Walker {
 public:
  Walker(const LocalSearch& search, std::vector<Index> values)
      : search_(search), model_(search.model_), values_(std::move(values)), slopes_(values_.size()) {
    search.pairs_.multiply(std::vector<double>(values_.begin(), values_.end()), slopes_);
    for (const Constraint& constraint : model_.constraints()) {
      violations_.push_back(constraint.violation(activities_.emplace_back(constraint.activity(values_))));
      miss_.add(violations_.back() / search.units_[violations_.size() - 1]);
    }
  }

  [[nodiscard]] const std::vector<Index>& values() const { return values_; }
  [[nodiscard]] double miss() const { return miss_.value(); }

  Merit change(Index variable, Index by) {
    ++trials_;
    const auto step = static_cast<double>(by);
    const double square = search_.squares_[variable] * ((2 * static_cast<double>(values_[variable])) + step);
    Merit change{.cost = model_.cost_sign() * step * (model_.linear()[variable] + slopes_[variable] + square)};
    double miss_magnitude = 0;
    for (const Coefficient& member : search_.memberships_[variable]) {
      const double after = model_.constraints()[member.index].violation(activity_after(member, variable, by));
      const double difference = (after - violations_[member.index]) / search_.units_[member.index];
      change.miss += difference;
      miss_magnitude += std::abs(difference);
    }
    if (std::abs(change.miss) <= negligible_miss * miss_magnitude) change.miss = 0;
    return change;
  }

  void move(Index variable, Index by) {
    search_.pairs_.add_row(variable, static_cast<double>(by), slopes_);
    for (const Coefficient& member : search_.memberships_[variable]) {
      const Index row = member.index;
      activities_[row] = activity_after(member, variable, by);
      miss_.add(-violations_[row] / search_.units_[row]);
      violations_[row] = model_.constraints()[row].violation(activities_[row]);
      miss_.add(violations_[row] / search_.units_[row]);
    }
    values_[variable] += by;
  }

  void descend() {
    while (trials_ < most_trials && (repair() || single_changes() || paired_changes())) {
    }
  }

 private:
  /// `by` is a power of two, so its product with the weight is exact.
  [[nodiscard]] Activity activity_after(const Coefficient& member, Index variable, Index by) const {
    Activity activity = activities_[member.index];
    activity.sum.add(member.weight * static_cast<double>(by));
    activity.rounding +=
        member.rounding * static_cast<double>(std::abs(values_[variable] + by) - std::abs(values_[variable]));
    return activity;
  }

  /// Calls use(step) for the powers of two, in both directions, that keep the variable within its bounds.
  template <class Use>
  void for_each_step(Index variable, const Use& use) const {
    const auto [lower, upper] = model_.bounds()[variable];
    for (Index size = 1; size <= upper - lower; size *= 2) {
      if (values_[variable] + size <= upper && use(size)) return;
      if (values_[variable] - size >= lower && use(-size)) return;
    }
  }

  static bool helps(const Merit& first, const Merit& second = {}) {
    const double miss = first.miss + second.miss;
    if (std::abs(miss) > negligible_miss * (std::abs(first.miss) + std::abs(second.miss))) return miss < 0;
    return first.cost + second.cost < -negligible_cost * (std::abs(first.cost) + std::abs(second.cost));
  }

  /// Takes the change that lessens the miss at the lowest price. Of one variable's steps that have one price, it takes
  /// the longest, so that a wide range needs few changes.
  bool repair() {
    constexpr double same_price = 1e-6;
    double lowest = std::numeric_limits<double>::infinity();
    double largest_gain = 0;
    std::pair<Index, Index> best{-1, 0};
    for (Index variable = 0; variable < model_.variables(); ++variable) {
      for_each_step(variable, [&](Index step) {
        const auto [miss, cost] = change(variable, step);
        if (miss >= 0) return false;
        const double price = cost / -miss;
        const bool longer = variable == best.first && -miss > largest_gain;
        if (price < lowest || (longer && price <= lowest + same_price * std::abs(lowest))) {
          lowest = std::min(lowest, price);
          largest_gain = -miss;
          best = {variable, step};
        }
        return false;
      });
    }
    if (best.second != 0) move(best.first, best.second);
    return best.second != 0;
  }

  bool single_changes() {
    bool moved = false;
    for (Index variable = 0; variable < model_.variables(); ++variable) {
      for_each_step(variable, [&](Index step) {
        if (!helps(change(variable, step))) return false;
        move(variable, step);
        return moved = true;
      });
    }
    return moved;
  }

  /// A change that would gain but for a constraint, with another in that constraint that makes up for it.
  bool paired_changes() {
    bool moved = false;
    for (Index variable = 0; variable < model_.variables() && trials_ < most_trials; ++variable) {
      for_each_step(variable, [&](Index step) {
        const Merit first = change(variable, step);
        if (first.miss <= 0 && !in_a_violated_row(variable)) return false;
        move(variable, step);
        if (follow(variable, first)) return moved = true;
        move(variable, -step);
        return false;
      });
    }
    return moved;
  }

  [[nodiscard]] bool in_a_violated_row(Index variable) const {
    return std::ranges::any_of(search_.memberships_[variable],
                               [&](const Coefficient& member) { return violations_[member.index] > 0; });
  }

  /// Makes the best second change, if the two together help.
  bool follow(Index leader, const Merit& first) {
    Merit best;
    std::pair<Index, Index> choice;
    for (const Coefficient& member : search_.memberships_[leader]) {
      for (const Coefficient& term : model_.constraints()[member.index].terms) {
        if (term.index == leader) continue;
        for_each_step(term.index, [&](Index step) {
          const Merit second = change(term.index, step);
          if (helps(first, second) && (choice.second == 0 || helps(second, {-best.miss, -best.cost}))) {
            best = second;
            choice = {term.index, step};
          }
          return false;
        });
      }
    }
    if (choice.second != 0) move(choice.first, choice.second);
    return choice.second != 0;
  }

  const LocalSearch& search_;
  const Model& model_;
  std::vector<Index> values_;
  std::vector<double> slopes_;  ///< The pairs' weights times the values.
  std::vector<Activity> activities_;
  std::vector<double> violations_;
  CompensatedSum miss_;
  Index trials_ = 0;
};

LocalSearch::LocalSearch(const Model& model)
    : model_(model), squares_(model.variables()), memberships_(model.variables()) {
  std::vector<ising::Term> pairs;
  for (const ising::Term& term : model.quadratic()) {
    if (term.row == term.column) {
      squares_[term.row] += term.weight;
    } else {
      pairs.push_back(term);
    }
  }
  pairs_ = ising::Couplings(model.variables(), std::move(pairs));
  for (const Constraint& constraint : model.constraints()) {
    double unit = constraint.terms.empty() ? 1 : 0;
    for (const auto& [variable, weight, rounding] : constraint.terms) {
      memberships_[variable].push_back({std::ssize(units_), weight, rounding});
      unit = std::max(unit, std::abs(weight));
    }
    units_.push_back(unit);
  }
}

Merit LocalSearch::merit_of(const Answer& answer) const {
  Merit merit{.cost = model_.cost_sign() * answer.objective};
  for (std::size_t at = 0; at < units_.size(); ++at) merit.miss += answer.violations[at] / units_[at];
  return merit;
}

std::vector<Index> LocalSearch::improve(std::vector<Index> values) const {
  Walker walker(*this, std::move(values));
  walker.descend();
  return walker.values();
}

void LocalSearch::enumerate(const std::function<Merit(const std::vector<Index>&)>& offer) const {
  std::vector<Index> lowest;
  std::vector<Index> free;
  for (const Bounds& bounds : model_.bounds()) {
    if (bounds.lower < bounds.upper) free.push_back(std::ssize(lowest));
    lowest.push_back(bounds.lower);
  }
  Walker walker(*this, lowest);
  Merit now = merit_of(model_.evaluate(lowest));
  Merit bar = offer(lowest);
  // A reflected Gray code: each step moves one variable by one. `now` gathers rounding, so it only picks
  // the candidates, which `offer` evaluates afresh.
  double scale = std::abs(now.cost);
  for (const Index variable : free) scale = std::max(scale, std::abs(model_.linear()[variable]));
  std::vector<Index> directions(free.size(), 1);
  for (std::size_t place = 0; place < free.size();) {
    const Index variable = free[place];
    const Index next = walker.values()[variable] + directions[place];
    if (next < model_.bounds()[variable].lower || next > model_.bounds()[variable].upper) {
      directions[place++] *= -1;
      continue;
    }
    const Merit change = walker.change(variable, directions[place]);
    walker.move(variable, directions[place]);
    now = {walker.miss(), now.cost + change.cost};
    scale = std::max(scale, std::abs(now.cost));
    constexpr double drift = 1e-9;
    // A feasible choice beats any other, however slightly that one misses.
    const bool may_miss_less = bar.miss > 0 && now.miss <= std::max(drift, bar.miss * (1 - drift));
    const bool may_tie = now.miss <= (bar.miss * (1 + drift)) + (drift * drift);
    if (may_miss_less || (may_tie && now.cost <= bar.cost + (drift * scale))) {
      bar = offer(walker.values());
    }
    place = 0;
  }
}

}  // namespace libgpu::optimize
