// Searches in a program's own variables, where a constraint needs no penalty and no slack.
#pragma once

#include <functional>
#include <vector>

#include "libgpu/ising/modelling/program.hpp"

namespace libgpu::ising {

/// Of two, the one that misses the constraints by less is better, and then the cheaper.
struct Standing {
  double miss = 0;
  double cost = 0;
  auto operator<=>(const Standing&) const = default;
};

/// The program by variable. It borrows the program, and may be shared between threads.
class Landscape {
 public:
  explicit Landscape(const Program& program);

  /// Each constraint's miss counts in units of its largest weight.
  [[nodiscard]] Standing standing_of(const Answer& answer) const;
  /// Mends broken constraints as cheaply as it can, then changes one or two variables for as long as that helps.
  [[nodiscard]] std::vector<Index> improve(std::vector<Index> values) const;
  /// Goes through every choice of values, and calls `offer` with those whose standing is not worse than what it last
  /// returned.
  void enumerate(const std::function<Standing(const std::vector<Index>&)>& offer) const;

 private:
  class Walker;

  const Program& program_;
  Couplings pairs_;
  std::vector<double> squares_;
  std::vector<std::vector<Coefficient>> memberships_;  ///< For each variable, its constraints and weights in them.
  std::vector<double> units_;
};

}  // namespace libgpu::ising
