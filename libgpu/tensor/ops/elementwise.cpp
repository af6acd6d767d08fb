// Any operation of kernels/formulas.hpp, into a new tensor or a given one.
#include <array>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

/// Whether the result is int64. A number is a float, so it makes the result one too.
bool is_on_integers(const Operation& operation, const Operand& a, const Operand& b) {
  const auto holds_integers = [](const Operand& operand) {
    return operand.tensor && operand.tensor.type() != Type::float32;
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
  const int last_input = is_tracked(b.tensor) ? 1 : 0;
  const auto derivative = [last_input, gradients = operation.gradients, constants = std::array{a.constant, b.constant}](
                              const Tensor& gradient, int input, std::span<const Tensor> kept) {
    const Formula& formula = gradients[input];
    if (formula.passes_on) return gradient;
    const auto operand = [&](int slot, bool is_read) {
      return is_read && !kept.empty() && kept[slot] ? Operand(kept[slot]) : Operand(constants[slot]);
    };
    Tensor result = input == last_input ? gradient.successor() : Tensor::empty(gradient.engine(), gradient.shape());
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
  const Type type = on_integers ? Type::int64 : Type::float32;
  require(common_type(type, out.type()) == out.type(), "{}: the result is {}, and the output is {}", operation.name,
          name_of(type), name_of(out.type()));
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
  const Tensor base = as_float("pow", a);
  if (exponent == 2) return apply<formulas::Square>(base);
  if (exponent == -1) return apply<formulas::Div>(1.0F, base);
  const bool is_small = exponent >= 1 && exponent <= formulas::WholePower::most && exponent == std::trunc(exponent);
  return is_small ? apply<formulas::WholePower>(base, exponent) : apply<formulas::Pow>(base, exponent);
}

Tensor gelu(const Tensor& a, Approximation approximate) {
  return approximate == Approximation::tanh ? apply<formulas::GeluTanh>(a) : apply<formulas::Gelu>(a);
}

Tensor clamp(const Tensor& a, double low, double high) {
  require(!std::isnan(low) && !std::isnan(high), "clamp: a bound is NaN");
  if (a.type() != Type::float32 && low == std::trunc(low) && high == std::trunc(high)) {
    const auto bound = [&](double value, double unbounded, Index end) {
      return scalar_like(a, value == unbounded ? end : whole_number("clamp", value));
    };
    return apply<formulas::Minimum>(apply<formulas::Maximum>(a, bound(low, -HUGE_VAL, INT64_MIN)),
                                    bound(high, HUGE_VAL, INT64_MAX));
  }
  const Tensor values = as_float("clamp", a);
  const Tensor out = mapped<formulas::Clamp>(values, static_cast<float>(low), static_cast<float>(high));
  return track(out, "clamp", {a}, {values, out}, [](const Tensor& gradient, int, std::span<const Tensor> saved) {
    return mapped<formulas::IfEqual>(saved[0], saved[1], gradient);
  });
}

Tensor arange(Engine& engine, Type type, double start, double stop, double step) {
  require(type != Type::boolean, "arange: the type is bool; it must be float32 or int64");
  const double count = std::max(std::ceil((stop - start) / step), 0.0);
  require(step != 0 && std::isfinite(start) && std::isfinite(stop) && std::isfinite(step) && count < 0x1p53,
          "arange: no tensor goes from {} to {} in steps of {}", start, stop, step);
  if (is_integer(type)) {
    for (const double value : {start, step, count * step, start + (count * step)}) whole_number("arange", value);
  }
  Tensor out = Tensor::empty(engine, {static_cast<Index>(count)}, type);
  if (out.size() == 0) return out;
  with_number_type(type, [&]<class T>(T /*element*/) {
    engine.run(Task(Progression<T>{{out.size()}, start, step, out.output<T>()}));
  });
  if (is_integer(type))
    out.storage().bounds = std::minmax({static_cast<Index>(start), static_cast<Index>(start + ((count - 1) * step))});
  return out;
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
