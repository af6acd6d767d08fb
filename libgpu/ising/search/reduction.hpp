// Takes out the variables whose best value follows from the others': those with two couplings or fewer, and those
// with a field or a coupling that outweighs all the rest of theirs, and all of them if nothing is frustrated. The
// problem that is left has the same optimum.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "libgpu/ising/search/local_search.hpp"

namespace libgpu::ising {

class Reduction {
 public:
  /// Empty where too few variables would go to repay the work. It borrows the problem. Once `hurried` says so, it only
  /// eliminates spins, which gains the most for its time.
  static std::optional<Reduction> of(const Problem& problem, const Stop& hurried = [] { return false; });

  /// A problem over spins to minimise, whose objective is the original's cost.
  [[nodiscard]] const Problem& core() const { return core_; }
  /// From the core's spins to the best values of the original that go with them.
  [[nodiscard]] Assignment expand(Assignment spins) const;
  [[nodiscard]] Assignment project(Assignment values) const;

 private:
  /// Its spin takes the sign of field + sum couplings * their spins.
  struct Follower {
    std::int32_t variable = 0;
    double field = 0;
    std::array<std::int32_t, 2> leaders{};
    std::array<double, 2> couplings{};
  };
  /// The leaders of a pass are among those that it keeps. All variables are numbered as before it.
  struct Pass {
    std::vector<std::int32_t> kept;
    std::vector<Follower> followers;
    bool pins = false;  ///< Whether it picks one of each pair of mirror images, by setting its one follower to 1.
  };

  explicit Reduction(const Problem& original) : original_(&original) {}
  // Each adds a pass, or returns false if that was not worth making.
  /// Fixes a spin whose couplings dwarf all others, as when a QUBO is written as a graph. They become fields.
  bool pin_hub(const Problem& problem);
  /// Sums out spins that have two couplings at most or a deciding field, of which no two are coupled.
  bool eliminate(const Problem& problem);
  /// Contracts each coupling that outweighs all else at one of its ends.
  bool contract(const Problem& problem);
  /// Sets every spin, if all couplings and fields can be satisfied at once, as in a bipartite graph.
  bool satisfy(const Problem& problem);
  /// Makes the core from the kept spins' couplings and fields, and further `terms` between them.
  void add_pass(const Problem& problem, Pass pass, const SpinForm& form, std::vector<Term> terms);

  const Problem* original_;
  Problem core_;
  std::vector<Pass> passes_;
};

}  // namespace libgpu::ising
