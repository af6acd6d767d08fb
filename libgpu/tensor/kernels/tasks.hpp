// Tasks: operations that run the same code for each of `count` independent positions. Both backends run these functors.
#pragma once

#include <cmath>
#include <variant>

#include "libgpu/core/random.hpp"
#include "libgpu/tensor/kernels/dispatch.hpp"
#include "libgpu/tensor/kernels/reducers.hpp"

namespace libgpu::tensor {

/// Indices are checked on the host before a launch, but a replay may bring new ones, so the kernel checks them too.
struct Indices {
  const Index* values;
  Index limit;
  Fault* fault;

  /// Returns the index, or reports a fault and returns -1 if it is out of range.
  [[nodiscard]] GPU_HOST_DEVICE Index at(Index offset) const {
    const Index index = values[offset];
    if (index >= 0 && index < limit) return index;
    *fault = {Fault::Kind::bad_index, index, limit};
    return -1;
  }
};

/// GPU threads may add to one address, so they do it atomically. On the CPU, a task's `grain` keeps the threads apart.
GPU_HOST_DEVICE inline void add_to(float& total, float amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(&total, amount);
#else
  total += amount;
#endif
}

struct Positions {
  Index count;
  Index grain = 1;  ///< One CPU thread takes each run of this many.
};

/// A float loses its fraction and saturates. NaN becomes the lowest integer, which is no valid index.
template <class To, class From>
struct Convert : Positions {
  Loop loop;
  To* to;
  const From* from;  ///< Null for the constant.
  From constant;
  Fault* rounding = nullptr;  ///< Where to report an integer that float32 cannot hold; null to round it.

  GPU_HOST_DEVICE void operator()(Index position) const {
    const Loop::Offsets at = loop.locate(position);
    const From value = from == nullptr ? constant : from[at.of[1]];
    if constexpr (std::is_same_v<To, float> && std::is_integral_v<From>) {
      if (rounding != nullptr && !fits_float32(value)) *rounding = {Fault::Kind::rounding, value, 0};
    } else if constexpr (std::is_integral_v<To> && std::is_same_v<From, float>) {
      if (!(fabsf(value) < 0x1p63F)) {
        to[at.of[0]] = value > 0 ? INT64_MAX : INT64_MIN;
        return;
      }
    }
    to[at.of[0]] = static_cast<To>(value);
  }
};

/// The exact form of an elementwise operation. `b` is null for one with a single operand.
struct IntegerMap : Positions {
  Loop loop;
  int formula;
  Index* out;
  const Index* a;
  const Index* b;
  Fault* fault;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const Loop::Offsets at = loop.locate(position);
    const Index second = b == nullptr ? 0 : b[at.of[2]];
    out[at.of[0]] = narrowed(formulas::exact_value(formula, a[at.of[1]], second, formulas::All{}), fault);
  }
};

/// A matrix product, one entry at a time. The loop is over the result, and both factors' lines are contiguous.
struct IntegerProduct : Positions {
  Loop loop;
  Index depth;
  Index* out;
  const Index* a;
  const Index* b;
  Fault* fault;

  GPU_HOST_DEVICE void operator()(Index position) const {
    constexpr Wide most = Wide{1} << 125;  // One more product cannot overflow.
    const Loop::Offsets at = loop.locate(position);
    Wide sum = 0;
    for (Index k = 0; k < depth && sum < most && sum > -most; ++k) sum += Wide{a[at.of[1] + k]} * b[at.of[2] + k];
    out[at.of[0]] = narrowed(sum, fault);
  }
};

/// The loop's operands are the selection, the whole array without its selected axis, and the indices.
struct Selection : Positions {
  Loop loop;
  Indices indices;
  Index stride;  ///< Of the selected axis.
};

template <class T>
struct Gather : Selection {
  const T* whole;
  T* selected;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const Loop::Offsets at = loop.locate(position);
    const Index index = indices.at(at.of[2]);
    selected[at.of[0]] = index < 0 ? T{} : whole[at.of[1] + (index * stride)];
  }
};

template <class T>
struct Scatter : Selection {
  T* whole;
  const T* addends;  ///< Null to store the constant, as it is for integers.
  T constant;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const Loop::Offsets at = loop.locate(position);
    const Index index = indices.at(at.of[2]);
    if (index < 0) return;
    T& entry = whole[at.of[1] + (index * stride)];
    if (addends == nullptr) {
      entry = constant;
    } else if constexpr (std::is_floating_point_v<T>) {
      add_to(entry, addends[at.of[0]]);
    }
  }
};

/// The gradient of the mean cross-entropy of a contiguous matrix's rows, with respect to the logits.
struct CrossEntropyGradient : Positions {
  FastDivisor classes;
  float rows;
  Indices labels;
  const float* log_probabilities;
  const float* loss_gradient;
  float* to;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const auto [row, column] = classes.divide(position);
    const Index label = labels.at(row);
    const float error = expf(log_probabilities[position]) - (column == label ? 1.0F : 0.0F);
    to[position] = label < 0 ? 0 : error * *loss_gradient / rows;
  }
};

struct RandomUniform : Positions {
  RandomStream random;
  float low;
  float high;
  float* to;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const float fraction = static_cast<float>(random.bits(position) >> 40) * 0x1p-24F;
    const float value = fmaf(fraction, high - low, low);
    to[position] = value < high ? value : low;  // It may have been rounded up.
  }
};

/// The Box-Muller transform.
struct RandomNormal : Positions {
  RandomStream random;
  float mean;
  float deviation;
  float* to;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const std::uint64_t bits = random.bits(position);
    const float radius = sqrtf(-2 * logf(static_cast<float>((bits >> 24) + 1) * 0x1p-40F));
    const float angle = static_cast<float>(bits & 0xffffffU) * (6.283185307F * 0x1p-24F);
    to[position] = mean + (deviation * radius * cosf(angle));
  }
};

struct MaxPool : Positions {
  WindowAxis y;
  WindowAxis x;
  FastDivisor rows;  ///< Divides by the output's height, as `columns` does by its width.
  FastDivisor columns;
  const float* from;
  float* to;
  int* max_indices;  ///< The position of each maximum in its plane; null if no gradient is needed.

  GPU_HOST_DEVICE void operator()(Index position) const {
    const auto [line, column] = columns.divide(position);
    const auto [plane, row] = rows.divide(line);
    const int top = (static_cast<int>(row) * y.stride) - y.padding;
    const int left = (static_cast<int>(column) * x.stride) - x.padding;
    const int first_column = left < 0 ? 0 : left;
    const int bottom = top + y.window < y.length ? top + y.window : y.length;
    const int right = left + x.window < x.length ? left + x.window : x.length;
    const float* image = from + (plane * y.length * x.length);
    int winner = ((top < 0 ? 0 : top) * x.length) + first_column;
    float most = -INFINITY;
    for (int i = top < 0 ? 0 : top; i < bottom; ++i) {
      for (int at = (i * x.length) + first_column; at < (i * x.length) + right; ++at) {
        // This selects with a mask, because a CPU cannot predict the branch.
        const int wins = -static_cast<int>(!(image[at] <= most)) & -static_cast<int>(!is_nan(most));
        winner += (at - winner) & wins;
        most = image[winner];
      }
    }
    to[position] = most;
    if (max_indices != nullptr) max_indices[position] = winner;
  }
};

/// Adds each output's gradient to the input that was its maximum. The result must start as zeros.
struct MaxPoolGradient : Positions {
  FastDivisor pixels_out;
  Index pixels_in;
  const int* max_indices;
  const float* from;
  float* to;

  GPU_HOST_DEVICE void operator()(Index position) const {
    add_to(to[(pixels_out.divide(position).quotient * pixels_in) + max_indices[position]], from[position]);
  }
};

using Task =
    std::variant<Convert<Index, Index>, Convert<Index, float>, Convert<float, Index>, Convert<double, Index>,
                 Convert<Index, double>, IntegerMap, IntegerProduct, Gather<float>, Gather<Index>, Scatter<float>,
                 Scatter<Index>, CrossEntropyGradient, RandomUniform, RandomNormal, MaxPool, MaxPoolGradient>;

}  // namespace libgpu::tensor
