// A strided view of a storage, and its place in the graph of gradients.
#pragma once

#include <cstdint>
#include <memory>

#include "libgpu/tensor/engine.hpp"
#include "libgpu/tensor/kernels/types.hpp"
#include "libgpu/tensor/shape.hpp"

namespace libgpu::tensor {

struct History;

/// A shared handle: copies are one tensor, and const does not reach the values.
class Tensor {
 public:
  /// No tensor.
  Tensor() = default;
  Tensor(std::shared_ptr<Storage> storage, const Layout& layout, Type type);
  /// Contiguous and uninitialised.
  static Tensor empty(Engine& engine, const Dims& shape, Type type = Type::float32);

  explicit operator bool() const { return state_ != nullptr; }
  bool operator==(const Tensor&) const = default;

  [[nodiscard]] const Layout& layout() const;
  [[nodiscard]] Type type() const;
  [[nodiscard]] Storage& storage() const;
  [[nodiscard]] History& history() const;
  [[nodiscard]] Engine& engine() const { return *storage().engine; }
  [[nodiscard]] const Dims& shape() const { return layout().shape; }
  [[nodiscard]] const Dims& strides() const { return layout().strides; }
  [[nodiscard]] int rank() const { return shape().size(); }
  [[nodiscard]] Index size() const { return shape().product(); }

  /// The first element, for a kernel to read. A recording then keeps the memory.
  template <class T = float>
  [[nodiscard]] const T* input() const {
    return static_cast<const T*>(use(false));
  }
  /// The same for one to write, which counts as a change.
  template <class T = float>
  [[nodiscard]] T* output() const {
    return static_cast<T*>(use(true));
  }
  /// The same for code outside the library, whose work on the stream then follows all of ours. Not while recording.
  [[nodiscard]] void* expose() const;

  /// The same memory under another layout, with no history.
  [[nodiscard]] Tensor alias(const Layout& layout) const;
  [[nodiscard]] Tensor detached() const { return alias(layout()); }
  [[nodiscard]] void* address() const;
  /// Whether the two may have memory in common.
  [[nodiscard]] bool overlaps(const Tensor& other) const;
  /// Whether its integers are known, without reading them, to lie from `low` to `high`.
  [[nodiscard]] bool is_within(Index low, Index high) const;
  /// Whether it is all of its storage, in order.
  [[nodiscard]] bool is_whole() const;
  /// Whether it is all of a storage that nothing else refers to.
  [[nodiscard]] bool is_sole_owner() const;

 private:
  struct State;
  [[nodiscard]] void* use(bool writes) const;

  std::shared_ptr<State> state_;
};

/// Kept by autograd.hpp.
struct History {
  std::shared_ptr<Node> node;    ///< Null if no gradient flows through the tensor.
  std::shared_ptr<Node> frozen;  ///< Of a former leaf, which may become one again.
  Tensor base;                   ///< What a view was cut from, which is itself no view.
  /// How often a base has had its node replaced; in a view, the base's count when the view's node was made.
  std::uint64_t revision = 0;
  bool severed = false;  ///< A view that was cut with gradients off.
};

/// Refuses tensors of two contexts, and names both.
void check_same_context(const char* operation, const Tensor& a, const Tensor& b);

}  // namespace libgpu::tensor
