#include "libgpu/tensor/shape.hpp"

#include <algorithm>
#include <cstdlib>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/array.hpp"

namespace libgpu::tensor {
namespace {

void check_rank(Index rank) {
  require(rank <= most_axes, "the rank is {}; a tensor has at most {} axes", rank, most_axes);
}

}  // namespace

Dims::Dims(std::span<const Index> values) {
  check_rank(std::ssize(values));
  for (const Index value : values) values_[size_++] = value;
}

void Dims::push_back(Index value) {
  check_rank(size_ + 1);
  values_[size_++] = value;
}

Dims Dims::with(int axis, Index value) const {
  Dims copy = *this;
  copy[axis] = value;
  return copy;
}

Dims Dims::all(Index value) const {
  Dims copy = *this;
  std::fill_n(copy.values_.begin(), size_, value);
  return copy;
}

Index Dims::product(int first, int last) const {
  Index product = 1;
  for (int axis = first; axis < std::min(last, size_); ++axis) product *= values_[axis];
  return product;
}

std::string Dims::text() const { return io::format_shape(span()); }

Layout Layout::contiguous(const Dims& shape) {
  io::count_elements(shape.span());
  Layout layout{.shape = shape, .strides = shape};
  Index stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    layout.strides[axis] = stride;
    stride *= std::max<Index>(shape[axis], 1);
  }
  return layout;
}

bool Layout::is_contiguous() const {
  Index stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != stride) return shape.product() == 0;
    stride *= shape[axis];
  }
  return true;
}

bool Layout::overlaps_itself() const {
  if (is_contiguous()) return false;
  const Dims order = memory_order();
  Index reach = 0;
  for (int place = shape.size() - 1; place >= 0; --place) {
    const int axis = static_cast<int>(order[place]);
    if (shape[axis] > 1 && std::abs(strides[axis]) <= reach) return true;
    reach += (shape[axis] - 1) * std::abs(strides[axis]);
  }
  return false;
}

std::pair<Index, Index> Layout::extent() const {
  std::pair extent{offset, offset};
  for (int axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? extent.first : extent.second) += (shape[axis] - 1) * strides[axis];
  }
  return extent;
}

Dims Layout::broadcast_strides(const Dims& target) const {
  Dims result = target;
  for (int axis = 0, own = shape.size() - target.size(); axis < target.size(); ++axis, ++own) {
    result[axis] = own >= 0 && shape[own] != 1 ? strides[own] : 0;
  }
  return result;
}

std::optional<Layout> Layout::reshaped(const Dims& target) const {
  Layout result = contiguous(target);
  result.offset = offset;
  if (is_contiguous()) return result;
  // Working outwards, each new axis takes its length from a run of old axes that is evenly strided. If it would span
  // two runs, no view exists.
  int own = shape.size() - 1;
  Index left = 1;
  Index stride = 1;
  for (int axis = target.size() - 1; axis >= 0; --axis) {
    for (; left % target[axis] != 0; left *= shape[own--]) {
      if (left == 1) stride = strides[own];
      if (shape[own] != 1 && strides[own] != stride * left) return std::nullopt;
    }
    result.strides[axis] = stride;
    stride *= target[axis];
    left /= target[axis];
  }
  return result;
}

Layout Layout::sliced(int axis, Index start, Index length, Index step) const {
  return {shape.with(axis, length), strides.with(axis, length > 1 ? strides[axis] * step : strides[axis]),
          offset + (start * strides[axis])};
}

Layout Layout::permuted(const Dims& order) const {
  Layout result = *this;
  for (int axis = 0; axis < order.size(); ++axis) {
    result.shape[axis] = shape[static_cast<int>(order[axis])];
    result.strides[axis] = strides[static_cast<int>(order[axis])];
  }
  return result;
}

Dims Layout::memory_order() const {
  // Insertion sort, which is stable and allocates nothing.
  Dims order = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    int place = axis;
    for (; place > 0 && std::abs(strides[static_cast<int>(order[place - 1])]) < std::abs(strides[axis]); --place) {
      order[place] = order[place - 1];
    }
    order[place] = axis;
  }
  return order;
}

Dims inverse_of(const Dims& order) {
  Dims inverse = order;
  for (int axis = 0; axis < order.size(); ++axis) inverse[static_cast<int>(order[axis])] = axis;
  return inverse;
}

Dims batch_of(const Dims& shape) { return Dims(shape.span().first(std::max(shape.size() - 2, 0))); }

Dims matrices(Dims batch, Index rows, Index columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

std::optional<Dims> try_broadcast(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  const Dims& other = a.size() >= b.size() ? b : a;
  for (int own = 0, axis = result.size() - other.size(); own < other.size(); ++own, ++axis) {
    if (result[axis] == 1) result[axis] = other[own];
    if (other[own] != 1 && other[own] != result[axis]) return std::nullopt;
  }
  return result;
}

Dims broadcast(const char* operation, const Dims& a, const Dims& b) {
  if (const auto shape = try_broadcast(a, b)) return *shape;
  fail(Status::bad_argument, "{}: the shapes {} and {} do not broadcast together", operation, a.text(), b.text());
}

int axis_of(const char* operation, Index axis, const Dims& shape) {
  if (axis < -shape.size() || axis >= shape.size()) {
    fail(Status::bad_argument, "{}: there is no axis {} in the shape {}", operation, axis, shape.text());
  }
  return static_cast<int>(axis < 0 ? axis + shape.size() : axis);
}

AxisSet axes_of(const char* operation, std::span<const Index> axes, const Dims& shape) {
  AxisSet set(axes.empty() ? (1U << shape.size()) - 1 : 0);
  for (const Index given : axes) {
    const int axis = axis_of(operation, given, shape);
    require(!set[axis], "{}: axis {} is given twice", operation, axis);
    set.set(axis);
  }
  return set;
}

Loop make_loop(const Dims& shape, std::span<const Dims> strides) {
  Loop loop{.rank = 0, .size = shape.product(), .dividers = {}};
  const Dims order = Layout{shape, strides[0]}.memory_order();
  for (int place = shape.size() - 1; place >= 0; --place) {
    const int axis = static_cast<int>(order[place]);
    if (shape[axis] == 1) continue;
    bool follows_on = loop.rank > 0;
    for (int operand = 0; operand < std::ssize(strides); ++operand) {
      const Index stride = strides[operand].size() == 0 ? 0 : strides[operand][axis];
      follows_on = follows_on && stride == loop.strides[loop.rank - 1][operand] * loop.lengths[loop.rank - 1];
      loop.strides[loop.rank][operand] = stride;
    }
    if (follows_on) {
      loop.lengths[loop.rank - 1] *= shape[axis];
    } else {
      loop.lengths[loop.rank++] = shape[axis];
    }
  }
  if (loop.rank == 0) loop.lengths[loop.rank++] = 1;
  for (int axis = 0; axis + 1 < loop.rank; ++axis) loop.dividers[axis] = FastDivisor(loop.lengths[axis]);
  return loop;
}

}  // namespace libgpu::tensor
