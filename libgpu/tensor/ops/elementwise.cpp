// Any operation of kernels/formulas.hpp, into a new tensor or a given one.
#include <array>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

/// Whether the result is int64. A number is a float, so it makes the result one too.
bool is_on_integers(const Operation& operation, const Operand& a, const Operand& b) {
  const auto holds_integers = [](const Operand& operand) {
    return operand.tensor && is_integer(operand.tensor.type());
  };
  return operation.is_exact && holds_integers(a) && (holds_integers(b) || !operation.value.needs<formulas::B>());
}

/// An operation whose results are rounded anyway, such as the square root, may round its integer operands too.
void convert_operands(const Operation& operation, Operand& a, Operand& b) {
  for (Tensor* tensor : {&a.tensor, &b.tensor}) {
    if (*tensor && tensor->type() != Type::float32)
      *tensor = operation.is_exact ? as_float(operation.name, *tensor) : convert(*tensor, Type::float32);
  }
}

Dims shape_of_result(const Operation& operation, const Operand& a, const Operand& b) {
  if (!a.tensor || !b.tensor) return (a.tensor ? a : b).tensor.shape();
  check_same_context(operation.name, a.tensor, b.tensor);
  return broadcast(operation.name, a.tensor.shape(), b.tensor.shape());
}

/// Writes `out`, and returns the node of what it wrote.
std::shared_ptr<Node> compute(const Tensor& out, const Operation& operation, const Operand& a, const Operand& b) {
  Formula needed;
  if (is_tracked(a.tensor)) needed.reads |= operation.gradients[0].reads;
  if (is_tracked(b.tensor)) needed.reads |= operation.gradients[1].reads;
  if (needed.reads == 0) {
    map_into(out, operation.value, a, b);
    return nullptr;
  }

  // In place, the write would spoil an operand that the gradient needs.
  const auto keep = [&](const Tensor& tensor, bool is_needed) {
    if (!tensor || !is_needed) return Tensor();
    return &tensor.storage() == &out.storage() || tensor.overlaps(out) ? copy_of(tensor) : tensor;
  };
  std::vector saved{keep(a.tensor, needed.needs<formulas::A>()),
                    needed.needs<formulas::Y>() ? out : keep(b.tensor, needed.needs<formulas::B>())};
  map_into(out, operation.value, a, b);
  const auto derivative = [gradients = operation.gradients, constants = std::array{a.constant, b.constant}](
                              const Tensor& gradient, int input, std::span<const Tensor> kept) {
    const Formula& formula = gradients[input];
    if (formula.passes_on) return gradient;
    const auto operand = [&](int slot, bool is_read) {
      return is_read && !kept.empty() && kept[slot] ? Operand(kept[slot]) : Operand(constants[slot]);
    };
    Tensor result = Tensor::empty(gradient.engine(), gradient.shape());
    map_into(result, formula, operand(0, formula.needs<formulas::A>()),
             operand(1, formula.needs<formulas::B>() || formula.needs<formulas::Y>()), gradient);
    return result;
  };
  if (!saved[0] && !saved[1]) saved.clear();
  return make_node(operation.name, std::array{a.tensor, b.tensor}, std::move(saved), derivative);
}

}  // namespace

Tensor apply(const Operation& operation, Operand a, Operand b) {
  const Dims shape = shape_of_result(operation, a, b);
  if (is_on_integers(operation, a, b)) return map_integers(operation, shape, a.tensor, b.tensor);
  convert_operands(operation, a, b);
  Tensor out = Tensor::empty((a.tensor ? a : b).tensor.engine(), shape);
  out.history().node = compute(out, operation, a, b);
  return out;
}

void apply_into(const Tensor& out, const Operation& operation, Operand a, Operand b) {
  check_same_context(operation.name, (a.tensor ? a : b).tensor, out);
  const Dims shape = shape_of_result(operation, a, b);
  if (shape != out.shape() && try_broadcast(shape, out.shape()) != out.shape()) {
    fail(Status::bad_argument, "{}: the result has shape {}, and the output has shape {}", operation.name, shape.text(),
         out.shape().text());
  }
  const bool on_integers = is_on_integers(operation, a, b);
  require(on_integers || out.type() == Type::float32, "{}: the result is float32, and the output is {}", operation.name,
          name_of(out.type()));
  check_writable(operation.name, out, is_tracked(a.tensor) || is_tracked(b.tensor));
  if (on_integers) {
    // The result goes through a new tensor, so that an overflow leaves `out` as it was.
    store_exactly(operation.name, out, map_integers(operation, shape, a.tensor, b.tensor));
    return note_overwritten(out, nullptr);
  }
  convert_operands(operation, a, b);
  note_overwritten(out, compute(out, operation, a, b));
}

Tensor pow(const Tensor& a, float exponent) {
  if (exponent == 0.5F) return apply<formulas::Sqrt>(a);
  return exponent == 2 ? apply<formulas::Square>(as_float("pow", a)) : apply<formulas::Pow>(a, exponent);
}

Tensor clone(const Tensor& a) { return a.type() == Type::float32 ? apply<formulas::Copy>(a) : copy_of(a); }

Tensor contiguous(const Tensor& a) { return a.layout().is_contiguous() ? a : clone(a); }

Tensor convert(const Tensor& a, Type type) { return a.type() == type ? a : copy_of(a, type); }

void assign(const Tensor& to, const Tensor& from) {
  if (to.type() == Type::float32) return apply_into(to, operation<formulas::Copy>, as_float("copy", from));
  check_same_context("copy", from, to);
  require(try_broadcast(from.shape(), to.shape()) == to.shape(),
          "copy: the source has shape {}, and the output has shape {}", from.shape().text(), to.shape().text());
  check_writable("copy", to, false);
  store(to, from);
}

void fill(const Tensor& tensor, double value) {
  check_writable("fill", tensor, false);
  store(tensor, value);
  note_overwritten(tensor, nullptr);
}

}  // namespace libgpu::tensor
