// Reductions over any axes of a strided tensor, below autograd.
#pragma once

#include "libgpu/tensor/tensor.hpp"

namespace libgpu::tensor {

/// The reduced axes stay, with length 1. Only a sum, a mean or a product accepts an empty axis. A sum or mean of floats
/// is divided by `divisor`. It takes no booleans.
Tensor reduce(Reduction reduction, const Tensor& a, AxisSet axes, float divisor = 1);

/// Sums over the axes that a broadcast from `shape` added or stretched, which is the gradient of that broadcast.
Tensor sum_to_shape(const Tensor& a, const Dims& shape);

/// The same elements in row-major order, copied only if no strides give that.
Tensor with_shape(const Tensor& a, const Dims& shape);

}  // namespace libgpu::tensor
