// The operations that make booleans, or choose by them.
#include <array>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

/// Checks that the tensors, of which some may be empty handles, go together.
Dims common_shape(const char* name, const Tensor& first, std::initializer_list<Tensor> others) {
  Dims shape = first.shape();
  for (const Tensor& other : others) {
    if (!other) continue;
    check_same_context(name, first, other);
    shape = broadcast(name, shape, other.shape());
  }
  return shape;
}

Tensor compare(const char* name, Relation relation, const Tensor& a, const Operand& b) {
  Tensor out = Tensor::empty(a.engine(), common_shape(name, a, {b.tensor}), Type::boolean);
  if (out.size() == 0) return out;
  const Type type = common_type(common_type(a.type(), Type::int64), b.tensor ? b.tensor.type() : Type::float32);
  const std::array inputs{as_type(name, a, type), b.tensor ? as_type(name, b.tensor, type) : Tensor()};
  with_number_type(type, [&]<class T>(T /*element*/) {
    a.engine().run(Task(Compare<T>{over(loop_over(out, inputs)), relation, out.output<Flag>(), inputs[0].input<T>(),
                                   source_of(inputs[1], static_cast<T>(b.constant))}));
  });
  return out;
}

/// A tensor or a number.
struct Branch {
  Branch(Tensor values) : tensor(std::move(values)) {}
  Branch(double number) : constant(number) {}

  Tensor tensor;
  double constant = 0;
};

Tensor choose(const char* name, Type type, const Tensor& condition, const Branch& a, const Branch& b) {
  require(condition.type() == Type::boolean, "{}: the condition must be bool, and it is {}; compare it with 0 first",
          name, name_of(condition.type()));
  Tensor out = Tensor::empty(condition.engine(), common_shape(name, condition, {a.tensor, b.tensor}), type);
  const std::array inputs{condition, a.tensor ? as_type(name, a.tensor, type) : Tensor(),
                          b.tensor ? as_type(name, b.tensor, type) : Tensor()};
  with_type(type, [&]<class T>(T /*element*/) {
    const Source<T> if_true = source_of(inputs[1], element_of<T>(name, a.constant));
    const Source<T> if_false = source_of(inputs[2], element_of<T>(name, b.constant));
    if (out.size() == 0) return;
    out.engine().run(
        Task(Choose<T>{over(loop_over(out, inputs)), out.output<T>(), condition.input<Flag>(), if_true, if_false}));
  });
  return out;
}

Tensor choose_tracked(const char* name, Type type, const Tensor& condition, const Branch& a, const Branch& b) {
  return track(choose(name, type, condition, a, b), name, {a.tensor, b.tensor}, {condition},
               [name](const Tensor& gradient, int input, std::span<const Tensor> saved) {
                 return input == 0 ? choose(name, Type::float32, saved[0], gradient, 0.0)
                                   : choose(name, Type::float32, saved[0], 0.0, gradient);
               });
}

Tensor choose_truth(const char* name, const Tensor& condition, const Branch& a, const Branch& b) {
  return choose(name, Type::boolean, convert(condition, Type::boolean), a, b);
}

}  // namespace

Tensor equal(const Tensor& a, const Operand& b) { return compare("equal", {.equal = 1}, a, b); }
Tensor not_equal(const Tensor& a, const Operand& b) { return compare("not_equal", {.equal = 1, .negated = 1}, a, b); }
Tensor less(const Tensor& a, const Operand& b) { return compare("less", {.less = 1}, a, b); }
Tensor less_equal(const Tensor& a, const Operand& b) { return compare("less_equal", {.less = 1, .equal = 1}, a, b); }
Tensor greater(const Tensor& a, const Operand& b) { return compare("greater", {.greater = 1}, a, b); }
Tensor greater_equal(const Tensor& a, const Operand& b) {
  return compare("greater_equal", {.equal = 1, .greater = 1}, a, b);
}

Tensor logical_and(const Tensor& a, const Tensor& b) { return choose_truth("logical_and", a, b, 0.0); }
Tensor logical_or(const Tensor& a, const Tensor& b) { return choose_truth("logical_or", a, 1.0, b); }
Tensor logical_xor(const Tensor& a, const Tensor& b) { return choose_truth("logical_xor", a, logical_not(b), b); }
Tensor logical_not(const Tensor& a) { return choose_truth("logical_not", a, 0.0, 1.0); }

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  return choose_tracked("where", common_type(a.type(), b.type()), condition, a, b);
}

Tensor masked_fill(const Tensor& a, const Tensor& mask, double value) {
  return choose_tracked("masked_fill", a.type(), mask, value, a);
}

}  // namespace libgpu::tensor
