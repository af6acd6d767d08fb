// Walks the graph from a result back to its leaves, and keeps their gradients.
#include <map>
#include <unordered_set>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/autograd.hpp"
#include "libgpu/tensor/map.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

constexpr Formula add_formula = operation<formulas::Add>.value;

void check_saved(const Node& node) {
  require(!node.released,
          "backward has already run through this {} and freed what it saved; retain the graph to run it twice",
          node.name);
  for (std::size_t i = 0; i < node.saved.size(); ++i) {
    if (node.saved[i] && node.saved[i].storage().version != node.saved_versions[i]) {
      fail(Status::bad_argument,
           "the gradient of {} needs a tensor of shape {} that has since been changed in place; change a clone of it",
           node.name, node.saved[i].shape().text());
    }
  }
}

void check_graph(const Node& root) {
  std::unordered_set<const Node*> seen{&root};
  for (std::vector<const Node*> open{&root}; !open.empty();) {
    const Node& node = *open.back();
    open.pop_back();
    check_saved(node);
    for (const Node::Input& input : node.inputs) {
      if (input.node && seen.insert(input.node.get()).second) open.push_back(input.node.get());
    }
  }
}

/// The sum of the gradients that have reached one node. While they are disjoint parts along one axis, as after a split,
/// each is only stored in its place, and zeros fill the gaps at the end.
class GradientSum {
 public:
  /// Adds the gradient that `node` gives to its input of this number without a tensor for it, if that is possible.
  bool add_directly(const Node& node, int input, const Tensor& gradient) {
    if (node.part && is_unwritten(*node.part)) {
      if (!total_) total_ = Tensor::empty(gradient.engine(), node.inputs[input].shape);
      axis_ = node.part->axis;
      written_[node.part->first] = node.part->last;
      store(part(node.part->first, node.part->last), gradient);
      return true;
    }
    fill_gaps();
    if (!node.accumulate || !total_ || !total_.is_sole_owner()) return false;
    node.accumulate(total_, gradient, node.saved);
    return true;
  }

  void add(Tensor more) {
    fill_gaps();
    if (!total_) {
      total_ = std::move(more);
      return;
    }
    Tensor sum = total_.is_sole_owner() ? total_.successor() : more.successor();
    map_into(sum, add_formula, total_, std::move(more));
    total_ = std::move(sum);
  }

  Tensor take() {
    fill_gaps();
    return std::move(total_);
  }

 private:
  [[nodiscard]] bool is_unwritten(const Node::Part& wanted) const {
    if (written_.empty()) return !total_;
    const auto after = written_.lower_bound(wanted.last);
    return wanted.axis == axis_ && (after == written_.begin() || std::prev(after)->second <= wanted.first);
  }
  [[nodiscard]] Tensor part(Index first, Index last) const {
    return total_.alias(total_.layout().sliced(axis_, first, last - first));
  }

  void fill_gaps() {
    if (written_.empty()) return;
    Index end = 0;
    for (const auto& [first, last] : std::exchange(written_, {})) store(part(std::exchange(end, last), first), 0.0);
    store(part(end, total_.shape()[axis_]), 0.0);
  }

  Tensor total_;
  int axis_ = 0;
  std::map<Index, Index> written_;  ///< The end of each part by its start. It is empty once all of `total_` is written.
};

/// A replay cannot allocate, so a gradient that a recording uses has memory that stays in place.
void pin(Node& leaf, Tape& tape) {
  leaf.recorded = true;
  tape.leaves.try_emplace(leaf.weak_from_this(), false);
  tape.memory.insert(leaf.gradient.storage().memory);
  tape.cleared.erase(leaf.weak_from_this());
}

bool is_cleared_by_tape(Node& leaf, const Engine& engine) {
  return engine.tape && engine.tape->cleared.contains(leaf.weak_from_this());
}

void pin_for_recording(Node& leaf, Engine& engine, const Dims& shape) {
  if (!engine.tape) return;
  if (!leaf.gradient) {
    const auto once = without_recording(engine);
    leaf.gradient = filled(engine, shape, 0);
  }
  if (is_cleared_by_tape(leaf, engine)) store(leaf.gradient, 0.0);
  pin(leaf, *engine.tape);
}

Node& leaf_of(const Tensor& tensor) {
  const std::shared_ptr<Node>& node = node_of(tensor);
  require(node != nullptr, "this tensor does not require a gradient");
  require(node->is_leaf(), "this tensor is the result of {}; only leaves keep their gradients", node->name);
  return *node;
}

}  // namespace

void backward(const Tensor& root, const Tensor& seed, bool retain_graph) {
  Engine& engine = root.engine();
  const std::shared_ptr<Node> start = node_of(root);
  require(start != nullptr, "backward: this tensor depends on none that requires a gradient, or gradients were off");
  if (seed) check_same_context("backward", root, seed);
  if (seed ? seed.shape() != root.shape() : root.size() != 1) {
    fail(Status::bad_argument, "backward: the tensor has shape {}, so it needs a gradient of that shape{}",
         root.shape().text(), seed ? ", not " + seed.shape().text() : "");
  }
  check_graph(*start);

  // Nodes are visited in reverse topological order, so each has its whole gradient when it is reached.
  const auto untracked = without_gradients(engine);
  const auto later = [](const Node* a, const Node* b) { return a->order > b->order; };
  std::map<Node*, GradientSum, decltype(later)> open;
  std::vector<std::pair<Node*, Tensor>> leaves;
  open[start.get()].add(seed ? (seed.type() == Type::float32 ? packed(seed).detached() : copy_of(seed, Type::float32))
                             : filled(engine, root.shape(), 1));
  while (!open.empty()) {
    auto entry = open.extract(open.begin());
    Node& node = *entry.key();
    Tensor gradient = entry.mapped().take();
    if (node.is_leaf()) {
      if (!node.frozen) leaves.emplace_back(&node, std::move(gradient));
      continue;
    }
    // The additions come after all the derivatives, where a recording can fuse them with the next node's.
    std::vector<std::pair<GradientSum*, Tensor>> terms;
    const auto count = static_cast<int>(node.inputs.size());
    for (int turn = 0; turn < count; ++turn) {
      const int i = node.is_product ? count - 1 - turn : turn;
      if (node.is_product && i == 0 && !retain_graph) {
        node.released = true;
        node.saved[0] = {};
      }
      const auto& [input, shape] = node.inputs[i];
      if (!input) continue;
      GradientSum& sum = open[input.get()];
      if (!sum.add_directly(node, i, gradient))
        terms.emplace_back(&sum, sum_to_shape(node.derivative(gradient, i, node.saved), shape));
    }
    gradient = {};
    for (auto& [sum, term] : terms) sum->add(std::move(term));
    if (!retain_graph && !node.saved.empty()) {
      node.saved.clear();
      node.released = true;
    }
  }

  // Everything that can run out of memory happens before the first change to a leaf.
  for (auto& [leaf, gradient] : leaves) {
    if (!is_cleared_by_tape(*leaf, engine)) pin_for_recording(*leaf, engine, gradient.shape());
    // The seed may itself be the gradient of a leaf.
    if (leaf->gradient ? seed && gradient.overlaps(seed) : !gradient.is_sole_owner()) gradient = copy_of(gradient);
  }
  for (auto& [leaf, gradient] : leaves) {
    if (leaf->gradient) {
      map_into(leaf->gradient, add_formula, leaf->gradient, gradient);
    } else {
      leaf->gradient = gradient.alias(Layout::contiguous(gradient.shape()));
      if (engine.tape) pin(*leaf, *engine.tape);
    }
    leaf->has_gradient = true;
  }
}

Tensor gradient_of(const Tensor& leaf) {
  Node& node = leaf_of(leaf);
  pin_for_recording(node, leaf.engine(), leaf.shape());
  return node.has_gradient && node.gradient ? node.gradient.detached() : Tensor();
}

void clear_gradient(const Tensor& leaf) {
  Node& node = leaf_of(leaf);
  Tape* tape = leaf.engine().tape.get();
  node.has_gradient = false;
  node.recorded = node.recorded && node.gradient.storage().memory.use_count() > 1;
  // A handle that was taken before a recording follows its replays.
  if (tape != nullptr && node.gradient && (node.recorded || !node.gradient.is_sole_owner())) pin(node, *tape);
  if (node.recorded) return store(node.gradient, 0.0);
  node.gradient = {};
  if (tape != nullptr) tape->cleared.insert_or_assign(node.weak_from_this(), leaf.shape());
}

void pin_cleared_gradients(Engine& engine) {
  for (const auto& [leaf, shape] : std::map(engine.tape->cleared)) {
    if (const auto node = leaf.lock()) pin_for_recording(*node, engine, shape);
  }
}

}  // namespace libgpu::tensor
