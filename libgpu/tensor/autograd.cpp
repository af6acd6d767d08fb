#include "libgpu/tensor/autograd.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/map.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

std::shared_ptr<Node> new_node(Engine& engine, const char* name, std::vector<Node::Input> inputs,
                               Derivative derivative) {
  auto node = std::make_shared<Node>();
  node->name = name;
  node->order = ++engine.operations;
  node->inputs = std::move(inputs);
  node->derivative = std::move(derivative);
  return node;
}

/// The layouts of a base and of its view within a scratch array that spans just the base. Gradients pass between the
/// two through that array.
struct Frame {
  Frame(const char* name, const Tensor& view) : whole(view.history().base.layout()), region(view.layout()) {
    require(!whole.overlaps_itself(),
            "{}: gradients cannot pass between a tensor that repeats its elements and its views; clone it first", name);
    if (whole.shape.product() == 0) return;
    const auto [lowest, highest] = whole.extent();
    size = highest + 1 - lowest;
    whole.offset -= lowest;
    region.offset -= lowest;
  }

  Layout whole;
  Layout region;
  Index size = 0;
};

/// Rebuilds a view's node from its base's, after an in-place write has replaced that.
std::shared_ptr<Node> node_through_base(const Tensor& view) {
  const Tensor& base = view.history().base;
  if (!base.history().node) return nullptr;
  Frame frame("view", view);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (frame.region.strides[axis] == 0) frame.region.shape[axis] = std::min<Index>(view.shape()[axis], 1);
  }
  return new_node(view.engine(), "view", {{base.history().node, base.shape()}},
                  [frame](const Tensor& gradient, int, auto) {
                    const Tensor memory = filled(gradient.engine(), {frame.size}, 0);
                    store(memory.alias(frame.region), sum_to_shape(gradient, frame.region.shape));
                    return memory.alias(frame.whole);
                  });
}

}  // namespace

Node::~Node() {
  // A node that is destroyed during another's destructor hands its inputs to that one's loop, so the stack stays flat.
  thread_local std::vector<Input>* orphans = nullptr;
  if (orphans != nullptr) {
    try {
      for (Input& input : inputs) orphans->push_back(std::move(input));
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the rest are freed as members.
    }
    return;
  }
  const Override scope(orphans, &inputs);
  while (!inputs.empty()) {
    const std::shared_ptr<Node> last = std::move(inputs.back().node);
    inputs.pop_back();
  }
}

const std::shared_ptr<Node>& node_of(const Tensor& tensor) {
  History& history = tensor.history();
  if (history.base && !history.untracked_view && history.revision != history.base.history().revision) {
    history.node = node_through_base(tensor);
    history.revision = history.base.history().revision;
  }
  return history.node;
}

bool is_tracked(const Tensor& tensor) { return tensor && tensor.engine().gradients_enabled && node_of(tensor); }

std::shared_ptr<Node> make_node(const char* name, std::span<const Tensor> inputs, std::vector<Tensor> saved,
                                Derivative derivative) {
  const auto tracked = std::ranges::find_if(inputs, is_tracked);
  if (tracked == inputs.end()) return nullptr;
  std::vector<Node::Input> edges;
  edges.reserve(inputs.size());
  for (const Tensor& input : inputs)
    edges.push_back(input ? Node::Input{node_of(input), input.shape()} : Node::Input{});
  auto node = new_node(tracked->engine(), name, std::move(edges), std::move(derivative));
  for (Tensor& tensor : saved) {
    // A saved tensor is detached, since a saved result would otherwise own its own node.
    if (tensor) tensor = tensor.detached();
    node->saved_versions.push_back(tensor ? tensor.storage().version : 0);
  }
  node->saved = std::move(saved);
  return node;
}

Tensor track(Tensor result, const char* name, std::initializer_list<Tensor> inputs, std::vector<Tensor> saved,
             Derivative derivative) {
  result.history().node = make_node(name, inputs, std::move(saved), std::move(derivative));
  return result;
}

Tensor track_product(Tensor result, const char* name, std::initializer_list<Tensor> inputs, const Tensor& left,
                     const Tensor& right, Derivative derivative) {
  const Tensor* factors = std::data(inputs);
  result = track(std::move(result), name, inputs,
                 {is_tracked(factors[1]) ? left : Tensor(), is_tracked(factors[0]) ? right : Tensor()},
                 std::move(derivative));
  if (const auto& node = result.history().node) node->is_product = true;
  return result;
}

Tensor track_jointly(Tensor result, const char* name, std::initializer_list<Tensor> inputs, std::vector<Tensor> saved,
                     JointDerivative derivative) {
  // Backward asks for the tracked inputs' gradients in order.
  const auto first = static_cast<int>(std::ranges::find_if(inputs, is_tracked) - inputs.begin());
  std::vector<bool> wanted(inputs.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = is_tracked(std::data(inputs)[i]);
  return track(std::move(result), name, inputs, std::move(saved),
               [first, wanted, derivative = std::move(derivative), pending = std::vector<Tensor>()](
                   const Tensor& gradient, int input, std::span<const Tensor> kept) mutable {
                 if (input == first) pending = derivative(gradient, kept);
                 for (std::size_t i = 0; i < wanted.size(); ++i) {
                   if (!wanted[i]) pending[i] = {};
                 }
                 return std::exchange(pending[input], {});
               });
}

Derivative from_zeros(const Dims& shape, Accumulation accumulate) {
  return [shape, accumulate = std::move(accumulate)](const Tensor& gradient, int, std::span<const Tensor> saved) {
    Tensor total = filled(gradient.engine(), shape, 0);
    accumulate(total, gradient, saved);
    return total;
  };
}

Tensor accumulating(Tensor result, Accumulation accumulate) {
  if (const auto& node = result.history().node) node->accumulate = std::move(accumulate);
  return result;
}

Tensor track_view(const Tensor& source, const Layout& layout, const char* name, Derivative derivative) {
  Tensor view = track(source.alias(layout), name, {source}, {}, std::move(derivative));
  History& history = view.history();
  history.base = source.history().base ? source.history().base : source;
  history.revision = history.base.history().revision;
  history.untracked_view = source.history().untracked_view || (!source.engine().gradients_enabled && node_of(source));
  return view;
}

void check_writable(const char* name, const Tensor& target, bool tracked) {
  require(!target.storage().read_only, "{}: the output's memory is read-only; clone it first", name);
  if (target.layout().overlaps_itself()) {
    fail(Status::bad_argument, "{}: the output of shape {} repeats its elements, as after expand; clone it first", name,
         target.shape().text());
  }
  if (!tracked && !is_tracked(target)) return;
  const History& history = target.history();
  const auto& root = (history.base ? history.base : target).history().node;
  require(!root || !root->is_leaf(),
          "{}: a leaf that requires a gradient, or a view of one, can be changed in place only with gradients off",
          name);
  require(!history.untracked_view,
          "{}: this view was made with gradients off, so a gradient cannot follow a write to it", name);
  if (history.base) static_cast<void>(Frame(name, target));
}

void note_overwritten(const Tensor& target, std::shared_ptr<Node> node) {
  if (!node && !is_tracked(target)) return;
  const Tensor& base = target.history().base ? target.history().base : target;
  if (base != target) {
    // The base now has the new values within the view's region, and its old values outside it.
    node = new_node(target.engine(), "a write to a view",
                    {{base.history().node, base.shape()}, {std::move(node), target.shape()}},
                    [frame = Frame("view", target)](const Tensor& gradient, int input, auto) {
                      const Tensor memory = Tensor::empty(gradient.engine(), {frame.size});
                      store(memory.alias(frame.whole), gradient);
                      if (input == 0) store(memory.alias(frame.region), 0.0);
                      return memory.alias(input == 0 ? frame.whole : frame.region);
                    });
  }
  base.history().node = std::move(node);
  ++base.history().revision;
}

void set_requires_gradient(const Tensor& tensor, bool required) {
  const std::shared_ptr<Node>& node = node_of(tensor);
  if (required == (node != nullptr)) return;
  require(tensor.type() == Type::float32, "only a float32 tensor can have a gradient, and this one is {}",
          name_of(tensor.type()));
  require(!node || node->is_leaf(), "this tensor is the result of {}, and no leaf; detach gives one without a gradient",
          node ? node->name : "");
  History& history = tensor.history();
  std::shared_ptr<Node> leaf = required ? history.frozen : node;
  if (!leaf) leaf = new_node(tensor.engine(), "leaf", {}, {});
  leaf->frozen = !required;
  history = {.node = required ? leaf : nullptr,
             .frozen = required ? nullptr : leaf,
             .base = {},
             .revision = history.revision + 1};
}

}  // namespace libgpu::tensor
