// Runs the memetic search on a thread of its own: between a CPU's runs of replicas, and during a GPU's.
#pragma once

#include <atomic>
#include <future>
#include <optional>

#include "libgpu/ising/memetic/memetic_search.hpp"
#include "libgpu/ising/search/costs.hpp"
#include "libgpu/ising/search/incumbent.hpp"

namespace libgpu::ising {

/// Borrows all that it is given. Only rank 0 has one.
class HostMethods {
 public:
  HostMethods(const Context& context, const Machine& machine, const Hamiltonian& hamiltonian, std::uint64_t seed,
              std::optional<double> target_cost, search::Budget& budget, Incumbent& incumbent);
  HostMethods(const HostMethods&) = delete;
  HostMethods& operator=(const HostMethods&) = delete;
  ~HostMethods() { stop_ = true; }

  /// What they are given for each unit of cost that replicas get. It doubles after each run while they lead, and
  /// otherwise halves.
  [[nodiscard]] double share() const { return share_; }
  /// Whether they had a solution that no replica had matched, at the end of the last run.
  [[nodiscard]] bool leads() const { return leads_; }
  /// Whether the work in progress has a solution at the target.
  [[nodiscard]] bool at_target() const { return at_target_; }

  /// Takes the best replicas of a whole run that had this cost. No work may be in progress.
  void take(const std::function<Assignment(Index replica)>& spins_of, std::span<const double> energies, double cost);
  /// The same for a run of walks, of which more join the pool.
  void take_walks(const std::function<Assignment(Index replica)>& spins_of, std::span<const double> energies,
                  double cost);
  /// The pool's solutions one after another, with those that are yet to join it. No work may be in progress.
  [[nodiscard]] Spins elites() const;
  /// Starts work, once the runs so far have earned enough to repay setting it up.
  void start();
  /// Waits for the work while it reports progress, passes its best solution to the incumbent, and returns its cost.
  /// Beside a GPU, a search that follows the clock stops the work at once.
  double finish(double work_done);

 private:
  double work();

  const Machine& machine_;
  const Hamiltonian& hamiltonian_;
  std::uint64_t seed_;
  std::optional<double> target_cost_;
  search::Budget& budget_;
  Incumbent& incumbent_;
  const Problem& problem_;
  MemeticSearch::Shape shape_;
  double share_;
  bool leads_ = false;
  double allowance_;                ///< The cost that is earned and not yet spent.
  double batch_cost_;               ///< Of the last batch.
  double reported_ = HUGE_VAL;      ///< The cost of the last record that the incumbent got.
  double best_replica_ = HUGE_VAL;  ///< The lowest cost that a run has ended with.
  std::vector<Spins> offers_;
  std::vector<Spins> replicas_;
  std::optional<MemeticSearch> search_;
  std::atomic<bool> stop_ = false;
  std::atomic<bool> at_target_ = false;
  std::future<double> working_;  ///< It is last, so that its thread ends before anything else is destroyed.
};

}  // namespace libgpu::ising
