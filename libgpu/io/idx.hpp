// IDX, the format of MNIST and its kin.
#pragma once

#include "libgpu/io/input.hpp"
#include "libgpu/io/stored_array.hpp"

namespace libgpu::io {

bool is_idx(const Input& input);
StoredArray parse_idx(const Input& input);

}  // namespace libgpu::io
