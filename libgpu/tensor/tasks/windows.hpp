// The tasks that read windows of images.
#pragma once

#include <cmath>

#include "libgpu/tensor/kernels/calls.hpp"
#include "libgpu/tensor/tasks/task.hpp"

namespace libgpu::tensor {

/// The part of the input, from `first` up to `last`, that a position of a pooled axis covers.
struct Covered {
  int first;
  int last;
};

/// A window of 0 stands for adaptive pooling.
GPU_HOST_DEVICE inline Covered covered_by(const WindowAxis& axis, Index position) {
  if (axis.window == 0) {
    return {static_cast<int>(position * axis.length / axis.positions),
            static_cast<int>(ceil_div((position + 1) * axis.length, axis.positions))};
  }
  const int start = (static_cast<int>(position) * axis.stride) - axis.padding;
  return {start < 0 ? 0 : start, start + axis.window < axis.length ? start + axis.window : axis.length};
}

/// The loop is over the result. Its other operands are the input's plane, and the result's row and column.
struct MaxPool : Strided {
  WindowAxis y;
  WindowAxis x;
  const float* from;
  float* to;
  int* max_indices;  ///< The position of each maximum in its plane; null if no gradient is needed.

  /// The first of equal values wins, and so does the first NaN.
  GPU_HOST_DEVICE static bool wins(float value, float most) {
    return (!(value <= most) ? 1 : 0) > (is_nan(most) ? 1 : 0);
  }

  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    const Covered rows = covered_by(y, at.of[2]);
    const Covered columns = covered_by(x, at.of[3]);
    const float* image = from + at.of[1];
    int winner = (rows.first * x.length) + columns.first;
    float most = -INFINITY;
    for (int row = rows.first; row < rows.last; ++row) {
      for (int place = (row * x.length) + columns.first; place < (row * x.length) + columns.last; ++place) {
        // This selects with a mask, because a CPU cannot predict the branch.
        winner += (place - winner) & -static_cast<int>(wins(image[place], most));
        most = image[winner];
      }
    }
    to[at.of[0]] = most;
    if (max_indices != nullptr) max_indices[at.of[0]] = winner;
  }
};

/// Each input gets the gradients of the outputs whose maximum it was. A position is a whole plane.
struct MaxPoolGradient : Positions {
  WindowAxis y;
  WindowAxis x;
  const int* max_indices;
  const float* from;
  float* to;

  void operator()(Index plane) const {
    const Index inputs = Index{y.length} * x.length;
    const Index outputs = Index{y.positions} * x.positions;
    float* image = to + (plane * inputs);
    for (Index at = 0; at < inputs; ++at) image[at] = 0;
    for (Index at = plane * outputs; at < (plane + 1) * outputs; ++at) image[max_indices[at]] += from[at];
  }
};

/// Multiplies one axis by a sparse matrix in compressed rows, which is how both averaging and interpolation work. The
/// loop's operands are the result, the input without that axis, and the place on the result's axis.
struct Resample : Strided {
  const Index* starts;
  const Index* sources;
  const float* weights;
  Index stride;  ///< Of the input's axis.
  const float* from;
  float* to;

  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    float sum = 0;
    for (Index entry = starts[at.of[2]]; entry < starts[at.of[2] + 1]; ++entry)
      sum += weights[entry] * from[at.of[1] + (sources[entry] * stride)];
    to[at.of[0]] = sum;
  }
};

/// Copies a convolution's windows into a matrix [channels, taps y, taps x, images, y, x]. The loop's other operands are
/// the input's plane, and the row and the column in that plane with its padding.
struct Unfold : Strided {
  WindowAxis y;
  WindowAxis x;
  const float* from;
  float* to;

  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    const Index row = at.of[2] - y.padding;
    const Index column = at.of[3] - x.padding;
    const bool inside = row >= 0 && row < y.length && column >= 0 && column < x.length;
    to[at.of[0]] = inside ? from[at.of[1] + (row * x.length) + column] : 0.0F;
  }
};

/// The gradient of Unfold. The loop is over the images. Its other operands are the matrix at the plane's first tap, and
/// the row and the column.
struct Fold : Strided {
  WindowAxis y;
  WindowAxis x;
  Index tap_stride;
  const float* from;
  float* to;

  /// The position whose window has this tap at that place of the input, or -1.
  GPU_HOST_DEVICE static int position_of(const WindowAxis& axis, Index place, int tap) {
    const int start = static_cast<int>(place) + axis.padding - (tap * axis.dilation);
    return start >= 0 && start % axis.stride == 0 && start / axis.stride < axis.positions ? start / axis.stride : -1;
  }

  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    float sum = 0;
    for (int down = 0; down < y.window; ++down) {
      const Index row = position_of(y, at.of[2], down);
      for (int across = 0; across < x.window && row >= 0; ++across) {
        const int column = position_of(x, at.of[3], across);
        if (column >= 0)
          sum += from[at.of[1] + (((down * x.window) + across) * tap_stride) + (row * x.positions) + column];
      }
    }
    to[at.of[0]] = sum;
  }
};

}  // namespace libgpu::tensor
