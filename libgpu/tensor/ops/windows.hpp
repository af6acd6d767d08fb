// What convolution and pooling share.
#pragma once

#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {

constexpr Index longest_side = Index{1} << 28;

/// How a window moves along axis -2 or -1 of an input. It refuses a window that does not fit.
WindowAxis window_axis(const char* name, const Dims& input, int axis, Index window, Index stride, Index padding,
                       Index dilation = 1);
/// Refuses an image or a set of weights that the kernels cannot count.
void check_image_size(const char* name, const Dims& shape);
/// The shape with other lengths on its last axes.
Dims with_last(Dims shape, std::initializer_list<Index> lengths);

}  // namespace libgpu::tensor
