#include "libgpu/ising/search/reduction.hpp"

#include <cmath>

namespace libgpu::ising {
namespace {

/// A pass rebuilds the couplings, so it must take out at least one variable in so many.
constexpr Index worthwhile_one_in = 32;

}  // namespace

std::optional<Reduction> Reduction::of(const Problem& problem) {
  Reduction reduction(problem);
  if (!reduction.add_pass(problem)) return std::nullopt;
  while (reduction.add_pass(reduction.core_)) {
  }
  return reduction;
}

bool Reduction::add_pass(const Problem& problem) {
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

  std::vector<std::int32_t> number(rows.size(), -1);
  for (std::size_t at = 0; at < pass.kept.size(); ++at) number[pass.kept[at]] = static_cast<std::int32_t>(at);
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
    terms.push_back({number[leaders[0]], number[leaders[1]], (up_up + down_down) - (up_down + down_up)});
  }

  std::vector<double> fields;
  for (const std::int32_t i : pass.kept) {
    fields.push_back(form.fields[i]);
    problem.couplings.for_each_in_row(i, [&](Index other, double weight) {
      if (other > i && number[other] >= 0) terms.push_back({number[i], number[other], form.factor * weight});
    });
  }
  core_ = make_problem(Kind::ising, Sense::minimize, Couplings(std::ssize(pass.kept), std::move(terms)),
                       std::move(fields), form.constant);
  passes_.push_back(std::move(pass));
  return true;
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
    for (std::size_t at = 0; at < pass.kept.size(); ++at) values[at] = values[pass.kept[at]] == 1 ? 1 : -1;
    values.resize(pass.kept.size());
  }
  return values;
}

}  // namespace libgpu::ising
