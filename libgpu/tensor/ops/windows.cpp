#include "libgpu/tensor/ops/windows.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"

namespace libgpu::tensor {

WindowAxis window_axis(const char* name, const Dims& input, int axis, Index window, Index stride, Index padding,
                       Index dilation) {
  const Index length = input[input.size() + axis];
  require(window >= 1 && stride >= 1 && padding >= 0,
          "{}: the window is {}, the stride {} and the padding {}; the first two must be positive, and the last not "
          "negative",
          name, window, stride, padding);
  require(dilation >= 1, "{}: the dilation is {}; it must be positive", name, dilation);
  require(std::max({length, stride, padding, dilation}) <= longest_side,
          "{}: a side, a stride, the dilation and the padding may each be {} at most", name, longest_side);
  const Index reach = window > 4 * longest_side ? window : ((window - 1) * dilation) + 1;
  if (length == 0 || reach > length + (2 * padding)) {
    fail(Status::bad_argument, "{}: a window of {} does not fit axis {} of the shape {} with padding {}", name, reach,
         input.size() + axis, input.text(), padding);
  }
  return {static_cast<int>(length),
          static_cast<int>(window),
          static_cast<int>(stride),
          static_cast<int>(padding),
          static_cast<int>(((length + (2 * padding) - reach) / stride) + 1),
          static_cast<int>(dilation)};
}

void check_image_size(const char* name, const Dims& shape) {
  // Kernels count within one image in 32 bits, with room to spare for a window's reach.
  constexpr Index largest_image = (Index{1} << 31) - (1 << 16);
  if (Layout::contiguous(shape).shape.product() > largest_image) {
    fail(Status::bad_argument, "{}: one image or set of weights of shape {} has too many elements; the limit is {}",
         name, shape.text(), largest_image);
  }
}

Dims with_last(Dims shape, std::initializer_list<Index> lengths) {
  int axis = shape.size() - static_cast<int>(lengths.size());
  for (const Index length : lengths) shape[axis++] = length;
  return shape;
}

}  // namespace libgpu::tensor
