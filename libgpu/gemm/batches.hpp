// Batches whose matrices do not lie one stride apart. They become tables of pointers.
#pragma once

#include "libgpu/gemm/product.hpp"

namespace libgpu::gemm {

/// The axes of a batch, from the outermost in, with the strides of A, B and C along each.
struct BatchAxes {
  static constexpr int most = 16;
  struct Axis {
    Index size;
    Index a;
    Index b;
    Index c;
  };

  int rank = 0;
  Axis axes[most] = {};

  /// The offsets of a batch's three matrices. Its size is 1.
  [[nodiscard]] GPU_HOST_DEVICE Axis offsets(Index batch) const {
    Axis sum{1, 0, 0, 0};
    for (int axis = rank - 1; axis >= 0; batch /= axes[axis--].size) {
      const Index at = batch % axes[axis].size;
      sum = {1, sum.a + (at * axes[axis].a), sum.b + (at * axes[axis].b), sum.c + (at * axes[axis].c)};
    }
    return sum;
  }
};

/// The pointers of a product whose batches have several axes: those of A, then of B, then of C.
template <class T>
struct Tables {
  ProductOf<T> whole;
  BatchAxes axes;
  const T** pointers = nullptr;

  [[nodiscard]] GPU_HOST_DEVICE Index steps() const { return whole.batches; }
  GPU_HOST_DEVICE void operator()(Index batch) const {
    const BatchAxes::Axis offsets = axes.offsets(batch);
    pointers[batch] = whole.a.data + offsets.a;
    pointers[whole.batches + batch] = whole.b.data + offsets.b;
    pointers[(2 * whole.batches) + batch] = whole.c + offsets.c;
  }
};

/// The product with the tables that lie one after another in `pointers`.
template <class T>
ProductOf<T> with_tables(ProductOf<T> product, const T* const* pointers) {
  product.a.table = pointers;
  product.b.table = pointers + product.batches;
  product.c_table = const_cast<T* const*>(pointers + (2 * product.batches));
  return product;
}

}  // namespace libgpu::gemm
