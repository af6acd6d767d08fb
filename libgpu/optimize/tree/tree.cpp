#include "libgpu/optimize/tree/tree.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/optimize/greedy.hpp"
#include "libgpu/optimize/tree/cuts.hpp"
#include "libgpu/optimize/tree/settle.hpp"

namespace libgpu::optimize {
namespace {

constexpr std::size_t most_nodes = 1 << 20;

Values with_whole_integers(const Instance& instance, Values values) {
  for (int i = 0; i < instance.size(); ++i)
    values[i] = instance.variables[i].integer ? std::round(values[i]) + 0.0 : values[i];
  return values;
}

}  // namespace

Tree::Tree(std::shared_ptr<const Instance> instance, TreeOptions options)
    : instance_(std::move(instance)),
      options_(std::move(options)),
      domains_(*instance_),
      branching_(*instance_, std::move(options_.guide), options_.seed) {
  if (options_.use_lp && Relaxation::suits(*instance_)) relaxation_.emplace(*instance_);
}

bool Tree::finished() const {
  return (current_ < 0 && stack_.empty() && waiting_.empty()) || nodes_.size() > most_nodes;
}

double Tree::bound() const {
  double least = std::min(dropped_bound_, waiting_.empty() ? HUGE_VAL : -waiting_.top().first);
  for (const int node : stack_) least = std::min(least, nodes_[node].bound);
  return current_ < 0 ? least : std::min(least, nodes_[current_].bound);
}

void Tree::advance(Allowance& allowance, double cutoff, const Offer& offer) {
  cutoff_ = std::min(cutoff_, cutoff);
  offer_ = &offer;
  while (!finished() && !allowance.used_up()) {
    const Index before = domains_.work();
    const std::size_t nodes_before = nodes_.size();
    if (current_ >= 0 || enter_next()) {
      relaxation_ ? solve_lp(allowance) : branch_without_lp(allowance);
    } else {
      current_ = -1;
    }
    if (current_ < 0 && nodes_.size() == nodes_before) end_first_dive_if_due(cutoff_ < cutoff);
    allowance.spend(100 + (4 * (domains_.work() - before)) + instance_->size());
  }
}

void Tree::end_first_dive_if_due(bool improved) {
  constexpr int most_dead_ends = 12;
  if (!diving_ || options_.dive || finished() || !(improved || ++dead_ends_ > most_dead_ends)) return;
  diving_ = false;
  domains_.undo(path_.size() > 1 ? path_[1].second : domains_.mark());
  path_.resize(1);
  nodes_.resize(1);
  basis_bytes_ = std::ssize(nodes_[0].basis = std::move(root_basis_));
  stack_ = {0};
}

std::optional<Tree::Subproblem> Tree::give_away() {
  constexpr std::size_t least_open = 3;
  if (stack_.size() + waiting_.size() < least_open || diving_ || std::isinf(cutoff_)) return std::nullopt;
  const int given = waiting_.empty() ? stack_.front() : waiting_.top().second;
  waiting_.empty() ? void(stack_.erase(stack_.begin())) : waiting_.pop();
  basis_bytes_ -= std::ssize(std::exchange(nodes_[given].basis, {}));
  Subproblem part{root_ != nullptr ? root_->narrowed(cutoff_) : instance_->variables, nodes_[given].bound};
  for (const Node* node = &nodes_[given]; node->variable >= 0; node = &nodes_[node->parent]) {
    Variable& bounds = part.bounds[node->variable];
    node->up ? bounds.lower = std::max(bounds.lower, node->split + 1)
             : bounds.upper = std::min(bounds.upper, node->split);
  }
  return part;
}

bool Tree::enter_next() {
  // A plunge goes on while it stays near the best bound, since the LP then starts from a basis that nearly fits.
  constexpr double plunge_share = 0.6;
  const auto plunges_on = [&](const Node& next) {
    const double least = bound();
    return next.bound <= least + (plunge_share * (cutoff_ - least)) && next.depth >= std::ssize(path_) - 1;
  };
  if (!depth_first() && !stack_.empty() && !plunges_on(nodes_[stack_.back()])) {
    for (const int node : stack_) waiting_.emplace(-nodes_[node].bound, node);
    stack_.clear();
  }
  current_ = stack_.empty() ? waiting_.top().second : stack_.back();
  stack_.empty() ? waiting_.pop() : stack_.pop_back();
  const Relaxation::Basis basis = std::move(nodes_[current_].basis);
  basis_bytes_ -= std::ssize(basis);
  if (nodes_[current_].bound > cutoff_) return false;
  if (!basis.empty()) relaxation_->set_basis(basis);

  std::vector<int> ancestors;
  int shared = current_;
  for (; shared >= 0 && (nodes_[shared].depth >= std::ssize(path_) || path_[nodes_[shared].depth].first != shared);
       shared = nodes_[shared].parent) {
    ancestors.push_back(shared);
  }
  if (const std::size_t kept = shared < 0 ? 0 : nodes_[shared].depth + 1; kept < path_.size()) {
    domains_.undo(path_[kept].second);
    path_.resize(kept);
  }
  for (; !ancestors.empty(); ancestors.pop_back()) {
    const Node& node = nodes_[ancestors.back()];
    const std::size_t mark = domains_.mark();
    const bool possible = node.variable < 0 || domains_.restrict(node.variable, node.up ? node.split + 1 : -HUGE_VAL,
                                                                 node.up ? HUGE_VAL : node.split);
    if (!possible || !domains_.propagate(relaxation_ ? HUGE_VAL : cutoff_)) {
      if (possible) branching_.note_conflict(domains_.conflict());
      domains_.undo(mark);
      return false;
    }
    path_.emplace_back(ancestors.back(), mark);
  }
  return true;
}

void Tree::solve_lp(Allowance& allowance) {
  const Relaxation::Status status = relaxation_->solve(domains_.bounds(), allowance);
  Node& node = nodes_[current_];
  if (status == Relaxation::Status::unfinished) return;
  if (status == Relaxation::Status::unbounded || status == Relaxation::Status::failed) {
    if (current_ == 0) {
      lp_unbounded_ = Relaxation::has_improving_ray(*instance_, allowance);
      relaxation_.reset();
    }
    return branch_without_lp(allowance);
  }
  const double bound = status == Relaxation::Status::optimal ? relaxation_->solution().bound : HUGE_VAL;
  if (node.variable >= 0)
    branching_.note_gain(node.variable, node.up, node.distance, std::min(bound, cutoff_) - node.bound);
  if (status == Relaxation::Status::infeasible || bound > cutoff_) {
    current_ = -1;
    return;
  }
  const LpSolution& solution = relaxation_->solution();
  if (current_ == 0 && cut(allowance)) return;
  node.bound = std::max(node.bound, bound);
  for (int i = 0; i < instance_->size() && std::isfinite(cutoff_); ++i) {
    if (std::abs(solution.reduced_costs[i]) < 1e-9 * (cutoff_ - bound) || domains_.fixed(i)) continue;
    const Variable narrow = solution.narrowed(i, domains_.bounds()[i], cutoff_);
    // It never moves a bound past the LP's own value, so that a branch always splits the domain.
    domains_.restrict(i, std::min(narrow.lower, std::floor(solution.values[i])),
                      std::max(narrow.upper, std::ceil(solution.values[i])));
  }
  if (diving_ && current_ == 0) root_basis_ = relaxation_->basis();
  if (options_.strong && !diving_ && std::isfinite(cutoff_)) probe(allowance);
  const std::optional<Branch> choice =
      diving_ ? branching_.for_diving(solution.values) : branching_.by_pseudocosts(solution.values);
  choice ? branch(*choice, solution.values[choice->variable])
         : branch_or_close(with_whole_integers(*instance_, solution.values), allowance);
}

bool Tree::cut(Allowance& allowance) {
  constexpr double least_progress = 1e-5;
  constexpr int rounds_without_progress = 3;
  const LpSolution& solution = relaxation_->solution();
  const bool stalled = solution.bound - nodes_[0].bound < least_progress * std::abs(solution.bound);
  cut_round_ += stalled ? options_.cut_rounds / rounds_without_progress : 0;
  nodes_[0].bound = std::max(nodes_[0].bound, solution.bound);
  const bool first = root_ == nullptr;
  root_ = std::make_shared<const RootLp>(RootLp{solution, domains_.bounds()});
  if (first) {
    Poll poll;
    try_solution(greedy(*instance_, with_whole_integers(*instance_, solution.values), poll));
    allowance.spend(10 * poll.counted());
  }
  const std::vector<Cut> cuts = cut_round_++ < options_.cut_rounds
                                    ? separate(*instance_, root_->bounds, solution.values, allowance)
                                    : std::vector<Cut>();
  if (!first) relaxation_->drop_idle_cuts();
  if (!cuts.empty()) relaxation_->add_cuts(cuts);
  return !cuts.empty();
}

/// Strong branching gives a few variables their first pseudocosts (reliability branching; Achterberg, Koch and Martin,
/// 2005).
void Tree::probe(Allowance& allowance) {
  constexpr std::size_t most_probed = 8;
  const LpSolution& solution = relaxation_->solution();
  const std::vector<int> untried = branching_.untried(solution.values);
  if (untried.empty()) return;
  const Relaxation::Basis basis = relaxation_->basis();
  for (std::size_t at = 0; at < std::min(untried.size(), most_probed) && (at == 0 || !allowance.used_up()); ++at) {
    const int i = untried[at];
    const double split = std::floor(solution.values[i]);
    for (const bool up : {false, true}) {
      const Variable& bounds = domains_.bounds()[i];
      const double bound =
          relaxation_->probe(basis, i, up ? split + 1 : bounds.lower, up ? bounds.upper : split, allowance);
      branching_.note_gain(i, up, std::abs(split + (up ? 1 : 0) - solution.values[i]),
                           std::min(bound, cutoff_) - solution.bound);
    }
  }
  relaxation_->set_basis(basis);
}

void Tree::branch_without_lp(Allowance& allowance) {
  Node& node = nodes_[current_];
  node.bound = std::max(node.bound, instance_->least_cost(domains_.bounds()));
  allowance.spend(instance_->has_soft_rows() || !instance_->pairs.items.empty() ? 3 * instance_->nonzeros()
                                                                                : 3 * instance_->size());
  if (node.bound > cutoff_) {
    current_ = -1;
  } else if (const std::optional<Branch> choice = branching_.by_conflicts(domains_.bounds(), {})) {
    branch(*choice, NAN);
  } else {
    Values point = branching_.guide().empty() ? Values(instance_->size()) : branching_.guide();
    for (int i = 0; i < instance_->size(); ++i)
      point[i] = std::clamp(point[i], domains_.bounds()[i].lower, domains_.bounds()[i].upper);
    branch_or_close(point, allowance);
  }
}

/// The point's integers are whole.
void Tree::branch_or_close(const Values& point, Allowance& allowance) {
  const bool feasible = try_solution(point);
  allowance.spend(3 * instance_->nonzeros());
  // The LP's tolerance may be all that is wrong, so the node is solved again with a tighter one.
  if (!feasible && relaxation_ && !std::exchange(exact_lp_, true)) return relaxation_->be_exact();
  const double bound = nodes_[current_].bound;
  if (bound <= cutoff_) {
    const std::optional<Branch> choice = branching_.by_conflicts(domains_.bounds(), point);
    if (instance_->has_continuous() && (!feasible || !choice)) {
      const Settled settled = settle(instance_, domains_.bounds(), point, allowance);
      const bool sound = !settled.values || try_solution(*settled.values) ||
                         instance_->cutoff(instance_->merit(*settled.values).cost) > cutoff_;
      if (!choice && !(settled.proven && sound)) dropped_bound_ = std::min(dropped_bound_, bound);
    }
    if (choice && bound <= cutoff_) return branch(*choice, NAN);
    // Where the model rejects what the instance accepts, presolve may have given up a solution for this one.
    if (!feasible && instance_->merit(point).feasible()) dropped_bound_ = std::min(dropped_bound_, bound);
  }
  current_ = -1;
}

void Tree::branch(const Branch& choice, double value) {
  constexpr Index most_basis_bytes = 32 << 20;
  const Node parent = nodes_[current_];
  for (const bool up : {!choice.up_first, choice.up_first}) {
    stack_.push_back(static_cast<int>(nodes_.size()));
    nodes_.push_back({current_, parent.depth + 1, choice.variable, up, choice.split,
                      up ? choice.split + 1 - value : value - choice.split, parent.bound});
  }
  if (relaxation_ && basis_bytes_ < most_basis_bytes)
    basis_bytes_ += std::ssize(nodes_[nodes_.size() - 2].basis = relaxation_->basis());
  current_ = -1;
}

bool Tree::try_solution(const Values& values) {
  const Merit merit = instance_->merit(values);
  if (!merit.feasible() || merit.cost > cutoff_) return merit.feasible();
  const std::optional<double> cutoff = (*offer_)(values, merit.cost);
  if (cutoff) cutoff_ = std::min(cutoff_, *cutoff);
  return cutoff.has_value();
}

}  // namespace libgpu::optimize
