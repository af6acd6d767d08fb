// This is separate from network.hpp, so that kernel files need not include any container.
#pragma once

#include <cstdint>

namespace libgpu::mlp {

/// One training sample: the index of its row among the training examples, and its class, if it has one.
struct Pick {
  std::int32_t row;
  std::int32_t label;
};

/// Goals on a GPU. A pointer is null where its vector is empty.
struct GoalsView {
  const float* weights;
  const float* targets;
};

}  // namespace libgpu::mlp
