#include "libgpu/core/pacer.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace libgpu {
namespace {

/// Reads a clock that only the tests move.
struct PlayedWatch {
  static inline double now = 0;
  double start = now;

  [[nodiscard]] double seconds() const { return now - start; }
};

struct PlayedRun {
  double seconds = 0;
  double longest_piece = 0;
};

/// Takes `steps`, or stops at the limit. A piece costs its steps and one call of `overhead`.
PlayedRun play(Index steps, double each, const std::function<double()>& overhead, double limit = HUGE_VAL) {
  BasicPacer<PlayedWatch> pacer;
  const PlayedWatch watch;
  double longest = 0;
  const auto piece = [&](Index count) {
    const double cost = overhead() + (each * static_cast<double>(count));
    PlayedWatch::now += cost;
    longest = std::max(longest, cost);
  };
  while (steps > 0 && watch.seconds() < limit) steps -= pacer.run(steps, piece, limit - watch.seconds());
  return {watch.seconds(), longest};
}

TEST(Pacer, PiecesStayShortAfterASlowStart) {
  int pieces = 0;
  const PlayedRun run = play(1'000'000, 1e-5, [&] { return pieces++ == 0 ? 0.015 : 1e-4; });
  EXPECT_LT(run.longest_piece, 0.021);
  EXPECT_LT(run.seconds, 10.1);
}

TEST(Pacer, ABusyHostIsNotPaidForEveryStep) {
  EXPECT_LT(play(1'000'000, 1e-5, [] { return 0.04; }).seconds, 20);
  std::mt19937 random(1);
  EXPECT_LT(play(1'000'000, 1e-5, [&] { return 0.001 * static_cast<double>(random() % 200); }).seconds, 30);
}

TEST(Pacer, SlowStepsLeaveRoomToStop) {
  for (const double each : {0.015, 0.1, 0.2, 3.0}) {
    const PlayedRun run = play(1'000'000, each, [] { return 0.0; }, 20);
    EXPECT_LE(run.longest_piece, std::max(each, 0.5)) << each;
    EXPECT_LE(run.seconds, 20 + each) << each;
  }
}

}  // namespace
}  // namespace libgpu
