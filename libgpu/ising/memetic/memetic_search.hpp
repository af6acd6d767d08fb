// A memetic algorithm on the host: its methods take turns to make a child from one pool of solutions.
#pragma once

#include <deque>
#include <optional>
#include <string_view>

#include "libgpu/ising/memetic/elite_pool.hpp"
#include "libgpu/ising/memetic/flip_search.hpp"
#include "libgpu/search/scheduler.hpp"

namespace libgpu::ising {

/// Borrows its problem and Hamiltonian, which has at least one coupling.
class MemeticSearch {
 public:
  /// A batch has `slots` turns, which run on up to `threads` threads. Only the slots change the result.
  struct Shape {
    int slots = 1;
    int threads = 1;
    SimdLevel simd = SimdLevel::baseline;
  };
  /// The best solution that a method has made, if it was better than all before it.
  struct Record {
    Elite elite;
    std::string_view method;
  };

  /// Whether any of its methods suits the problem.
  static bool applies(const Couplings& couplings);
  /// Whether the graph is sparse enough for cluster moves.
  static bool recombines(const Couplings& couplings);
  /// A problem's cost at these spins.
  static double cost_of(const Problem& problem, Spins spins, SimdLevel simd);

  MemeticSearch(const Problem& problem, const Hamiltonian& hamiltonian, const Shape& shape, std::uint64_t seed);

  /// Adds a solution to the pool.
  void offer(Spins spins);
  /// Replicas wait in line to be recombined, as do their children, until one is left.
  void enqueue(std::vector<Spins> replicas);
  [[nodiscard]] Index waiting() const { return std::ssize(queue_); }
  [[nodiscard]] const ElitePool& pool() const { return pool_; }

  /// Runs one batch of turns, and returns the sum of their costs. The pool must not be empty.
  double run_batch(const Stop& stop);
  [[nodiscard]] const std::optional<Record>& record() const { return record_; }

 private:
  /// The first are those of WalkKind.
  enum Move : std::uint8_t { tabu, variable_depth, swap, reheating, recombination, multilevel };
  struct Job {
    Move move;
    Turn turn;
    std::vector<Spins> parents{};
    bool queued = false;  ///< Its parents came from the queue.
    bool merges = false;  ///< They are the best solution and champions, and its child stays out of the pool.
    Elite child{};
  };

  /// A pool that has converged keeps only its best member. But on a sparse graph, solutions that were found apart err
  /// in different places. So there it starts from random solutions, and its best is kept as a champion for merging.
  void start_again(const RandomStream& random);
  void choose_parents(Job& job);
  void choose_start(Job& job) const;
  /// A walk makes `length` moves for each spin.
  void work(Job& job, double length) const;

  const Problem& problem_;
  Shape shape_;
  std::uint64_t seed_;
  std::optional<SpinGraph> graph_;
  std::optional<IntegerModel> model_;
  search::Scheduler scheduler_;
  ElitePool pool_;
  std::optional<Elite> best_;
  std::deque<Spins> champions_;  ///< The best of each earlier start of the pool.
  std::deque<Spins> queue_;
  std::optional<Record> record_;
  Index turns_ = 0;
  Index stale_turns_ = 0;  ///< Since the pool last gained.
};

}  // namespace libgpu::ising
