// The whole search: from a model to its best answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libgpu/ising/solver.hpp"
#include "libgpu/optimize/model.hpp"

namespace libgpu::optimize {

struct Answers {
  std::vector<Answer> ranked;               ///< Best first, and never empty.
  std::vector<ising::Improvement> history;  ///< Of feasible answers, so it may be empty.
  double bound = 0;  ///< No feasible answer has a better objective. It is infinite if nothing is known.
  Index bits = 0;    ///< The size of the QUBO that the Ising engine was given, if any.
  search::Ending ending = search::Ending::finished;
  bool target_reached = false;
  double seconds = 0;
  std::string method;  ///< What found the best answer.
  std::vector<std::string> warnings;
};

bool is_small(const Model& model, const ising::Settings& settings, const ising::Goal& goal);
/// `start` is empty, or has a value for each variable, of which NaN leaves one open. It need not be feasible, and it
/// takes the place of the goal's. A cancelled search returns its best so far, with that ending.
Answers solve(Context& context, const Model& model, const ising::Settings& settings, const ising::Goal& goal,
              std::span<const double> start, const ProgressCallback& progress);

}  // namespace libgpu::optimize
