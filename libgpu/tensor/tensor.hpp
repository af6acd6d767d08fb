// A strided view of a storage, and its place in the graph of gradients.
#pragma once

#include <cstdint>
#include <memory>

#include "libgpu/tensor/engine.hpp"
#include "libgpu/tensor/kernels/types.hpp"
#include "libgpu/tensor/shape.hpp"

namespace libgpu::tensor {

struct History;

/// A shared handle: copies refer to one tensor, and a const handle can still write the values.
class Tensor {
 public:
  /// An empty handle, which converts to false.
  Tensor() = default;
  Tensor(std::shared_ptr<Storage> storage, const Layout& layout, Type type);
  /// Contiguous and uninitialised.
  static Tensor empty(Engine& engine, const Dims& shape, Type type = Type::float32);
  /// The same in this tensor's shape, for the result of an elementwise call that is the last to read this tensor. It
  /// takes over the memory if nothing else refers to that.
  [[nodiscard]] Tensor successor() const;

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
  /// The same for a kernel to write. It counts as an in-place change.
  template <class T = float>
  [[nodiscard]] T* output() const {
    return static_cast<T*>(use(true));
  }
  /// The same for code outside the library. Deferred calls are launched first, so its work on the stream follows ours.
  /// It throws while recording.
  [[nodiscard]] void* expose() const;

  /// The same memory under another layout, with no history.
  [[nodiscard]] Tensor alias(const Layout& layout) const;
  [[nodiscard]] Tensor detached() const { return alias(layout()); }
  [[nodiscard]] void* address() const;
  /// Whether the two may have memory in common.
  [[nodiscard]] bool overlaps(const Tensor& other) const;
  /// Whether its integers are known, without reading them, to lie from `low` to `high`.
  [[nodiscard]] bool is_within(Index low, Index high) const;
  /// Whether it covers its whole storage, in row-major order.
  [[nodiscard]] bool is_whole() const;
  /// Whether it covers a whole storage to which nothing else refers.
  [[nodiscard]] bool is_sole_owner() const;

 private:
  struct State;
  [[nodiscard]] void* use(bool writes) const;

  std::shared_ptr<State> state_;
};

/// A tensor's autograd state, which the functions of autograd.hpp maintain.
struct History {
  std::shared_ptr<Node> node;    ///< Null if no gradient flows through the tensor.
  std::shared_ptr<Node> frozen;  ///< The node of a former leaf, kept in case it becomes one again.
  Tensor base;                   ///< For a view, the tensor that it was taken from, which is not itself a view.
  /// In a base, how often in-place writes have replaced its node. In a view, the base's count when the view's node was
  /// made, so a difference shows that the view's node is stale.
  std::uint64_t revision = 0;
  bool untracked_view = false;  ///< It is a view that was taken while gradients were off.
};

/// Refuses tensors of two contexts, and names both.
void check_same_context(const char* operation, const Tensor& a, const Tensor& b);

}  // namespace libgpu::tensor
