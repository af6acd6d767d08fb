#include "libgpu/core/parallel.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>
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

/// `wanted`, or fewer if the system has no more to give. OpenMP would end the process then.
int startable_threads(int wanted) {
  // OpenMP keeps the threads of each caller's last loop.
  thread_local int running = 1;
  if (wanted == running) return wanted;
  if (omp_in_parallel() != 0) return 1;
  // One spare, for what OpenMP allocates beside the stacks.
  if (wanted < running || can_start(wanted - running + 1)) running = wanted;
  return running;
}

/// Whether this is the first thread of a process that was forked and has run no new program since. It also holds if
/// the library was only loaded after the fork.
bool is_forked_thread() {
  constexpr unsigned long forked_without_exec = 0x40;  // Linux's PF_FORKNOEXEC, in the ninth field of this file.
  if (syscall(SYS_gettid) != getpid()) return false;
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 9; ++field) fields >> skipped;
  unsigned long flags = 0;
  return fields >> flags && (flags & forked_without_exec) != 0;
}

/// OpenMP keeps a pool of threads for each thread that has started a loop. After a fork the child's one thread still
/// has its pool, ours or PyTorch's, but not the pool's threads, and would wait for them for ever. So it hands its loops
/// to this new thread.
class Proxy {
 public:
  /// The thread lives as long as the process.
  Proxy() {
    std::thread([this] {
      for (;;) {
        busy_.wait(false);
        region_(context_, startable_threads(threads_));
        busy_ = false;
        busy_.notify_all();
      }
    }).detach();
  }

  void run(int threads, void (*region)(const void*, int), const void* context) {
    threads_ = threads;
    region_ = region;
    context_ = context;
    busy_ = true;
    busy_.notify_all();
    busy_.wait(true);
  }

 private:
  std::atomic<bool> busy_ = false;
  int threads_ = 1;
  void (*region_)(const void*, int) = nullptr;
  const void* context_ = nullptr;
};

struct ForkState {
  std::optional<bool> forked;
  Proxy* proxy = nullptr;
};

thread_local ForkState fork_state;

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { fork_state = {true, nullptr}; });

}  // namespace

void with_team(int threads, void (*region)(const void* context, int team), const void* context) {
  ForkState& state = fork_state;
  if (!state.forked) state.forked = is_forked_thread();
  if (!*state.forked) return region(context, startable_threads(threads));
  if (omp_in_parallel() != 0) return region(context, 1);
  try {
    if (state.proxy == nullptr) state.proxy = new Proxy();
  } catch (const std::system_error&) {
    return region(context, 1);
  }
  state.proxy->run(threads, region, context);
}

}  // namespace libgpu
