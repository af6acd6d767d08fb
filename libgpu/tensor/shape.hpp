// Shapes and strides, apart from any memory.
#pragma once

#include <array>
#include <bitset>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "libgpu/tensor/kernels/loop.hpp"

namespace libgpu::tensor {

/// A number for each axis, held without allocating.
class Dims {
 public:
  Dims() = default;
  /// Refuses more than most_axes, as push_back does.
  explicit Dims(std::span<const Index> values);
  Dims(std::initializer_list<Index> values) : Dims(std::span(values)) {}

  [[nodiscard]] int size() const { return size_; }
  Index& operator[](int axis) { return values_[axis]; }
  Index operator[](int axis) const { return values_[axis]; }
  [[nodiscard]] const Index* begin() const { return values_.data(); }
  [[nodiscard]] const Index* end() const { return values_.data() + size_; }
  [[nodiscard]] std::span<const Index> span() const { return {begin(), end()}; }
  void push_back(Index value);
  bool operator==(const Dims&) const = default;
  /// A copy with one number replaced.
  [[nodiscard]] Dims with(int axis, Index value) const;
  /// As many numbers, which are all `value`.
  [[nodiscard]] Dims all(Index value) const;

  /// The product over the axes from `first` up to `last`.
  [[nodiscard]] Index product(int first = 0, int last = most_axes) const;
  /// Such as "[2, 3]".
  [[nodiscard]] std::string text() const;

 private:
  std::array<Index, most_axes> values_{};
  int size_ = 0;
};

using AxisSet = std::bitset<most_axes>;

/// Where a tensor's elements are in its storage. The strides and the offset count elements, not bytes.
struct Layout {
  Dims shape;
  Dims strides;
  Index offset = 0;

  /// Row-major. Refuses a negative length and an absurd size.
  static Layout contiguous(const Dims& shape);
  [[nodiscard]] bool is_contiguous() const;
  /// Whether two positions may be one element, as after broadcasting.
  [[nodiscard]] bool overlaps_itself() const;
  /// The lowest and the highest offset of an element. The tensor must not be empty.
  [[nodiscard]] std::pair<Index, Index> extent() const;

  /// The strides that repeat the elements to fill `target`, which the shape must broadcast to.
  [[nodiscard]] Dims broadcast_strides(const Dims& target) const;
  /// The same elements in row-major order under a shape of the same size; empty if no strides give that.
  [[nodiscard]] std::optional<Layout> reshaped(const Dims& target) const;
  [[nodiscard]] Layout sliced(int axis, Index start, Index length, Index step = 1) const;
  [[nodiscard]] Layout permuted(const Dims& order) const;
  /// The axes from the largest stride to the smallest.
  [[nodiscard]] Dims memory_order() const;
};

Dims inverse_of(const Dims& order);
/// The axes before the last two.
Dims batch_of(const Dims& shape);
Dims matrices(Dims batch, Index rows, Index columns);

/// The shape to which both broadcast by NumPy's rule, if there is one.
std::optional<Dims> try_broadcast(const Dims& a, const Dims& b);
/// The same, with an error that names the operation and both shapes.
Dims broadcast(const char* operation, const Dims& a, const Dims& b);

/// Counts a negative axis from the end, and refuses one that `shape` lacks.
int axis_of(const char* operation, Index axis, const Dims& shape);
/// No axes means all. Refuses one that is given twice.
AxisSet axes_of(const char* operation, std::span<const Index> axes, const Dims& shape);

/// A loop over `shape` in the memory order of the first operand. An operand with empty strides gets strides of 0.
Loop make_loop(const Dims& shape, std::span<const Dims> strides);

}  // namespace libgpu::tensor
