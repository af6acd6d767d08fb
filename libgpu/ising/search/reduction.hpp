// Takes out the variables whose best value follows from the others': those with two couplings or fewer, and those
// whose field outweighs all of theirs. The problem that is left has the same optimum.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

class Reduction {
 public:
  /// Empty where too few variables would go to repay the work. It borrows the problem.
  static std::optional<Reduction> of(const Problem& problem);

  /// An Ising problem to minimise, whose objective is the original's cost.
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
  /// No two followers of one pass are coupled. All variables are numbered as before it.
  struct Pass {
    std::vector<std::int32_t> kept;
    std::vector<Follower> followers;
  };

  explicit Reduction(const Problem& original) : original_(&original) {}
  /// False if it was not worth making.
  bool add_pass(const Problem& problem);

  const Problem* original_;
  Problem core_;
  std::vector<Pass> passes_;
};

}  // namespace libgpu::ising
