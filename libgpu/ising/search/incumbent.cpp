#include "libgpu/ising/search/incumbent.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/io/checkpoint.hpp"

namespace libgpu::ising {

Incumbent::Incumbent(const Context& context, const Problem& problem, const Goal& goal, const CheckpointFile* file,
                     search::Budget& budget, Result& result)
    : problem_(problem),
      goal_(goal),
      file_(file),
      budget_(budget),
      result_(result),
      polisher_(context, problem, goal.top, [&budget] { return budget.seconds_left() < 0; }),
      checkpoint_(file == nullptr ? Checkpoint() : file->read().value_or(Checkpoint())),
      saved_(problem, std::max(goal.top, std::ssize(checkpoint_.solutions)), context.simd()) {
  std::vector<Assignment> candidates;
  for (const Solution& solution : checkpoint_.solutions) {
    saved_.offer(evaluate(problem, candidates.emplace_back(solution.values), context.simd()));
  }
  if (candidates.empty()) return;
  polisher_.add(std::move(candidates));
  note_best("the checkpoint");
}

bool Incumbent::note_best(std::string method) {
  const double best = polisher_.best().best_objective();
  if (!result_.history.empty() && result_.history.back().objective == best) return false;
  result_.history.push_back({.seconds = budget_.seconds(), .objective = best});
  result_.method = std::move(method);
  result_.target_reached = goal_.target && problem_.cost_sign() * (best - *goal_.target) <= 0;
  if (result_.target_reached) budget_.end(Ending::target);
  save();
  return true;
}

void Incumbent::report(double work_done) {
  budget_.report(work_done, polisher_.best().empty() ? NAN : polisher_.best().best_objective());
}

void Incumbent::save() {
  if (file_ == nullptr) return;
  for (Solution& solution : polisher_.best().solutions()) saved_.offer(std::move(solution));
  checkpoint_.solutions = saved_.solutions();
  io::try_checkpoint(result_.warnings, [&] { file_->write(checkpoint_); });
}

}  // namespace libgpu::ising
