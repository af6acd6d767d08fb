// How a long call reports to its caller and learns that it should stop.
#pragma once

#include <chrono>
#include <functional>

namespace libgpu {

struct Progress {
  double fraction = 0;  ///< Of the work or time allowed, from 0 to 1.
  double seconds = 0;   ///< Since the call began.
  double value = 0;     ///< The engine's running figure, such as the best objective; NaN before there is one.
};

/// Returns true to cancel. May be empty.
using ProgressCallback = std::function<bool(const Progress&)>;

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace libgpu
