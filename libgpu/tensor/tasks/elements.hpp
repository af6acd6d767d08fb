// The elementwise tasks, and others, whose operands are not all float32.
#pragma once

#include <cmath>

#include "libgpu/tensor/kernels/dispatch.hpp"
#include "libgpu/tensor/tasks/task.hpp"

namespace libgpu::tensor {

/// A float loses its fraction and saturates. NaN becomes the lowest integer, which is no valid index.
template <class To, class From>
struct Convert : Strided {
  To* to;
  Source<From> from;
  Fault* rounding = nullptr;  ///< Where to report an integer that float32 cannot hold; null to round it.

  GPU_HOST_DEVICE void operator()(const Offsets& at) const { to[at.of[0]] = converted(from[at.of[1]]); }

  [[nodiscard]] GPU_HOST_DEVICE To converted(From value) const {
    if constexpr (std::is_same_v<To, Flag> || std::is_same_v<From, Flag>) {
      return value != 0 ? To{1} : To{0};
    } else {
      if constexpr (std::is_same_v<To, float> && std::is_integral_v<From>) {
        if (rounding != nullptr && !fits_float32(value)) *rounding = {Fault::Kind::rounding, value, 0};
      } else if constexpr (std::is_integral_v<To> && std::is_same_v<From, float>) {
        if (!(fabsf(value) < 0x1p63F)) return value > 0 ? INT64_MAX : INT64_MIN;
      }
      return static_cast<To>(value);
    }
  }
};

/// The exact form of an elementwise operation.
struct IntegerMap : Strided {
  int formula;
  Index* out;
  Source<Index> a;
  Source<Index> b;
  Fault* fault;

  template <class Op>
  GPU_HOST_DEVICE void apply(const Offsets& at) const {
    out[at.of[0]] = narrowed(Op::exact(a[at.of[1]], b[at.of[2]]), fault);
  }
  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    with_exact_formula(formula, [&]<class Op>(Op) { apply<Op>(at); });
  }
};

/// A matrix product, one entry at a time. The loop is over the result, and both factors' lines are contiguous.
struct IntegerProduct : Strided {
  Index depth;
  Index* out;
  const Index* a;
  const Index* b;
  Fault* fault;

  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    constexpr Wide most = Wide{1} << 125;  // One more product cannot overflow.
    Wide sum = 0;
    for (Index k = 0; k < depth && sum < most && sum > -most; ++k) sum += Wide{a[at.of[1] + k]} * b[at.of[2] + k];
    out[at.of[0]] = narrowed(sum, fault);
  }
};

/// A comparison, as the cases in which it holds, or if it is negated, fails.
struct Relation {
  Flag less = 0;
  Flag equal = 0;
  Flag greater = 0;
  Flag negated = 0;
};

template <class T>
struct Compare : Strided {
  Relation relation;
  Flag* out;
  const T* a;
  Source<T> b;

  GPU_HOST_DEVICE void operator()(const Offsets& at) const { write(at, a[at.of[1]], b[at.of[2]]); }
  GPU_HOST_DEVICE void write(const Offsets& at, T x, T y) const {
    // This has no branches, which a CPU could not predict.
    const int less = x < y ? 1 : 0;
    const int equal = x == y ? 1 : 0;
    const int greater = x > y ? 1 : 0;
    out[at.of[0]] =
        ((less & relation.less) | (equal & relation.equal) | (greater & relation.greater)) ^ relation.negated;
  }
};

template <class T>
struct Choose : Strided {
  T* out;
  const Flag* condition;
  Source<T> if_true;
  Source<T> if_false;

  struct Candidates {
    int condition;
    T first;
    T second;
  };

  GPU_HOST_DEVICE void operator()(const Offsets& at) const { write(at, read(at)); }
  [[nodiscard]] GPU_HOST_DEVICE Candidates read(const Offsets& at) const {
    return {condition[at.of[1]], if_true[at.of[2]], if_false[at.of[3]]};
  }
  GPU_HOST_DEVICE void write(const Offsets& at, Candidates given) const {
    out[at.of[0]] = given.condition != 0 ? given.first : given.second;
  }
};

/// Evenly spaced values. Those of integers are under 2^53, so doubles are exact.
template <class T>
struct Progression : Positions {
  double start;
  double step;
  T* to;

  GPU_HOST_DEVICE void operator()(Index position) const {
    to[position] = static_cast<T>(start + (step * static_cast<double>(position)));
  }
};

}  // namespace libgpu::tensor
