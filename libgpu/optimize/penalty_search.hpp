// Solves an integer program as a series of QUBOs.
#pragma once

#include <string>
#include <vector>

#include "libgpu/ising/solver.hpp"
#include "libgpu/optimize/model.hpp"

namespace libgpu::optimize {

struct Answers {
  std::vector<Answer> ranked;  ///< Best first, and never empty.
  Index bits = 0;
  search::Ending ending = search::Ending::finished;
  bool target_reached = false;
  double seconds = 0;
  std::vector<std::string> warnings;
};

/// A cancelled search returns its best so far, with that ending.
Answers solve(Context& context, const Model& model, const ising::Settings& settings, const ising::Goal& goal,
              const ProgressCallback& progress);

}  // namespace libgpu::optimize
