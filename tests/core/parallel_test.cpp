#include "libgpu/core/parallel.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>
#include <thread>

namespace libgpu {
namespace {

bool runs_on_four_threads() {
  std::vector<std::thread::id> threads(4);
  parallel_shares(4, 4, [&](Index first, Index /*end*/) { threads[first] = std::this_thread::get_id(); });
  return std::set(threads.begin(), threads.end()).size() == 4;
}

bool holds_in_descendants(int generations) {
  for (int generation = 0; generation < generations; ++generation) {
    if (const pid_t child = fork(); child != 0) {
      int status = -1;
      waitpid(child, &status, 0);
      if (generation > 0) _exit(status == 0 ? 0 : 1);
      return status == 0;
    }
    alarm(60);
    if (!runs_on_four_threads()) _exit(1);
  }
  _exit(0);
}

TEST(Parallel, AForkedChildAndItsChildGetAllTheirThreads) {
  ASSERT_TRUE(runs_on_four_threads());
  EXPECT_TRUE(holds_in_descendants(2));
  EXPECT_TRUE(runs_on_four_threads());
}

}  // namespace
}  // namespace libgpu
