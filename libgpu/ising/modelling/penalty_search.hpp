// Solves an integer program as a series of QUBOs.
#pragma once

#include <string>
#include <vector>

#include "libgpu/ising/modelling/program.hpp"
#include "libgpu/ising/solver.hpp"

namespace libgpu::ising {

struct Answers {
  std::vector<Answer> ranked;  ///< Best first, and never empty.
  Index bits = 0;
  Ending ending = Ending::finished;
  bool target_reached = false;
  double seconds = 0;
  std::vector<std::string> warnings;
};

/// A cancelled search returns its best so far, with that ending.
Answers solve(Context& context, const Program& program, const Settings& settings, const Goal& goal,
              const ProgressCallback& progress);

}  // namespace libgpu::ising
