// An imaginary machine that follows CUDA's documented rules for contexts, captures and launches, and runs no kernel.
//
//   STAND_IN_GPUS          the GPUs' compute capabilities, such as "90,86"; one with a minus sign is busy
//   STAND_IN_DRIVER        the newest CUDA that the driver supports, such as 12040
//   STAND_IN_OLD_COMPILER  if set, the driver is too old for the PTX
//   STAND_IN_CAPTURING     if set, another thread is always capturing a graph in the global mode
//   STAND_IN_LOG           the file that gets a line for each event. Those that start with "fault" break a rule.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

/// A stream, an event, a graph or a cuBLAS handle.
struct CUstream_st {
  int gpu = 0;
  bool is_captured = false;
};

namespace stand_in {

constexpr int none = -1;

struct Gpu {
  int capability = 0;
  bool is_busy = false;
  bool has_context = false;

  [[nodiscard]] int shared_bytes() const;
};

struct Block {
  std::size_t bytes = 0;
  int gpu = none;  ///< It is pinned host memory if there is none.
};

struct Machine {
  std::vector<Gpu> gpus;
  int driver = CUDART_VERSION;
  std::mutex mutex;
  std::map<const char*, Block, std::greater<>> blocks;
};

struct Thread {
  int context = none;  ///< The GPU of the driver's current context.
  int chosen = 0;      ///< The GPU that the runtime takes if there is no such context.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  cudaError_t error = cudaSuccess;
};

/// The first call starts CUDA.
Machine& machine();
Thread& thread();
void note(const std::string& event);
cudaError_t failed(cudaError_t error);

/// Makes the GPU's context current, and creates it if need be.
cudaError_t bind(int gpu);
/// The same for the thread's own GPU, as nearly every call of the runtime does. Returns that GPU.
int bind_lazily();
/// For a call that queues work.
cudaError_t use(cudaStream_t stream, const char* call);
/// For a call that another thread's capture forbids, unless this thread's mode is relaxed.
cudaError_t unsafe(const char* call);
/// For a call that breaks a capture in any mode.
cudaError_t wait_for_all(const char* call);

}  // namespace stand_in
