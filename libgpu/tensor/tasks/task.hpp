// Tasks: operations that run the same code for each of `count` independent positions. Both backends run these functors.
#pragma once

#include <type_traits>

#include "libgpu/tensor/kernels/loop.hpp"
#include "libgpu/tensor/kernels/types.hpp"

namespace libgpu::tensor {

/// A task that is called with each position.
struct Positions {
  Index count;
  Index grain = 1;  ///< One CPU thread takes each run of this many.
  Index work = 1;   ///< About how many elements a position visits.
};

/// A task that is called with the loop's offsets at each position. An operand need not be an array: with a stride of 1
/// along one axis and 0 along the others, its offset is the place on that axis.
struct Strided : Positions {
  Loop loop;
};
using Offsets = Loop::Offsets;

inline Strided over(const Loop& loop, Index work = 1) { return {{.count = loop.size, .work = work}, loop}; }

template <class Each>
GPU_HOST_DEVICE void perform(const Each& task, Index position) {
  if constexpr (std::is_base_of_v<Strided, Each>) {
    task(task.loop.locate(position));
  } else {
    task(position);
  }
}

/// An array, or a constant where the pointer is null.
template <class T>
struct Source {
  const T* values;
  T constant{};

  GPU_HOST_DEVICE T operator[](Index offset) const { return values == nullptr ? constant : values[offset]; }
};

/// GPU threads may add to one address, so they do it atomically. On the CPU, a task's `grain` keeps the threads apart.
GPU_HOST_DEVICE inline void add_to(float& total, float amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(&total, amount);
#else
  total += amount;
#endif
}

GPU_HOST_DEVICE inline void add_to(Index& total, Index amount, Fault* fault) {
#ifdef __CUDA_ARCH__
  using Bits = unsigned long long;
  narrowed(Wide{static_cast<Index>(atomicAdd(reinterpret_cast<Bits*>(&total), static_cast<Bits>(amount)))} + amount,
           fault);
#else
  total = narrowed(Wide{total} + amount, fault);
#endif
}

GPU_HOST_DEVICE inline void raise_to(Index& most, Index value) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<long long*>(&most), static_cast<long long>(value));
#else
  most = greater_of(most, value);
#endif
}

}  // namespace libgpu::tensor
