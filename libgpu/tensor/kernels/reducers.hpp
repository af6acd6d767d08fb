// How values combine in a reduction. Any order and grouping gives the same result, up to the rounding of a sum.
#pragma once

#include <cmath>

#include "libgpu/tensor/kernels/calls.hpp"

namespace libgpu::tensor {

GPU_HOST_DEVICE inline bool is_nan(float value) { return value != value; }  // NOLINT(misc-redundant-expression)

GPU_HOST_DEVICE inline bool is_nan(Index /*value*/) { return false; }

/// Less than or equal to every value.
template <class T>
GPU_HOST_DEVICE constexpr T lowest() {
  if constexpr (std::is_integral_v<T>) {
    return INT64_MIN;
  } else {
    return -INFINITY;
  }
}

template <class T, class Total>
struct Summing {
  using Input = T;
  using State = Total;
  GPU_HOST_DEVICE static State nothing() { return 0; }
  GPU_HOST_DEVICE static State of(State value, Index /*position*/) { return value; }
  GPU_HOST_DEVICE static State combine(State a, State b) { return a + b; }
};

struct SumReducer : Summing<float, float> {
  using Result = float;
  GPU_HOST_DEVICE static Result finish(State sum, const ReduceCall& call) { return sum / call.divisor; }
};

struct IntegerSumReducer : Summing<Index, Wide> {
  using Result = Index;
  GPU_HOST_DEVICE static Result finish(State sum, const ReduceCall& call) { return narrowed(sum, call.fault); }
};

struct IntegerMeanReducer : Summing<Index, Wide> {
  using Result = float;
  GPU_HOST_DEVICE static Result finish(State sum, const ReduceCall& call) {
    return static_cast<float>(static_cast<double>(sum) / static_cast<double>(call.length));
  }
};

/// The maximum is NaN if any value is.
template <class T>
struct MaxReducer {
  using Input = T;
  using State = T;
  using Result = T;
  GPU_HOST_DEVICE static State nothing() { return lowest<T>(); }
  GPU_HOST_DEVICE static State of(T value, Index /*position*/) { return value; }
  GPU_HOST_DEVICE static State combine(State a, State b) {
    const T larger = a < b ? b : a;  // Two simple selects vectorise, but one with two conditions does not.
    return is_nan(b) ? b : larger;
  }
  GPU_HOST_DEVICE static Result finish(State most, const ReduceCall& /*call*/) { return most; }
};

/// NaN counts as the largest value, and a tie goes to the first position.
template <class T>
struct ArgmaxReducer {
  using Input = T;
  struct State {
    T value;
    Index position;
  };
  using Result = Index;
  GPU_HOST_DEVICE static State nothing() { return {lowest<T>(), INT64_MAX}; }
  GPU_HOST_DEVICE static State of(T value, Index position) { return {value, position}; }
  GPU_HOST_DEVICE static State of(State partial, Index /*position*/) { return partial; }
  GPU_HOST_DEVICE static State combine(State a, State b) {
    const bool tied = a.value == b.value || (is_nan(a.value) && is_nan(b.value));
    return (tied ? a.position < b.position : b.value < a.value || is_nan(a.value)) ? a : b;
  }
  GPU_HOST_DEVICE static Result finish(State best, const ReduceCall& /*call*/) { return best.position; }
};

template <class Body>
void with_reducer(const ReduceCall& call, const Body& body) {
  with_type(call.type, [&]<class T>(T /*element*/) {
    if (call.reduction == Reduction::max) return body(MaxReducer<T>{});
    if (call.reduction == Reduction::argmax) return body(ArgmaxReducer<T>{});
    if constexpr (std::is_integral_v<T>) {
      call.reduction == Reduction::sum ? body(IntegerSumReducer{}) : body(IntegerMeanReducer{});
    } else {
      body(SumReducer{});
    }
  });
}

}  // namespace libgpu::tensor
