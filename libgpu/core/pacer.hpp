// Cuts a run into pieces short enough to report progress and stop between them.
#pragma once

#include <algorithm>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/progress.hpp"

namespace libgpu {

class Pacer {
 public:
  /// Calls work(steps) for the next piece, of `most` steps at most, and returns their number. The piece aims to take no
  /// more than `seconds`.
  template <class Work>
  Index run(Index most, const Work& work, double seconds = longest_piece) {
    // Pieces grow from one step, since the first of them may be the only measure of a very slow one.
    const double affordable = seconds_per_step_ > 0 ? std::min(seconds, longest_piece) / seconds_per_step_ : 1;
    const auto count = static_cast<Index>(std::clamp(affordable, 1.0, 16.0 * static_cast<double>(longest_count_)));
    const Index steps = std::min(count, most);
    const Stopwatch watch;
    work(steps);
    // A short piece is mostly overhead, and says little.
    if (2 * steps >= std::min(longest_count_, count)) {
      seconds_per_step_ = std::max(watch.seconds(), 1e-9) / static_cast<double>(steps);
    }
    longest_count_ = std::max(longest_count_, steps);
    return steps;
  }

  /// 0 before the first piece.
  [[nodiscard]] double seconds_per_step() const { return seconds_per_step_; }

  static constexpr double longest_piece = 0.02;

 private:
  double seconds_per_step_ = 0;
  Index longest_count_ = 1;
};

}  // namespace libgpu
