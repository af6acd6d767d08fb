// Reverse-mode automatic differentiation: the graph, and how operations join it, including those that write in place.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "libgpu/tensor/tensor.hpp"

namespace libgpu::tensor {

/// A vector-Jacobian product: the gradient of input number `input`, given the result's. It may keep axes that
/// broadcasting added. It must not change the saved tensors, nor the result's gradient except through Tensor::successor
/// for the last tracked input.
using Derivative = std::function<Tensor(const Tensor& gradient, int input, std::span<const Tensor> saved)>;

/// Adds that gradient of the only input to `total`, which is contiguous. It serves operations that read a small part.
using Accumulation = std::function<void(const Tensor& total, const Tensor& gradient, std::span<const Tensor> saved)>;
/// The gradients of all inputs at once.
using JointDerivative = std::function<std::vector<Tensor>(const Tensor& gradient, std::span<const Tensor> saved)>;

struct Node : std::enable_shared_from_this<Node> {
  struct Input {
    std::shared_ptr<Node> node;
    Dims shape;
  };

  /// The positions from `first` up to `last` on one axis.
  struct Part {
    int axis;
    Index first;
    Index last;
  };

  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  /// Frees a chain of any length without recursion.
  ~Node();

  [[nodiscard]] bool is_leaf() const { return !derivative; }

  const char* name = "";
  std::uint64_t order = 0;  ///< Greater than that of every node that it depends on.
  std::vector<Input> inputs;
  Derivative derivative;
  Accumulation accumulate;    ///< May be empty.
  std::optional<Part> part;   ///< Set if the result is just this part of the only input.
  std::vector<Tensor> saved;  ///< May hold nulls.
  std::vector<std::uint64_t> saved_versions;
  /// Only the second input's gradient needs saved[0]. It is made first, and the first input's then takes that memory.
  bool is_product = false;
  bool released = false;  ///< An earlier backward has freed what was saved.

  // Only a leaf uses these.
  Tensor gradient;
  bool has_gradient = false;
  bool frozen = false;
  bool recorded = false;  ///< While a recording holds the gradient's memory, it is cleared in place and never replaced.
};

/// Null if no gradient flows through the tensor.
const std::shared_ptr<Node>& node_of(const Tensor& tensor);
/// Whether an operation on this tensor would join the graph now. It is false for an empty handle.
bool is_tracked(const Tensor& tensor);

/// A node for an operation on `inputs`; null unless one of them is tracked.
std::shared_ptr<Node> make_node(const char* name, std::span<const Tensor> inputs, std::vector<Tensor> saved,
                                Derivative derivative);

/// Makes `result` the output of a new node for an operation on `inputs`, and returns it.
Tensor track(Tensor result, const char* name, std::initializer_list<Tensor> inputs, std::vector<Tensor> saved,
             Derivative derivative);
/// The same for a product of the first two inputs, plus any third. `left` and `right` are their values, and each is
/// saved if the other input needs a gradient.
Tensor track_product(Tensor result, const char* name, std::initializer_list<Tensor> inputs, const Tensor& left,
                     const Tensor& right, Derivative derivative);
/// The same for an operation whose gradients share their work.
Tensor track_jointly(Tensor result, const char* name, std::initializer_list<Tensor> inputs, std::vector<Tensor> saved,
                     JointDerivative derivative);
/// The same for a view of `source`.
Tensor track_view(const Tensor& source, const Layout& layout, const char* name, Derivative derivative);

/// The derivative that accumulates into zeros of the input's shape.
Derivative from_zeros(const Dims& shape, Accumulation accumulate);
/// Lets the result's node, if it has one, add to a gradient that its input already has. It returns the result.
Tensor accumulating(Tensor result, Accumulation accumulate);

/// Refuses a target that cannot be written, or for which a write would make a gradient wrong. `tracked` says whether a
/// gradient flows through the new values.
void check_writable(const char* name, const Tensor& target, bool tracked);
/// Updates the graph after `target` was overwritten with values whose node is `node`, which may be null.
void note_overwritten(const Tensor& target, std::shared_ptr<Node> node);

/// Makes a float32 tensor a leaf, or a plain tensor again.
void set_requires_gradient(const Tensor& tensor, bool required);

// backward.cpp

/// Adds the gradient of sum(seed * root) to every leaf behind `root`. Without a seed, root has one element. After an
/// error no leaf has changed.
void backward(const Tensor& root, const Tensor& seed, bool retain_graph);
/// Returns a leaf's gradient, or an empty handle if it has none.
Tensor gradient_of(const Tensor& leaf);
void clear_gradient(const Tensor& leaf);
/// At the end of a recording, zeroes the gradients that it has cleared and not made again.
void pin_cleared_gradients(Engine& engine);

}  // namespace libgpu::tensor
