#include "libgpu/ising/memetic/memetic_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/memetic/renormalisation.hpp"

namespace libgpu::ising {
namespace {

// The priors of the cluster moves. On a sparse graph, those of the walks are smaller by a factor.
constexpr double recombination_prior = 1;
constexpr double multilevel_prior = 0.25;
constexpr double sparse_walk_factor = 0.125;

/// After so many turns without a gain, the pool starts again. Once there are champions, more of them are worth more
/// than better ones, and half as many turns do.
constexpr Index most_stale_turns = 100;
/// On a sparse graph, it starts from so many random solutions.
constexpr Index solutions_per_start = 48;
/// A merge recombines the best solution with a few of the latest champions. More of them would agree on too little.
constexpr std::size_t most_champions = 64;
constexpr Index champions_per_merge = 3;
/// Merges are quick, so a turn makes several. One in so many turns of recombination does that.
constexpr Index merges_per_turn = 6;
constexpr Index merge_one_in = 5;
/// Recombination takes its parents from the front of the queue, and removes only the first few.
constexpr Index most_parents = 16;
constexpr Index parents_used_up = 3;
/// Contraction soon disregards the last of many parents, and with them what is good in parts of them.
constexpr Index parents_from_pool = 5;
static_assert(most_parents <= Contraction::most_parents);
/// With more neighbours than this on average, clusters merge into a few giant ones.
constexpr Index most_neighbours = 24;
/// Each move of a walk scans all spins, which a larger problem does not repay.
constexpr Index most_spins_to_walk = 16'384;
constexpr Index most_sparse_spins_to_walk = 4096;

/// The cost of a usual turn, and the most that a walk may cost.
constexpr double usual_turn = 2000;
constexpr double longest_walk = 50'000;
constexpr double moves_per_spin = 20;
/// Reheating needs longer walks. The others of its batch get as long, so that no thread waits.
constexpr double moves_per_spin_to_reheat = 80;

/// Recombines the first parent with a few of the others at a time.
Spins merge(const SpinGraph& graph, std::span<const Spins> parents, Turn& turn) {
  Spins best = parents.front();
  for (parents = parents.subspan(1); !parents.empty() && !turn.stopped();
       parents = parents.subspan(champions_per_merge)) {
    std::vector<Spins> few{std::move(best)};
    few.insert(few.end(), parents.begin(), parents.begin() + champions_per_merge);
    best = recombine(graph, few, turn);
  }
  return best;
}

}  // namespace

bool MemeticSearch::applies(const Couplings& couplings) {
  return recombines(couplings) || couplings.size() <= most_spins_to_walk;
}

bool MemeticSearch::recombines(const Couplings& couplings) {
  return 2 * couplings.pairs() <= most_neighbours * couplings.size();
}

double MemeticSearch::cost_of(const Problem& problem, Spins spins, SimdLevel simd) {
  problem.spins_to_values(spins);
  return problem.cost_sign() * problem.objective(spins, simd);
}

MemeticSearch::MemeticSearch(const Problem& problem, const Hamiltonian& hamiltonian, const Shape& shape,
                             std::uint64_t seed)
    : problem_(problem), shape_(shape), seed_(seed), pool_(ElitePool::usual_capacity, problem.mirror_symmetric()) {
  if (recombines(problem.couplings)) graph_.emplace(hamiltonian);
  if (!graph_ || problem.variables() <= most_sparse_spins_to_walk) model_.emplace(problem, hamiltonian);
  const bool sparse = graph_.has_value();
  const std::array priors = walk_priors(hamiltonian);
  for (std::size_t move = 0; move < priors.size(); ++move) {
    // Replicas anneal a sparse graph better than reheating does.
    const bool suits = model_ && priors.at(move) > 0 && !(sparse && move == reheating);
    scheduler_.add(suits ? priors.at(move) * (sparse ? sparse_walk_factor : 1) : 1, suits ? shape.slots : 0);
  }
  for (const double prior : {recombination_prior, multilevel_prior}) scheduler_.add(prior, sparse ? shape.slots : 0);
}

void MemeticSearch::offer(Spins spins) {
  const double cost = cost_of(problem_, spins, shape_.simd);
  if (!best_ || cost < best_->cost) best_ = {.cost = cost, .spins = spins};
  if (champions_.empty()) pool_.offer({.cost = cost, .spins = std::move(spins)});
}

void MemeticSearch::enqueue(std::vector<Spins> replicas) { std::ranges::move(replicas, std::back_inserter(queue_)); }

void MemeticSearch::start_again(const RandomStream& random) {
  stale_turns_ = 0;
  if (!graph_) return pool_.keep_only_best();
  champions_.push_front(pool_.members().front().spins);
  champions_.resize(std::min(champions_.size(), most_champions));
  pool_.clear();
  for (Index solution = 0, drawn = 0; solution < solutions_per_start; ++solution) {
    std::ranges::generate(queue_.emplace_back(problem_.variables()),
                          [&] { return random.bits(drawn++) % 2 == 0 ? -1 : 1; });
  }
  pool_.offer({.cost = cost_of(problem_, queue_.back(), shape_.simd), .spins = queue_.back()});
}

void MemeticSearch::choose_parents(Job& job) {
  job.merges = job.move == recombination && champions_.size() > 1 && job.turn.below(merge_one_in) == 0;
  if (job.merges) {
    job.parents.push_back(best_->spins);
    for (Index at = 0; at < merges_per_turn * champions_per_merge; ++at)
      job.parents.push_back(champions_[job.turn.below(std::ssize(champions_))]);
    return;
  }
  job.queued = job.move == recombination && !queue_.empty();
  if (job.queued) {
    job.parents.assign(queue_.begin(), queue_.begin() + std::min(most_parents, waiting()));
    queue_.erase(queue_.begin(), queue_.begin() + std::min(parents_used_up, waiting()));
  }
  std::vector<const Elite*> others;
  for (const Elite& member : pool_.members()) others.push_back(&member);
  while (!others.empty() && std::ssize(job.parents) < (job.move == multilevel ? 1
                                                       : job.queued           ? most_parents
                                                                              : parents_from_pool)) {
    const auto chosen = others.begin() + job.turn.below(std::ssize(others));
    job.parents.push_back((*chosen)->spins);
    others.erase(chosen);
  }
}

void MemeticSearch::choose_start(Job& job) const {
  Turn& turn = job.turn;
  const Crossover crossover = choose_crossover(pool_, turn);
  const Elite& first = pool_.members()[crossover.first];
  const auto size = static_cast<std::int32_t>(first.spins.size());
  job.child.spins.resize(size);
  for (std::int32_t i = 0; i < size; ++i) {
    job.child.spins[i] = static_cast<std::int8_t>(
        crossover.spin(first.spins.data(), pool_.members()[crossover.second].spins.data(), size, i));
  }

  // A tenure is inherited with a change of up to an octave, or now and then drawn afresh.
  constexpr Index fresh_one_in = 4;
  const auto [least, most] = tenures_for(size);
  const double tenure = first.tenure == 0 || turn.below(fresh_one_in) == 0
                            ? least * std::pow(most / least, turn.uniform())
                            : static_cast<double>(first.tenure) * std::exp2((2 * turn.uniform()) - 1);
  job.child.tenure = std::llround(std::clamp(tenure, least, most));
}

void MemeticSearch::work(Job& job, double length) const {
  Spins& spins = job.child.spins;
  if (job.move >= recombination) {
    for (Spins& parent : job.parents) parent.push_back(1);
    spins = (job.merges                  ? merge
             : job.move == recombination ? recombine
                                         : search_levels)(*graph_, job.parents, job.turn);
    const std::int8_t sign = spins.back();
    spins.pop_back();
    for (std::int8_t& spin : spins) spin = static_cast<std::int8_t>(spin * sign);
  } else {
    choose_start(job);
    const double moves = std::min(length * static_cast<double>(model_->size()), longest_walk / model_->move_cost());
    const Walk walk{static_cast<WalkKind>(job.move), static_cast<std::int32_t>(moves),
                    static_cast<std::int32_t>(job.child.tenure)};
    spins = run_walk(*model_, std::move(spins), walk, job.turn);
  }
  job.child.cost = cost_of(problem_, spins, shape_.simd);
}

double MemeticSearch::run_batch(const Stop& stop) {
  std::vector<Job> jobs;
  for (const std::size_t move : scheduler_.plan(shape_.slots)) {
    jobs.push_back({.move = static_cast<Move>(move), .turn = {RandomStream(seed_, turns_++), shape_.simd, stop}});
    if (move >= recombination) choose_parents(jobs.back());
  }
  const double length = std::ranges::count(jobs, reheating, &Job::move) > 0 ? moves_per_spin_to_reheat : moves_per_spin;
  parallel_for(shape_.threads, std::ssize(jobs), [&](Index at) { work(jobs[at], length); });

  double cost = 0;
  std::vector<std::size_t> winners;
  for (Job& job : jobs) {
    cost += job.turn.cost();
    scheduler_.charge(job.move, job.turn.cost() / usual_turn);
    if (job.child.cost < pool_.members().front().cost) winners.push_back(job.move);
    if (job.child.cost < best_->cost) {
      record_ = {.elite = job.child,
                 .method = job.move == recombination ? "cluster recombination"
                           : job.move == multilevel  ? "multilevel search"
                                                     : name_of(static_cast<WalkKind>(job.move))};
    }
    if (job.child.cost <= best_->cost) best_ = job.child;
    if (job.merges) continue;
    if (job.queued && !queue_.empty()) queue_.push_back(job.child.spins);
    stale_turns_ = pool_.offer(std::move(job.child)) || job.queued ? 0 : stale_turns_ + 1;
  }
  if (!winners.empty()) scheduler_.reward(winners);
  if (stale_turns_ > (champions_.empty() ? most_stale_turns : most_stale_turns / 2))
    start_again(RandomStream(seed_, turns_++));
  return cost;
}

}  // namespace libgpu::ising
