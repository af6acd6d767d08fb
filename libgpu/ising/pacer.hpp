// Cuts a run into pieces short enough to report progress and stop between them.
#pragma once

#include <algorithm>

#include "libgpu/core/progress.hpp"
#include "libgpu/ising/ensemble.hpp"

namespace libgpu::ising {

class Pacer {
 public:
  /// Runs the next piece, ending at step `stop` at the latest, and moves `schedule.first` past it. The piece aims to
  /// take at most `seconds`.
  void advance(Ensemble& ensemble, Schedule& schedule, Index stop, double seconds = longest_piece) {
    // Pieces grow from one step, since the first of them may be the only measure of a very slow one.
    const double affordable = seconds_per_step_ > 0 ? std::min(seconds, longest_piece) / seconds_per_step_ : 1;
    const auto count = static_cast<Index>(std::clamp(affordable, 1.0, 16.0 * static_cast<double>(longest_count_)));
    schedule.count = std::min(count, stop - schedule.first);
    const Stopwatch watch;
    ensemble.advance(schedule);
    // A short piece is mostly overhead, and says little.
    if (2 * schedule.count >= std::min(longest_count_, count)) {
      seconds_per_step_ = std::max(watch.seconds(), 1e-9) / static_cast<double>(schedule.count);
    }
    longest_count_ = std::max(longest_count_, schedule.count);
    schedule.first += schedule.count;
  }

  /// 0 before the first piece.
  [[nodiscard]] double seconds_per_step() const { return seconds_per_step_; }

 private:
  static constexpr double longest_piece = 0.02;
  double seconds_per_step_ = 0;
  Index longest_count_ = 1;
};

}  // namespace libgpu::ising
