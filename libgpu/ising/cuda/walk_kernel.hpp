// The kernel that runs the walks of memetic/walker.hpp, one to a block.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/ising/memetic/walker.hpp"

namespace libgpu::ising::walks {

/// IntegerModel on the GPU.
struct Model {
  const void* weights = nullptr;  ///< Rows of `padded`.
  const std::int32_t* costs_all_up = nullptr;
  int weight_bytes = 1;
  std::int32_t unit = 1;
  std::int32_t size = 0;
  std::int32_t padded = 0;
};

/// A walk's costs, locks and signs.
GPU_HOST_DEVICE constexpr Index state_bytes(const Model& model) { return Index{8} * model.padded; }

struct Replica {
  Walk walk;
  Crossover start;
  WalkProgress progress;
};

struct Job {
  Replica* replicas = nullptr;
  std::int8_t* states = nullptr;  ///< Between launches.
  std::int8_t* bests = nullptr;   ///< Rows of `padded`.
  const std::int8_t* parents = nullptr;
  const float* draws = nullptr;
  Index count = 0;
  bool starts = false;
  std::int32_t until = 0;
  std::int32_t moves = 0;  ///< Of the whole run.
};

void launch(const Model& model, const Job& job, cudaStream_t stream);

}  // namespace libgpu::ising::walks
