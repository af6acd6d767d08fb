// Cuts a run into pieces short enough to report progress and stop between them.
#pragma once

#include <algorithm>
#include <cmath>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/progress.hpp"

namespace libgpu {

/// `Watch` is started by making one, and has seconds().
template <class Watch>
class BasicPacer {
 public:
  /// Calls work(steps) for the next piece, of `most` steps at most, and returns their number. The piece aims to end
  /// within `seconds_left`.
  template <class Work>
  Index run(Index most, const Work& work, double seconds_left = HUGE_VAL) {
    // Pieces grow from one step, since the first of them may be the only measure of a very slow one.
    const double affordable = seconds_per_step_ > 0 ? aim(seconds_left) / seconds_per_step_ : 1;
    const auto count = static_cast<Index>(std::clamp(affordable, 1.0, 16.0 * static_cast<double>(longest_count_)));
    const Index steps = std::min(count, most);
    const Watch watch;
    work(steps);
    const double seconds = std::max(watch.seconds(), 1e-9);
    // A short piece is mostly overhead, and says little.
    if (2 * steps >= std::min(longest_count_, count)) seconds_per_step_ = seconds / static_cast<double>(steps);
    longest_count_ = std::max(longest_count_, steps);
    if (steps == 1) least_piece_ = std::max(least_piece_, std::min(seconds, last_lone_step_));
    last_lone_step_ = steps == 1 ? seconds : 0;
    return steps;
  }

  /// 0 before the first piece.
  [[nodiscard]] double seconds_per_step() const { return seconds_per_step_; }

  static constexpr double usual_piece = 0.02;
  static constexpr double longest_piece = 0.5;

 private:
  /// On a busy host or a shared GPU, starting a piece can take longer than a usual one. Aiming under that cost would
  /// pay it for every step.
  [[nodiscard]] double aim(double seconds_left) const {
    const double worthwhile = std::min({3 * least_piece_, longest_piece, seconds_left / 2});
    return std::min(seconds_left, std::max(usual_piece, worthwhile));
  }

  double seconds_per_step_ = 0;
  Index longest_count_ = 1;
  double last_lone_step_ = 0;  ///< The seconds of the last piece, if it was of one step.
  double least_piece_ = 0;     ///< The most that two such pieces in a row have both taken.
};

using Pacer = BasicPacer<Stopwatch>;

}  // namespace libgpu
