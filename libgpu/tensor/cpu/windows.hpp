// A convolution's windows as tables of offsets, which make each pass an implicit matrix product. Nothing is unfolded.
#pragma once

#include <vector>

#include "libgpu/core/context.hpp"

namespace libgpu::tensor::cpu {

/// The matrix of group g has the entry source[g * group_stride + pixels[p] + taps[t]] in row p and column t. The other
/// side of the product is an array with `channels` planes for each group, in which pixel p is at places[p].
struct Windows {
  const float* source;
  Index groups;
  Index group_stride;
  Index images;
  Index width;                ///< The pixels, and their places, come in evenly spaced rows of this many.
  std::vector<Index> pixels;  ///< Rising, and as many for each image.
  std::vector<Index> taps;
  Index channels;
  Index plane;
  std::vector<Index> places;
};

/// The weight of group g, channel c and tap t is at data[g * group_stride + c * channel_stride + taps[t]].
struct Filters {
  const float* data;
  Index group_stride;
  Index channel_stride;
  std::vector<Index> taps;
};

/// Writes the planes: the windows times the filters, plus a bias for each plane unless that is null.
void apply_filters(Context& context, const Windows& windows, const Filters& filters, const float* bias, float* planes);
/// Writes the planes times the windows, as a contiguous array [groups, channels, taps].
void correlate(Context& context, const Windows& windows, const float* planes, float* filters);

}  // namespace libgpu::tensor::cpu
