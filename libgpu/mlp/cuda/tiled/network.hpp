// The host's side of the tiled kernel. The GPU must be current for all of it.
#pragma once

#include "libgpu/cuda/context.hpp"
#include "libgpu/mlp/cuda/tiled/program.hpp"

namespace libgpu::mlp::tiled {

/// Whether the kernel takes a network with this many weights in all, whose positions must fit 32 bits.
bool fits(const Topology& topology, Index batch, Index weights);

/// The memory that one network's steps work in.
class Workspace {
 public:
  Workspace(cuda::Context& context, const Workload& workload);

  /// A job that trains. It lacks the samples, the weights and the steps.
  [[nodiscard]] const Job& job() const { return job_; }

 private:
  Job job_{};
  Buffer<float> values_;
};

class Launcher {
 public:
  Launcher(cuda::Context& context, Index most_jobs);

  /// Queues one launch for all the jobs.
  void queue(std::span<const Job> jobs);

 private:
  cuda::Context& context_;
  Buffer<Job> jobs_;
  Buffer<Seat> seats_;
  Buffer<unsigned> arrivals_;
};

}  // namespace libgpu::mlp::tiled
