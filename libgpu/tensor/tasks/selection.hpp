// The tasks that read or write through indices.
#pragma once

#include "libgpu/tensor/tasks/task.hpp"

namespace libgpu::tensor {

/// Indices are checked on the host before a launch, but a replay may bring new ones, so the kernel checks them too.
struct Indices {
  const Index* values;
  Index lowest;  ///< 0, or -limit if a negative index counts from the end.
  Index limit;
  Fault* fault;

  /// Returns the place that the index means, or reports a fault and returns -1 if it is out of range.
  [[nodiscard]] GPU_HOST_DEVICE Index at(Index offset) const {
    const Index index = values[offset];
    if (index >= lowest && index < limit) return index < 0 ? index + limit : index;
    *fault = {Fault::Kind::bad_index, index, limit};
    return -1;
  }
};

/// The loop's operands are the selection, the whole array without its selected axis, and the indices.
struct Selection : Strided {
  Indices indices;
  Index stride;  ///< Of the selected axis.
};

template <class T>
struct Gather : Selection {
  const T* whole;
  T* selected;

  GPU_HOST_DEVICE void operator()(const Offsets& at) const { move(at, indices.at(at.of[2])); }
  GPU_HOST_DEVICE void move(const Offsets& at, Index index) const { selected[at.of[0]] = picked(at, index); }
  [[nodiscard]] GPU_HOST_DEVICE T picked(const Offsets& at, Index index) const {
    return index < 0 ? T{} : whole[at.of[1] + (index * stride)];
  }
};

/// Integers take each of these, floats the first two, and booleans the first.
enum class Combine : std::uint8_t { store, add, greatest };

/// Operand 0 of the loop only orders it, and operand 3 is the values.
template <class T>
struct Scatter : Selection {
  T* whole;
  Source<T> values;
  Combine combine;

  GPU_HOST_DEVICE void operator()(const Offsets& at) const { move(at, indices.at(at.of[2])); }
  GPU_HOST_DEVICE void move(const Offsets& at, Index index) const { put(at, index, values[at.of[3]]); }
  GPU_HOST_DEVICE void put(const Offsets& at, Index index, T value) const {
    if (index < 0) return;
    T& entry = whole[at.of[1] + (index * stride)];
    if (combine == Combine::store) {
      entry = value;
    } else if constexpr (std::is_same_v<T, float>) {
      add_to(entry, value);
    } else if constexpr (std::is_same_v<T, Index>) {
      combine == Combine::add ? add_to(entry, value, indices.fault) : raise_to(entry, value);
    }
  }
};

}  // namespace libgpu::tensor
