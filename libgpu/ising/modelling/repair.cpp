#include "libgpu/ising/modelling/repair.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace libgpu::ising {
namespace {

/// Changes of a variable that one improvement may weigh, which bounds its time on a large program.
constexpr Index most_trials = 3'000'000;
/// Smaller changes of a miss, and of a cost relative to its parts, are rounding.
constexpr double negligible = 1e-11;

}  // namespace

/// Values, with what each change of one would do.
class Landscape::Walker {
 public:
  Walker(const Landscape& landscape, std::vector<Index> values)
      : landscape_(landscape), program_(landscape.program_), values_(std::move(values)), slopes_(values_.size()) {
    landscape.pairs_.multiply(std::vector<double>(values_.begin(), values_.end()), slopes_);
    for (const Constraint& constraint : program_.constraints()) {
      double& sum = sums_.emplace_back();
      for (const auto& [variable, weight] : constraint.terms) sum += weight * static_cast<double>(values_[variable]);
    }
  }

  [[nodiscard]] const std::vector<Index>& values() const { return values_; }

  Standing change(Index variable, Index by) {
    ++trials_;
    const auto step = static_cast<double>(by);
    const double square = landscape_.squares_[variable] * ((2 * static_cast<double>(values_[variable])) + step);
    Standing change{.cost = program_.cost_sign() * step * (program_.linear()[variable] + slopes_[variable] + square)};
    for (const auto& [at, weight] : landscape_.memberships_[variable]) {
      const Constraint& constraint = program_.constraints()[at];
      change.miss +=
          (constraint.violation(sums_[at] + (weight * step)) - constraint.violation(sums_[at])) / landscape_.units_[at];
    }
    return change;
  }

  void move(Index variable, Index by) {
    const auto step = static_cast<double>(by);
    values_[variable] += by;
    landscape_.pairs_.add_row(variable, step, slopes_);
    for (const auto& [at, weight] : landscape_.memberships_[variable]) sums_[at] += weight * step;
  }

  void descend() {
    while (trials_ < most_trials && (mend() || single_changes() || paired_changes())) {
    }
  }

 private:
  /// Calls use(step) for the powers of two, in both directions, that keep the variable within its bounds.
  template <class Use>
  void for_each_step(Index variable, const Use& use) const {
    const auto [lower, upper] = program_.bounds()[variable];
    for (Index size = 1; size <= upper - lower; size *= 2) {
      if (values_[variable] + size <= upper && use(size)) return;
      if (values_[variable] - size >= lower && use(-size)) return;
    }
  }

  static bool helps(const Standing& first, const Standing& second = {}) {
    const double miss = first.miss + second.miss;
    return miss < -negligible ||
           (miss <= negligible &&
            first.cost + second.cost < -negligible * (std::abs(first.cost) + std::abs(second.cost)));
  }

  /// Takes the change that lessens the miss at the lowest price.
  bool mend() {
    double lowest = std::numeric_limits<double>::infinity();
    std::pair<Index, Index> best;
    for (Index variable = 0; variable < program_.variables(); ++variable) {
      for_each_step(variable, [&](Index step) {
        const auto [miss, cost] = change(variable, step);
        if (miss < -negligible && cost / -miss < lowest) {
          lowest = cost / -miss;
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
    for (Index variable = 0; variable < program_.variables(); ++variable) {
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
    for (Index variable = 0; variable < program_.variables() && trials_ < most_trials; ++variable) {
      for_each_step(variable, [&](Index step) {
        const Standing first = change(variable, step);
        if (first.miss <= negligible && !broken(variable)) return false;
        move(variable, step);
        if (follow(variable, first)) return moved = true;
        move(variable, -step);
        return false;
      });
    }
    return moved;
  }

  [[nodiscard]] bool broken(Index variable) const {
    return std::ranges::any_of(landscape_.memberships_[variable], [&](const Coefficient& member) {
      return program_.constraints()[member.index].violation(sums_[member.index]) > 0;
    });
  }

  /// Makes the best second change, if the two together help.
  bool follow(Index leader, const Standing& first) {
    Standing best;
    std::pair<Index, Index> choice;
    for (const Coefficient& member : landscape_.memberships_[leader]) {
      for (const Coefficient& term : program_.constraints()[member.index].terms) {
        if (term.index == leader) continue;
        for_each_step(term.index, [&](Index step) {
          const Standing second = change(term.index, step);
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

  const Landscape& landscape_;
  const Program& program_;
  std::vector<Index> values_;
  std::vector<double> slopes_;  ///< The pairs' weights times the values.
  std::vector<double> sums_;
  Index trials_ = 0;
};

Landscape::Landscape(const Program& program)
    : program_(program), squares_(program.variables()), memberships_(program.variables()) {
  std::vector<Term> pairs;
  for (const Term& term : program.quadratic()) {
    if (term.row == term.column) {
      squares_[term.row] += term.weight;
    } else {
      pairs.push_back(term);
    }
  }
  pairs_ = Couplings(program.variables(), std::move(pairs));
  for (const Constraint& constraint : program.constraints()) {
    double unit = constraint.terms.empty() ? 1 : 0;
    for (const auto& [variable, weight] : constraint.terms) {
      memberships_[variable].push_back({std::ssize(units_), weight});
      unit = std::max(unit, std::abs(weight));
    }
    units_.push_back(unit);
  }
}

Standing Landscape::standing_of(const Answer& answer) const {
  Standing standing{.cost = program_.cost_sign() * answer.objective};
  for (std::size_t at = 0; at < units_.size(); ++at) standing.miss += answer.violations[at] / units_[at];
  return standing;
}

std::vector<Index> Landscape::improve(std::vector<Index> values) const {
  Walker walker(*this, std::move(values));
  walker.descend();
  return walker.values();
}

void Landscape::enumerate(const std::function<Standing(const std::vector<Index>&)>& offer) const {
  std::vector<Index> lowest;
  std::vector<Index> free;
  for (const Bounds& bounds : program_.bounds()) {
    if (bounds.lower < bounds.upper) free.push_back(std::ssize(lowest));
    lowest.push_back(bounds.lower);
  }
  Walker walker(*this, lowest);
  Standing now = standing_of(program_.evaluate(lowest));
  Standing bar = offer(lowest);
  // A reflected Gray code: each step moves one variable by one. `now` gathers rounding, so it only sifts.
  double scale = std::abs(now.cost);
  std::vector<Index> directions(free.size(), 1);
  for (std::size_t place = 0; place < free.size();) {
    const Index variable = free[place];
    const Index next = walker.values()[variable] + directions[place];
    if (next < program_.bounds()[variable].lower || next > program_.bounds()[variable].upper) {
      directions[place++] *= -1;
      continue;
    }
    const Standing change = walker.change(variable, directions[place]);
    walker.move(variable, directions[place]);
    now = {now.miss + change.miss, now.cost + change.cost};
    scale = std::max(scale, std::abs(now.cost));
    constexpr double drift = 1e-9;
    if (now.miss < bar.miss - drift || (now.miss <= bar.miss + drift && now.cost <= bar.cost + (drift * scale))) {
      bar = offer(walker.values());
    }
    place = 0;
  }
}

}  // namespace libgpu::ising
