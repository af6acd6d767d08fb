#include "libgpu/ising/search/host_methods.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "libgpu/core/pacer.hpp"
#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/search/energies.hpp"

namespace libgpu::ising {
namespace {

using search::least_share;
constexpr double most_share = 4;
/// The turns of a batch, where the answer must not depend on the threads.
constexpr int fixed_slots = 4;
/// Each turn has its own copies of a sparse graph, so together they are limited to so many couplings.
constexpr Index most_pairs_at_once = 20'000'000;
/// Recombining a replica costs about so many passes over the couplings.
constexpr double passes_per_replica = 10;
constexpr double most_replicas = 1024;
/// A first guess at the cost of a turn, in the same passes.
constexpr double passes_per_turn = 60;
/// Ending a turn and passing its solution on takes about so many passes.
constexpr double passes_to_end = 10;
/// Starting and ending threads is only worth it after so much cost. Beside a GPU, that also keeps the GPU waiting.
constexpr double least_cost_on_cpu = 500;
constexpr double least_cost_on_gpu = 10'000;

MemeticSearch::Shape shape_for(const Context& context, const Machine& machine, const Couplings& couplings) {
  // One thread drives a GPU.
  const int threads = std::max(1, context.threads() - (machine.gpu ? 1 : 0));
  Index slots = machine.exact ? threads : fixed_slots;
  if (MemeticSearch::recombines(couplings)) slots = std::clamp<Index>(most_pairs_at_once / couplings.pairs(), 1, slots);
  return {.slots = static_cast<int>(slots), .threads = threads, .simd = context.simd()};
}

/// Replicas are hard to improve on where the couplings are small integers, unless the graph is as sparse as a lattice.
double first_share(const Hamiltonian& hamiltonian) {
  constexpr double usual_share = 2;
  constexpr Index lattice_neighbours = 6;
  const bool sparse = 2 * hamiltonian.couplings().pairs() <= lattice_neighbours * hamiltonian.spins();
  return has_unit_couplings(hamiltonian) && !sparse ? least_share : usual_share;
}

double setup_cost(const Couplings& couplings) {
  return (0.01 * static_cast<double>(couplings.pairs())) + (0.1 * static_cast<double>(couplings.size()));
}

}  // namespace

HostMethods::HostMethods(const Context& context, const Machine& machine, const Hamiltonian& hamiltonian,
                         std::uint64_t seed, std::optional<double> target_cost, search::Budget& budget,
                         Incumbent& incumbent)
    : machine_(machine),
      hamiltonian_(hamiltonian),
      seed_(RandomStream(seed, incumbent.checkpoint().rounds).bits(~0ULL - 1)),
      target_cost_(target_cost),
      budget_(budget),
      incumbent_(incumbent),
      problem_(incumbent.polisher().core()),
      shape_(shape_for(context, machine, problem_.couplings)),
      share_(first_share(hamiltonian)),
      allowance_(-setup_cost(problem_.couplings) - (machine.gpu ? least_cost_on_gpu : least_cost_on_cpu)),
      batch_cost_(passes_per_turn * pass_cost(problem_.couplings)) {}

void HostMethods::take(const std::function<Assignment(Index replica)>& spins_of, std::span<const double> energies,
                       double cost) {
  allowance_ += (machine_.gpu && search_ ? 1 : share_) * cost;
  if (allowance_ <= 0 && !search_) return;

  const std::vector<Index> order = best_replicas(energies, static_cast<Index>(most_replicas));
  offers_ = {spins_of(order[0]), incumbent_.polisher().best_core_spins()};
  best_replica_ = std::min(best_replica_, MemeticSearch::cost_of(problem_, offers_[0], shape_.simd));
  if (search_) {
    leads_ = reported_ < best_replica_;
    share_ = std::clamp(leads_ ? 2 * share_ : share_ / 2, least_share, most_share);
  }
  if (!MemeticSearch::recombines(problem_.couplings)) return;
  // Fetching replicas keeps a GPU waiting, so that is in proportion to the share too.
  const double affordable = (machine_.gpu ? std::min(share_, 1.0) : share_) * cost *
                            (machine_.exact ? shape_.slots : 1) / (passes_per_replica * pass_cost(problem_.couplings));
  const Index wanted = static_cast<Index>(std::min(affordable, most_replicas)) - (search_ ? search_->waiting() : 0);
  replicas_.clear();
  for (Index at = 0; at < std::min(wanted, std::ssize(order)) && budget_.seconds_left() > 0; ++at) {
    replicas_.push_back(spins_of(order[at]));
  }
}

Spins HostMethods::elites() const {
  Spins all = incumbent_.polisher().best_core_spins();
  for (const Spins& spins : offers_) all.insert(all.end(), spins.begin(), spins.end());
  if (!search_) return all;
  for (const Elite& member : search_->pool().members()) all.insert(all.end(), member.spins.begin(), member.spins.end());
  return all;
}

void HostMethods::take_walks(const std::function<Assignment(Index replica)>& spins_of, std::span<const double> energies,
                             double cost) {
  allowance_ += cost;
  offers_.clear();
  double last = HUGE_VAL;
  for (const Index replica : best_replicas(energies, std::ssize(energies))) {
    // Walks of one energy have usually found one solution.
    if (std::exchange(last, energies[replica]) != energies[replica]) offers_.push_back(spins_of(replica));
    if (std::ssize(offers_) == ElitePool::usual_capacity) break;
  }
}

void HostMethods::start() {
  const bool endless = machine_.gpu && machine_.exact && search_;
  if (budget_.ended() || (!endless && allowance_ <= batch_cost_ / 2)) return;
  // Setting up cannot be cut short, and is wasted without time for a batch.
  if (!search_ && nominal_cost_per_second * budget_.seconds_left() < 2 * (setup_cost(problem_.couplings) + batch_cost_))
    return;
  stop_ = false;
  // Where no thread can be started, finish() does the work.
  working_ = std::async(std::launch::async | std::launch::deferred, [this] { return work(); });
}

double HostMethods::work() {
  const Stopwatch watch;
  if (!search_) search_.emplace(problem_, hamiltonian_, shape_, seed_);
  for (Spins& spins : std::exchange(offers_, {})) search_->offer(std::move(spins));
  search_->enqueue(std::exchange(replicas_, {}));

  const double reserve = passes_to_end * pass_cost(problem_.couplings) / nominal_cost_per_second;
  const Stop stop = [this, reserve] { return stop_ || budget_.seconds_left() <= reserve; };
  const bool endless = machine_.gpu && machine_.exact;
  double spent = 0;
  while (!stop() && !at_target_ && (endless || spent + (batch_cost_ / 2) < allowance_)) {
    const double before = watch.seconds();
    const double counted = search_->run_batch(stop);
    batch_cost_ = machine_.exact ? nominal_cost_per_second * (watch.seconds() - before) : counted;
    spent += batch_cost_;
    const auto& record = search_->record();
    at_target_ = target_cost_ && record && record->elite.cost <= *target_cost_ && record->elite.cost < reported_;
  }
  return spent;
}

double HostMethods::finish(double work_done) {
  if (!working_.valid()) return 0;
  stop_ = budget_.ended() || (machine_.gpu && machine_.exact);
  while (working_.wait_for(std::chrono::duration<double>(Pacer::usual_piece)) == std::future_status::timeout) {
    incumbent_.report(work_done);
    if (budget_.ended()) stop_ = true;
  }
  const double spent = working_.get();
  allowance_ -= spent;
  at_target_ = false;
  if (const auto& record = search_->record(); record && record->elite.cost < reported_) {
    reported_ = record->elite.cost;
    Assignment values = record->elite.spins;
    problem_.spins_to_values(values);
    incumbent_.polisher().add_to_core({std::move(values)});
    incumbent_.note_best(std::string(record->method));
  }
  incumbent_.report(work_done);
  return spent;
}

}  // namespace libgpu::ising
