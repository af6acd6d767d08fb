#include "libgpu/ising/search/local_search.hpp"

#include <array>
#include <queue>
#include <utility>

namespace libgpu::ising {
namespace {

/// Depth-first enumeration of the assignments. A cost is summed along its own branch, so no rounding carries over from
/// another.
class Enumeration {
 public:
  Enumeration(const Problem& problem, Index count)
      : size_(static_cast<int>(problem.variables())),
        count_(count),
        low_(problem.low()),
        pinned_(problem.mirror_symmetric()) {
    for (int i = 0; i < size_; ++i) {
      slopes_[0][i] = problem.cost_sign() * problem.linear_factor() * problem.linear[i];
      problem.couplings.for_each_in_row(
          i, [&](Index j, double weight) { pairs_[i][j] = problem.cost_sign() * problem.pair_factor() * weight; });
    }
    visit(0, 0, 0);
  }

  std::vector<Assignment> take() {
    std::vector<Assignment> best(kept_.size(), Assignment(size_));
    for (auto values = best.rbegin(); values != best.rend(); ++values, kept_.pop()) {
      for (int i = 0; i < size_; ++i) (*values)[i] = ((kept_.top().second >> i) & 1U) != 0 ? std::int8_t{1} : low_;
    }
    return best;
  }

 private:
  using Row = std::array<double, most_enumerated>;

  void visit(int depth, double cost, std::uint32_t ones) {  // NOLINT(misc-no-recursion): at most 24 deep.
    if (depth == size_) {
      if (std::ssize(kept_) == count_ && cost >= kept_.top().first) return;
      kept_.emplace(cost, ones);
      if (std::ssize(kept_) > count_) kept_.pop();
      return;
    }
    for (const double value : {static_cast<double>(low_), 1.0}) {
      if (pinned_ && depth == 0 && value != 1) continue;
      for (int j = depth + 1; j < size_; ++j) slopes_[depth + 1][j] = slopes_[depth][j] + (pairs_[depth][j] * value);
      visit(depth + 1, cost + (slopes_[depth][depth] * value), ones | (value == 1 ? 1U << depth : 0));
    }
  }

  int size_;
  Index count_;
  std::int8_t low_;
  bool pinned_;
  std::array<Row, most_enumerated> pairs_{};
  /// slopes_[d][j] is the cost of a unit of variable j, given the first d variables.
  std::array<Row, most_enumerated + 1> slopes_{};
  std::priority_queue<std::pair<double, std::uint32_t>> kept_;
};

}  // namespace

Neighbourhood::Neighbourhood(const Problem& problem, Assignment values, SimdLevel simd, int threads)
    : problem_(problem),
      simd_(simd),
      values_(std::move(values)),
      sums_(values_.size()),
      pair_factor_(problem.cost_sign() * problem.pair_factor()),
      linear_factor_(problem.cost_sign() * problem.linear_factor()) {
  problem.couplings.multiply(std::vector<std::int16_t>(values_.begin(), values_.end()), sums_, simd, threads);
}

double Neighbourhood::change(Index variable) const {
  return (flipped(variable) - values_[variable]) *
         ((pair_factor_ * sums_[variable]) + (linear_factor_ * problem_.linear[variable]));
}

void Neighbourhood::flip(Index variable) {
  const double step = flipped(variable) - values_[variable];
  values_[variable] = flipped(variable);
  problem_.couplings.add_row(variable, step, sums_, simd_);
}

void Neighbourhood::descend(const Stop& stop) {
  // The bound is far above what descents take. It is there because rounding can make a tie look like a gain both ways.
  constexpr int most_sweeps = 200;
  constexpr Index work_between_questions = 1 << 20;
  Index work = 0;
  bool improved = true;
  for (int sweep = 0; improved && sweep < most_sweeps; ++sweep) {
    improved = false;
    for (Index variable = 0; variable < problem_.variables(); ++variable, ++work) {
      if (change(variable) >= 0) continue;
      flip(variable);
      improved = true;
      work += problem_.couplings.summary().rows[variable].entries;
      if (work > work_between_questions && std::exchange(work, 0) > 0 && stop()) return;
    }
  }
}

void Neighbourhood::borrow_from(const Assignment& other) {
  // Where a solution and its mirror image are one, the places where the two agree form clusters too.
  const bool mirrored = problem_.mirror_symmetric();
  const Index size = problem_.variables();
  const int both_values = 1 + problem_.low();
  // A neighbour is as likely inside as not, so the walk has no branches: bit 0 says inside, and bit 1 not yet reached.
  // A store of one byte could alias the couplings, so a state has two.
  constexpr std::int16_t outside = 0;
  constexpr std::int16_t taken = 1;
  constexpr std::int16_t waiting = 3;
  std::vector<std::int16_t> state(size);
  std::vector<std::int32_t> cluster(size + 1);
  for (const bool differing : {true, false}) {
    if (!differing && !mirrored) return;
    for (Index i = 0; i < size; ++i) state[i] = (other[i] != values_[i]) == differing ? waiting : outside;
    for (std::int32_t seed = 0; seed < size; ++seed) {
      if (state[seed] != waiting) continue;
      state[seed] = taken;
      cluster[0] = seed;
      Index members = 1;
      double cost = 0;
      for (Index next = 0; next < members; ++next) {
        const Index member = cluster[next];
        double inner = 0;  // Single flips count the couplings within the cluster, which in truth do not change.
        problem_.couplings.for_each_in_row(member, [&](Index neighbour, double weight) {
          const int was = state[neighbour];
          inner += weight * ((was & taken) * (both_values - (2 * values_[neighbour])));
          cluster[members] = static_cast<std::int32_t>(neighbour);
          members += was >> 1;
          state[neighbour] = static_cast<std::int16_t>(was & taken);
        });
        cost += change(member) + (pair_factor_ * inner * (flipped(member) - values_[member]) / 2);
      }
      if (cost > 0 || (cost == 0 && 2 * members > size)) continue;
      for (const std::int32_t member : std::span(cluster).first(members)) flip(member);
    }
  }
}

std::vector<Assignment> enumerate_best(const Problem& problem, Index count) {
  return Enumeration(problem, count).take();
}

}  // namespace libgpu::ising
