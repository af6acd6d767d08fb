// How values combine in a reduction. Any order and grouping gives the same result, up to the rounding of a sum.
#pragma once

#include <cmath>

#include "libgpu/tensor/kernels/calls.hpp"

namespace libgpu::tensor {

GPU_HOST_DEVICE inline bool is_nan(float value) { return value != value; }  // NOLINT(misc-redundant-expression)

struct SumReducer {
  using State = float;
  using Result = float;
  GPU_HOST_DEVICE static State nothing() { return 0; }
  GPU_HOST_DEVICE static State of(float value, Index /*position*/) { return value; }
  GPU_HOST_DEVICE static State combine(State a, State b) { return a + b; }
  GPU_HOST_DEVICE static Result finish(State sum, float divisor) { return sum / divisor; }
};

/// NaN beats every number.
struct MaxReducer {
  using State = float;
  using Result = float;
  GPU_HOST_DEVICE static State nothing() { return -INFINITY; }
  GPU_HOST_DEVICE static State of(float value, Index /*position*/) { return value; }
  GPU_HOST_DEVICE static State combine(State a, State b) {
    const float larger = a < b ? b : a;  // Two plain choices vectorise, where one with two conditions does not.
    return is_nan(b) ? b : larger;
  }
  GPU_HOST_DEVICE static Result finish(State most, float /*divisor*/) { return most; }
};

/// Of equals, and of NaNs, the first.
struct ArgmaxReducer {
  struct State {
    float value;
    Index position;
  };
  using Result = Index;
  GPU_HOST_DEVICE static State nothing() { return {-INFINITY, INT64_MAX}; }
  GPU_HOST_DEVICE static State of(float value, Index position) { return {value, position}; }
  GPU_HOST_DEVICE static State of(State partial, Index /*position*/) { return partial; }
  GPU_HOST_DEVICE static State combine(State a, State b) {
    const bool tied = a.value == b.value || (is_nan(a.value) && is_nan(b.value));
    return (tied ? a.position < b.position : b.value < a.value || is_nan(a.value)) ? a : b;
  }
  GPU_HOST_DEVICE static Result finish(State best, float /*divisor*/) { return best.position; }
};

template <class Body>
void with_reducer(Reduction reduction, const Body& body) {
  if (reduction == Reduction::sum) return body(SumReducer{});
  if (reduction == Reduction::max) return body(MaxReducer{});
  body(ArgmaxReducer{});
}

}  // namespace libgpu::tensor
