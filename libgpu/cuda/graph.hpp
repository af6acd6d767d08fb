// CUDA graphs: work that is captured once and then launched as a whole.
#pragma once

#include <functional>

#include "libgpu/cuda/context.hpp"

namespace libgpu::cuda {

/// Borrows its context.
class Graph {
 public:
  /// Captures what `queue` puts on the context's stream, without running it. Workspace that it takes from the pool and
  /// gives back stays with the graph.
  Graph(Context& context, const std::function<void()>& queue);
  void launch();

 private:
  Context& context_;
  MemoryPool::Claim workspace_;
  std::unique_ptr<CUgraphExec_st, Releaser<cudaGraphExecDestroy>> graph_;
};

}  // namespace libgpu::cuda
