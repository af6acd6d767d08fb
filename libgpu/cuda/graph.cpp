#include "libgpu/cuda/graph.hpp"

namespace libgpu::cuda {

Graph::Graph(Context& context, const std::function<void()>& queue) : context_(context), workspace_(context.pool()) {
  const DeviceScope scope = context.enter();
  context.counters();  // Their first use clears them, which must run now and not be captured.

  // The capture has a stream of its own, since the context's may be the default stream, which cannot be captured, or
  // may be in use by its owner.
  const Stream stream = make_stream();
  cudaStream_t before = context.stream();
  cudaGraph_t captured = nullptr;
  const auto finish = [&] {
    const cudaError_t error = cudaStreamEndCapture(stream.get(), &captured);
    context.use_stream(before);
    return error;
  };
  context.use_stream(stream.get());
  try {
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed), "starting a graph");
    workspace_.gather(queue);
  } catch (...) {
    if (finish() == cudaSuccess) cudaGraphDestroy(captured);
    cudaGetLastError();
    throw;
  }
  check(finish(), "capturing a graph");

  cudaGraphExec_t ready = nullptr;
  const cudaError_t error = cudaGraphInstantiate(&ready, captured);
  cudaGraphDestroy(captured);
  check(error, "preparing a graph");
  graph_ = {ready, {context.ordinal()}};
}

void Graph::launch() {
  const DeviceScope scope = context_.enter();
  check(cudaGraphLaunch(graph_.get(), context_.stream()), "launching a graph");
}

}  // namespace libgpu::cuda
