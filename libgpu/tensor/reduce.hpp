// Reductions over any axes of a strided tensor, below autograd.
#pragma once

#include "libgpu/tensor/tensor.hpp"

namespace libgpu::tensor {

/// The reduced axes stay, with length 1. Only a sum or mean may be of nothing. `divisor` divides a sum or mean of
/// floats.
Tensor reduce(Reduction reduction, const Tensor& a, AxisSet axes, float divisor = 1);

/// Undoes a broadcast from `shape`.
Tensor sum_to_shape(const Tensor& a, const Dims& shape);

/// The same elements in row-major order, copied only if no strides give that.
Tensor with_shape(const Tensor& a, const Dims& shape);

}  // namespace libgpu::tensor
