// The best solutions of a search so far: their history, the target, and the checkpoint that holds them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libgpu/ising/search/checkpoint.hpp"
#include "libgpu/ising/search/polisher.hpp"
#include "libgpu/ising/solver.hpp"

namespace libgpu::ising {

/// Borrows all that it is given, and writes to `result`.
class Incumbent {
 public:
  /// Starts from the solutions in `file`, which may be null.
  Incumbent(const Context& context, const Problem& problem, const Goal& goal, const CheckpointFile* file,
            search::Budget& budget, Result& result);

  /// New solutions go in here. Call note_best() afterwards.
  [[nodiscard]] Polisher& polisher() { return polisher_; }
  /// The search keeps its own state up to date in this.
  [[nodiscard]] Checkpoint& checkpoint() { return checkpoint_; }

  /// Returns whether the best objective has improved, and then credits `method`, saves the checkpoint, and ends the
  /// search if the target is reached.
  bool note_best(std::string method);
  /// Reports the best objective to the caller, who may cancel.
  void report(double work_done);
  void save();

 private:
  const Problem& problem_;
  const Goal& goal_;
  const CheckpointFile* file_;
  search::Budget& budget_;
  Result& result_;
  Polisher polisher_;
  Checkpoint checkpoint_;
  BestSolutions saved_;  ///< A run that asks for fewer solutions than the checkpoint has must not lose the others.
};

}  // namespace libgpu::ising
