#include "libgpu/core/parallel.hpp"

#include <omp.h>
#include <pthread.h>

#include <mutex>
#include <vector>

namespace libgpu {
namespace {

/// Starts so many threads side by side, and ends them. A std::thread would also leave a heap of its own behind.
bool can_start(int count) {
  const auto pass = [](void* gate) -> void* {
    const std::scoped_lock passing(*static_cast<std::mutex*>(gate));
    return nullptr;
  };
  std::mutex gate;
  std::vector<pthread_t> trials(count);
  int started = 0;
  {
    const std::scoped_lock closed(gate);
    while (started < count && pthread_create(&trials[started], nullptr, pass, &gate) == 0) ++started;
  }
  for (int trial = 0; trial < started; ++trial) pthread_join(trials[trial], nullptr);
  return started == count;
}

}  // namespace

int startable_threads(int wanted) {
  // OpenMP keeps the threads of each caller's last loop.
  thread_local int running = 1;
  if (wanted == running) return wanted;
  if (omp_in_parallel() != 0) return 1;
  // One spare, for what OpenMP allocates beside the stacks.
  if (wanted < running || can_start(wanted - running + 1)) running = wanted;
  return running;
}

}  // namespace libgpu
