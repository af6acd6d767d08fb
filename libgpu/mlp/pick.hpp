// Apart from network.hpp, so that kernel files need no container.
#pragma once

#include <cstdint>

namespace libgpu::mlp {

/// A row of the training examples, and its class.
struct Pick {
  std::int32_t row;
  std::int32_t label;
};

}  // namespace libgpu::mlp
