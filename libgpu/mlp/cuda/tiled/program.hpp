// The programs of the tiled kernel, and how many blocks each network gets.
#pragma once

#include <span>

#include "libgpu/mlp/cuda/tiled/job.hpp"
#include "libgpu/mlp/network.hpp"

namespace libgpu::mlp::tiled {

struct Workload {
  Topology topology;
  Index batch;
  /// The size of crew for which the products are divided. Any other crew gets the same results.
  int blocks;
  bool has_tables = false;
  bool shrinks = false;
};

Program training_program(const Workload& workload);
Program prediction_program(const Workload& workload);

/// The tiles of a layer's weights.
int weight_tiles(const Topology& topology, int layer);

/// Shares `blocks` among the jobs, so that the slowest ends soon. Each gets one at least.
std::vector<Seat> assign_seats(std::span<const Job> jobs, int blocks);

/// For how many tiles a block should keep Moments in shared memory, which the L1 cache then lacks.
int resident_tiles(std::span<const Job> jobs, std::span<const Seat> seats, int most);

}  // namespace libgpu::mlp::tiled
