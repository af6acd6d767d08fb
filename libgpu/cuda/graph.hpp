// CUDA graphs: work that is captured once and then launched as a whole.
#pragma once

#include <functional>
#include <mutex>

#include "libgpu/cuda/context.hpp"

namespace libgpu::cuda {

/// cudaDeviceSynchronize invalidates a stream capture on any thread, so both hold this lock.
std::unique_lock<std::recursive_mutex> hold_captures();

/// Borrows its context.
class Graph {
 public:
  /// Captures what `queue` puts on the context's stream, without running it. Workspace that it takes from the pool and
  /// gives back stays with the graph.
  Graph(Context& context, const std::function<void()>& queue);
  void launch();

 private:
  struct Deleter {
    void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
  };

  Context& context_;
  MemoryPool::Claim workspace_;
  std::unique_ptr<CUgraphExec_st, Deleter> graph_;
};

}  // namespace libgpu::cuda
