// The whole search: from a problem to its best solutions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "libgpu/core/context.hpp"
#include "libgpu/core/progress.hpp"
#include "libgpu/ising/search/best_solutions.hpp"
#include "libgpu/ising/settings.hpp"
#include "libgpu/search/budget.hpp"

namespace libgpu::ising {

struct Goal {
  double time_limit = 0;  ///< Seconds; 0 for none.
  std::optional<double> target;
  Index top = ising_options::default_top;
  std::optional<Assignment> start;
  /// The variables in the order in which the search takes them. By default that is the order of their names, if any.
  std::optional<std::vector<Index>> order;
  Index exact_up_to = ising_options::default_exact_up_to;
  std::optional<std::string> checkpoint;

  void check(Index variables) const;
  /// Whether it asks for no more than a search's usual effort.
  [[nodiscard]] bool is_brief() const { return time_limit > 0 ? time_limit <= small_seconds : !target; }
};

using search::Ending;

struct Improvement {
  double seconds = 0;
  double objective = 0;
};

struct Result {
  std::vector<Solution> solutions;  ///< Best first, and never empty.
  std::vector<Improvement> history;
  Ending ending = Ending::finished;
  bool target_reached = false;
  double seconds = 0;
  Index replicas = 0;
  Index steps = 0;  ///< Of all rounds together.
  std::string kernel;
  std::string method;  ///< What found the best solution.
  std::vector<std::string> warnings;
};

bool is_small(const Problem& problem, const Settings& settings, const Goal& goal);
/// A cancelled search returns its best so far, with that ending.
Result solve(Context& context, const Problem& problem, const Settings& settings, const Goal& goal,
             const ProgressCallback& progress);

}  // namespace libgpu::ising
