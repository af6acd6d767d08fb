#include "libgpu/ising/search/reduction.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "libgpu/ising/disjoint_sets.hpp"

namespace libgpu::ising {
namespace {

/// A pass rebuilds the couplings, so it must take out at least one variable in so many.
constexpr Index worthwhile_one_in = 32;
/// A hub's couplings are this many times the next heaviest row's in sum, and the others' on average.
constexpr double hub_factor = 4;
/// Rebuilding more couplings than this would take too much memory for what a pinned hub gains.
constexpr Index most_pairs_to_pin = Index{1} << 24;

}  // namespace

std::optional<Reduction> Reduction::of(const Problem& problem, const Stop& hurried) {
  Reduction reduction(problem);
  const auto rest = [&]() -> const Problem& { return reduction.passes_.empty() ? problem : reduction.core_; };
  if (reduction.satisfy(problem)) return reduction;
  if (!hurried()) reduction.pin_hub(problem);
  while (reduction.eliminate(rest()) || (!hurried() && reduction.contract(rest()))) {
  }
  return reduction.passes_.empty() ? std::nullopt : std::optional(std::move(reduction));
}

bool Reduction::satisfy(const Problem& problem) {
  SpinForm form = problem.spin_form();
  const auto size = static_cast<std::int32_t>(problem.variables());
  // A breadth-first search from all spins that have a field, and then from each that is not yet reached.
  std::vector<double> spins(size);
  std::vector<std::int32_t> reached;
  const auto set = [&](std::int32_t spin, double sign) {
    if (spins[spin] == 0) reached.push_back(spin);
    return std::exchange(spins[spin], sign) != -sign;
  };
  for (std::int32_t i = 0; i < size; ++i) {
    if (form.fields[i] != 0) set(i, std::copysign(1.0, form.fields[i]));
  }
  Pass pass;
  bool satisfied = true;
  for (std::int32_t next = 0, unreached = 0; satisfied && next < size; ++next) {
    for (; next == std::ssize(reached); ++unreached) {
      if (spins[unreached] == 0) set(unreached, 1);
    }
    const std::int32_t i = reached[next];
    problem.couplings.for_each_in_row(i, [&](Index other, double weight) {
      satisfied =
          satisfied && set(static_cast<std::int32_t>(other), std::copysign(1.0, form.factor * weight * spins[i]));
    });
    form.constant -=
        std::abs(form.fields[i]) + (std::abs(form.factor) * problem.couplings.summary().rows[i].magnitudes / 2);
    pass.followers.push_back({.variable = i, .field = spins[i]});
  }
  if (satisfied) add_pass(problem, std::move(pass), form, {});
  return satisfied;
}

bool Reduction::pin_hub(const Problem& problem) {
  const std::vector<Couplings::Row>& rows = problem.couplings.summary().rows;
  const Index pairs = problem.couplings.pairs();
  if (pairs == 0 || pairs > most_pairs_to_pin || !problem.mirror_symmetric()) return false;
  const auto hub =
      static_cast<std::int32_t>(std::ranges::max_element(rows, {}, &Couplings::Row::magnitudes) - rows.begin());
  Pass pass{.kept = {}, .followers = {{.variable = hub, .field = 1}}, .pins = true};
  double others = -rows[hub].magnitudes;
  for (std::int32_t i = 0; i < problem.variables(); ++i) {
    if (i == hub) continue;
    if (hub_factor * rows[i].magnitudes > rows[hub].magnitudes) return false;
    others += rows[i].magnitudes;
    pass.kept.push_back(i);
  }
  const auto own = static_cast<double>(rows[hub].entries);
  if (rows[hub].magnitudes / own * 2 * (static_cast<double>(pairs) - own) <= hub_factor * others) return false;

  SpinForm form = problem.spin_form();
  problem.couplings.for_each_in_row(hub,
                                    [&](Index other, double weight) { form.fields[other] += form.factor * weight; });
  add_pass(problem, std::move(pass), form, {});
  return true;
}

bool Reduction::contract(const Problem& problem) {
  SpinForm form = problem.spin_form();
  const std::vector<Couplings::Row>& rows = problem.couplings.summary().rows;
  const auto size = static_cast<std::int32_t>(rows.size());
  // Spins follow each other in trees. Flipping one to agree with its leader never costs, so from the roots down, any
  // solution can be made to satisfy them all.
  std::vector<std::int32_t> leader(size);
  std::vector<double> sign(size, 1);
  DisjointSets trees(size);
  for (std::int32_t i = 0; i < size; ++i) {
    leader[i] = i;
    const double heaviest = std::max(-rows[i].lowest, rows[i].highest);
    if (std::abs(form.factor) * ((2 * heaviest) - rows[i].magnitudes) < std::abs(form.fields[i])) continue;
    problem.couplings.for_each_in_row(i, [&](Index other, double weight) {
      if (leader[i] != i || std::abs(weight) != heaviest || !trees.join(i, static_cast<std::int32_t>(other))) return;
      leader[i] = static_cast<std::int32_t>(other);
      sign[i] = std::copysign(1.0, form.factor * weight);
    });
  }
  if (trees.count() == size || worthwhile_one_in * (size - trees.count()) < size) return false;
  // Pointer jumping, until each leader is a root.
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::int32_t i = 0; i < size; ++i) {
      moved = moved || leader[leader[i]] != leader[i];
      sign[i] *= sign[leader[i]];
      leader[i] = leader[leader[i]];
    }
  }

  Pass pass;
  std::vector<Term> terms;
  for (std::int32_t i = 0; i < size; ++i) {
    if (leader[i] == i) {
      pass.kept.push_back(i);
      continue;
    }
    pass.followers.push_back({.variable = i, .leaders = {leader[i]}, .couplings = {sign[i]}});
    form.fields[leader[i]] += sign[i] * form.fields[i];
    problem.couplings.for_each_in_row(i, [&](Index other, double weight) {
      if (other < i && leader[other] != other) return;
      const double coupling = form.factor * weight * sign[i] * sign[other];
      if (leader[other] == leader[i]) {
        form.constant -= coupling;
      } else {
        terms.push_back({leader[i], leader[other], coupling});
      }
    });
  }
  add_pass(problem, std::move(pass), form, std::move(terms));
  return true;
}

bool Reduction::eliminate(const Problem& problem) {
  SpinForm form = problem.spin_form();
  const std::vector<Couplings::Row>& rows = problem.couplings.summary().rows;
  const auto decided = [&](Index i) { return std::abs(form.fields[i]) >= std::abs(form.factor) * rows[i].magnitudes; };

  enum : std::int8_t { undecided, kept, taken };
  std::vector<std::int8_t> fate(rows.size());
  Pass pass;
  for (std::int32_t i = 0; i < problem.variables(); ++i) {
    if (fate[i] == kept || (rows[i].entries > 2 && !decided(i))) {
      pass.kept.push_back(i);
      continue;
    }
    fate[i] = taken;
    Follower& follower = pass.followers.emplace_back(Follower{.variable = i, .field = form.fields[i]});
    int count = 0;
    problem.couplings.for_each_in_row(i, [&](Index other, double weight) {
      fate[other] = kept;
      if (decided(i)) return;
      follower.leaders.at(count) = static_cast<std::int32_t>(other);
      follower.couplings.at(count++) = form.factor * weight;
    });
  }
  if (pass.followers.empty() || worthwhile_one_in * std::ssize(pass.followers) < problem.variables()) return false;

  std::vector<Term> terms;
  for (const auto& [variable, field, leaders, couplings] : pass.followers) {
    if (couplings[0] == 0) {
      form.constant -= std::abs(field);
      problem.couplings.for_each_in_row(variable, [&, sign = field < 0 ? -1 : 1](Index other, double w) {
        form.fields[other] += sign * form.factor * w;
      });
      continue;
    }
    // It costs -|h + a s + b t|, which for spins s and t is a constant, two fields and a coupling.
    const auto [a, b] = couplings;
    const double up_up = std::abs(field + (a + b)) / 4;
    const double down_down = std::abs(field - (a + b)) / 4;
    const double up_down = std::abs(field + (a - b)) / 4;
    const double down_up = std::abs(field - (a - b)) / 4;
    form.constant -= (up_up + down_down) + (up_down + down_up);
    form.fields[leaders[0]] += (up_up - down_down) + (up_down - down_up);
    if (b == 0) continue;
    form.fields[leaders[1]] += (up_up - down_down) - (up_down - down_up);
    terms.push_back({leaders[0], leaders[1], (up_up + down_down) - (up_down + down_up)});
  }
  add_pass(problem, std::move(pass), form, std::move(terms));
  return true;
}

void Reduction::add_pass(const Problem& problem, Pass pass, const SpinForm& form, std::vector<Term> terms) {
  std::vector<std::int32_t> number(problem.variables(), -1);
  for (std::size_t at = 0; at < pass.kept.size(); ++at) number[pass.kept[at]] = static_cast<std::int32_t>(at);
  for (Term& term : terms) term = {number[term.row], number[term.column], term.weight};
  terms.reserve(terms.size() + problem.couplings.pairs());
  std::vector<double> fields;
  for (const std::int32_t i : pass.kept) {
    fields.push_back(form.fields[i]);
    problem.couplings.for_each_in_row(i, [&](Index other, double weight) {
      if (other > i && number[other] >= 0) terms.push_back({number[i], number[other], form.factor * weight});
    });
  }
  // A graph whose hub is pinned stays a graph, so that its weights stay integers: -J s t = 2 J [s != t] - J.
  const Kind kind = pass.pins ? problem.kind : Kind::ising;
  double constant = form.constant;
  if (kind == Kind::maxcut) {
    for (Term& term : terms) constant -= std::exchange(term.weight, 2 * term.weight);
    for (double& field : fields) field = -field;
  }
  core_ = make_problem(kind, Sense::minimize, Couplings(std::ssize(pass.kept), std::move(terms)), std::move(fields),
                       constant);
  passes_.push_back(std::move(pass));
}

Assignment Reduction::expand(Assignment spins) const {
  for (std::size_t left = passes_.size(); left > 0; --left) {
    const Pass* pass = &passes_[left - 1];
    Assignment before(pass->kept.size() + pass->followers.size());
    for (std::size_t at = 0; at < spins.size(); ++at) before[pass->kept[at]] = spins[at];
    for (const auto& [variable, field, leaders, couplings] : pass->followers) {
      before[variable] = field + (couplings[0] * before[leaders[0]]) + (couplings[1] * before[leaders[1]]) < 0 ? -1 : 1;
    }
    spins = std::move(before);
  }
  original_->spins_to_values(spins);
  return spins;
}

Assignment Reduction::project(Assignment values) const {
  for (const Pass& pass : passes_) {
    const int up = pass.pins ? values[pass.followers[0].variable] : 1;
    for (std::size_t at = 0; at < pass.kept.size(); ++at) values[at] = values[pass.kept[at]] == up ? 1 : -1;
    values.resize(pass.kept.size());
  }
  return values;
}

}  // namespace libgpu::ising
