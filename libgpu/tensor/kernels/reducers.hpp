// How values combine in a reduction. Any order and grouping gives the same result, up to the rounding of a sum.
#pragma once

#include <cmath>

#include "libgpu/tensor/kernels/calls.hpp"

namespace libgpu::tensor {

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

struct ProductReducer {
  using Input = float;
  using State = float;
  using Result = float;
  GPU_HOST_DEVICE static State nothing() { return 1; }
  GPU_HOST_DEVICE static State of(State value, Index /*position*/) { return value; }
  GPU_HOST_DEVICE static State combine(State a, State b) { return a * b; }
  GPU_HOST_DEVICE static Result finish(State product, const ReduceCall& /*call*/) { return product; }
};

struct IntegerProductReducer {
  using Input = Index;
  using State = Wide;
  using Result = Index;
  GPU_HOST_DEVICE static State nothing() { return 1; }
  GPU_HOST_DEVICE static State of(State value, Index /*position*/) { return value; }
  GPU_HOST_DEVICE static State combine(State a, State b) {
    constexpr Wide most = Wide{1} << 63;
    if (a == 0 || b == 0) return 0;
    return a > most || a < -most || b > most || b < -most ? no_integer : a * b;
  }
  GPU_HOST_DEVICE static Result finish(State product, const ReduceCall& call) { return narrowed(product, call.fault); }
};

/// The maximum or the minimum, which is NaN if any value is.
template <class T, bool Largest>
struct ExtremeReducer {
  using Input = T;
  using State = T;
  using Result = T;
  GPU_HOST_DEVICE static bool beats(T a, T b) { return Largest ? b < a : a < b; }
  GPU_HOST_DEVICE static State nothing() {
    if constexpr (std::is_integral_v<T>) {
      return Largest ? INT64_MIN : INT64_MAX;
    } else {
      return Largest ? -INFINITY : INFINITY;
    }
  }
  GPU_HOST_DEVICE static State of(T value, Index /*position*/) { return value; }
  GPU_HOST_DEVICE static State combine(State a, State b) {
    const T better = beats(b, a) ? b : a;  // Two simple selects vectorise, but one with two conditions does not.
    return is_nan(b) ? b : better;
  }
  GPU_HOST_DEVICE static Result finish(State best, const ReduceCall& /*call*/) { return best; }
};

/// The position of that value. A tie goes to the first.
template <class T, bool Largest>
struct PositionReducer {
  using Extreme = ExtremeReducer<T, Largest>;
  using Input = T;
  struct State {
    T value;
    Index position;
  };
  using Result = Index;
  GPU_HOST_DEVICE static State nothing() { return {Extreme::nothing(), INT64_MAX}; }
  GPU_HOST_DEVICE static State of(T value, Index position) { return {value, position}; }
  GPU_HOST_DEVICE static State of(State partial, Index /*position*/) { return partial; }
  GPU_HOST_DEVICE static State combine(State a, State b) {
    const bool tied = a.value == b.value || (is_nan(a.value) && is_nan(b.value));
    return (tied ? a.position < b.position : Extreme::beats(a.value, b.value) || is_nan(a.value)) ? a : b;
  }
  GPU_HOST_DEVICE static Result finish(State best, const ReduceCall& /*call*/) { return best.position; }
};

template <class Body>
void with_reducer(const ReduceCall& call, const Body& body) {
  with_number_type(call.type, [&]<class T>(T /*element*/) {
    constexpr bool exact = std::is_integral_v<T>;
    switch (call.reduction) {
      case Reduction::sum: return body(std::conditional_t<exact, IntegerSumReducer, SumReducer>{});
      case Reduction::mean: return body(std::conditional_t<exact, IntegerMeanReducer, SumReducer>{});
      case Reduction::product: return body(std::conditional_t<exact, IntegerProductReducer, ProductReducer>{});
      case Reduction::max: return body(ExtremeReducer<T, true>{});
      case Reduction::min: return body(ExtremeReducer<T, false>{});
      case Reduction::argmax: return body(PositionReducer<T, true>{});
      case Reduction::argmin: return body(PositionReducer<T, false>{});
    }
  });
}

}  // namespace libgpu::tensor
