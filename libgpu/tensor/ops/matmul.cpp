// NumPy's matmul and the linear layer, on the GEMM engine.
#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

/// Describes the last two axes of `a` as a GEMM operand, if the GEMM engine can take their strides without a copy.
template <class T>
std::optional<gemm::OperandOf<T>> as_lines(const Tensor& a, const Dims& batch) {
  const Index lines = a.shape()[a.rank() - 2];
  const Index k = a.shape()[a.rank() - 1];
  const Dims shape = matrices(batch, lines, k);
  const auto flat = Layout{shape, a.layout().broadcast_strides(shape)}.reshaped({batch.product(), lines, k});
  if (!flat) return std::nullopt;
  const Index stride = batch.product() == 1 ? 0 : flat->strides[0];
  for (const bool along_k : {true, false}) {
    const int inner = along_k ? 2 : 1;
    const int outer = along_k ? 1 : 2;
    const Index leading = flat->shape[outer] == 1 ? flat->shape[inner] : flat->strides[outer];
    if (stride >= 0 && (flat->strides[inner] == 1 || flat->shape[inner] == 1) && leading >= flat->shape[inner]) {
      return gemm::OperandOf<T>{a.input<T>(), leading, stride, along_k};
    }
  }
  return std::nullopt;
}

/// The same, but it first replaces `a` by a copy if its strides do not suit.
template <class T>
gemm::OperandOf<T> lines_of(Tensor& a, const Dims& batch) {
  if (const auto lines = as_lines<T>(a, batch)) return *lines;
  a = packed(a);
  if (const auto lines = as_lines<T>(a, batch)) return *lines;
  a = copy_of(expand(a, matrices(batch, a.shape()[a.rank() - 2], a.shape()[a.rank() - 1])));
  return *as_lines<T>(a, batch);
}

/// Both have two axes at least, and their shapes fit. With T double, they and the result are int64 tensors whose
/// memory holds doubles. Any bias has a value for each column.
template <class T = float>
Tensor product_of(const Tensor& a, const Tensor& b, const Tensor& bias = {}) {
  Tensor rows = a.detached();
  Tensor columns = transpose(b.detached());
  const Dims batch = *try_broadcast(batch_of(a.shape()), batch_of(b.shape()));
  const Index m = a.shape()[a.rank() - 2];
  const Index k = a.shape()[a.rank() - 1];
  const Index n = b.shape()[b.rank() - 1];
  if (k == 0 && bias) return copy_of(expand(bias.detached(), matrices(batch, m, n)));
  if (k == 0) return filled(a.engine(), matrices(batch, m, n), 0, a.type());
  const Tensor offsets = bias ? packed(bias) : bias;
  Tensor out = Tensor::empty(a.engine(), matrices(batch, m, n), a.type());
  if (out.size() == 0) return out;
  a.engine().run(gemm::ProductOf<T>{.m = m,
                                    .n = n,
                                    .k = k,
                                    .batches = batch.product(),
                                    .a = lines_of<T>(rows, batch),
                                    .b = lines_of<T>(columns, batch),
                                    .c = out.output<T>(),
                                    .ldc = n,
                                    .stride_c = m * n,
                                    .epilogue = {.bias = source_of<float>(offsets).values}});
  return out;
}

/// Converts between integers and doubles, which take the same room.
template <class To, class From>
Tensor recoded(const Tensor& a) {
  Tensor out = Tensor::empty(a.engine(), a.shape(), Type::int64);
  const Loop loop = make_loop(a.shape(), std::array{out.strides(), a.strides()});
  if (out.size() > 0) a.engine().run(Task(Convert<To, From>{over(loop), out.output<To>(), {a.input<From>()}}));
  return out;
}

/// The exact product, or an error on overflow. The much faster float64 GEMM is used where no partial sum can reach
/// 2^53.
Tensor integer_product(const Tensor& a, const Tensor& b) {
  Engine& engine = a.engine();
  const Index k = a.shape()[a.rank() - 1];
  const Dims shape = matrices(*try_broadcast(batch_of(a.shape()), batch_of(b.shape())), a.shape()[a.rank() - 2],
                              b.shape()[b.rank() - 1]);
  if (k == 0 || Layout::contiguous(shape).shape.product() == 0) return filled(engine, shape, 0, Type::int64);
  if (!engine.tape && magnitude_of(a) * magnitude_of(b) * static_cast<double>(k) < 0x1p53)
    return recoded<Index, double>(product_of<double>(recoded<double, Index>(a), recoded<double, Index>(b)));

  const Tensor rows = packed(a);
  const Tensor columns = packed(transpose(b));
  Tensor out = Tensor::empty(engine, shape, Type::int64);
  const int down = shape.size() - 2;
  std::array strides{out.strides(), rows.layout().broadcast_strides(matrices(batch_of(out.shape()), shape[down], k)),
                     columns.layout().broadcast_strides(matrices(batch_of(out.shape()), shape[down + 1], k))};
  strides[1][down + 1] = 0;
  strides[2][down + 1] = std::exchange(strides[2][down], 0);
  engine.run_checked("matmul", Task(IntegerProduct{over(make_loop(shape, strides), k), k, out.output<Index>(),
                                                   rows.input<Index>(), columns.input<Index>(), engine.fault()}));
  return out;
}

Tensor tracked_product(const Tensor& a, const Tensor& b, const Tensor& bias = {}) {
  if (is_integer(a.type())) return integer_product(a, b);
  // The gradient of a transposed weight is made transposed too, so that the weight's own is contiguous.
  const bool b_is_transposed = b.strides()[b.rank() - 1] > b.strides()[b.rank() - 2];
  return track_product(product_of(a, b, bias), "matmul", {a, b, bias}, a, b,
                       [=](const Tensor& gradient, int input, std::span<const Tensor> saved) {
                         if (input == 2) return gradient;
                         if (input == 0) return product_of(gradient, transpose(saved[1]));
                         return b_is_transposed ? transpose(product_of(transpose(gradient), saved[0]))
                                                : product_of(transpose(saved[0]), gradient);
                       });
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  check_same_context("matmul", a, b);
  const auto batch = try_broadcast(batch_of(a.shape()), batch_of(b.shape()));
  if (a.rank() == 0 || b.rank() == 0 || !batch || a.shape()[a.rank() - 1] != b.shape()[std::max(b.rank() - 2, 0)]) {
    fail(Status::bad_argument, "matmul: the shapes {} and {} cannot be multiplied", a.shape().text(), b.shape().text());
  }
  const Index k = a.shape()[a.rank() - 1];
  Dims shape = *batch;
  if (a.rank() > 1) shape.push_back(a.shape()[a.rank() - 2]);
  if (b.rank() > 1) shape.push_back(b.shape()[b.rank() - 1]);

  const Type type = common_type(common_type(a.type(), b.type()), Type::int64);
  const Tensor left = as_type("matmul", a, type);
  const Tensor right = as_type("matmul", b, type);
  // A vector is one row or one column, and a batch times one matrix is one tall product.
  const bool flatten = a.rank() == 1 || (a.rank() > 2 && b.rank() <= 2);
  const Tensor out = tracked_product(flatten ? reshape(left, {a.shape().product(0, a.rank() - 1), k}) : left,
                                     b.rank() == 1 ? reshape(right, {k, 1}) : right);
  return out.shape() == shape ? out : reshape(out, shape);
}

Tensor linear(const Tensor& input, const Tensor& weights, const Tensor& bias) {
  check_same_context("linear", input, weights);
  const int last = input.rank() - 1;
  if (last < 0 || weights.rank() != 2 || input.shape()[last] != weights.shape()[1]) {
    fail(Status::bad_argument,
         "linear: the input of shape {} and the weights of shape {} are not [..., inputs] and [outputs, inputs]",
         input.shape().text(), weights.shape().text());
  }
  const Index outputs = weights.shape()[0];
  const Tensor offsets = checked_parameter("linear", "bias", bias, {outputs}, "weights", weights);
  if (common_type(input.type(), weights.type()) != Type::float32) {
    const Tensor exact = matmul(input, transpose(weights));
    return bias ? apply<formulas::Add>(exact, bias) : exact;
  }
  const Tensor rows = reshape(as_float("linear", input), {input.shape().product(0, last), input.shape()[last]});
  return reshape(tracked_product(rows, transpose(as_float("linear", weights)), offsets),
                 input.shape().with(last, outputs));
}

Tensor checked_parameter(const char* name, const char* role, const Tensor& parameter, const Dims& shape,
                         const char* other_role, const Tensor& other) {
  if (!parameter) return {};
  check_same_context(name, other, parameter);
  require(parameter.shape() == shape, "{}: the {} of shape {} does not fit the {} of shape {}", name, role,
          parameter.shape().text(), other_role, other.shape().text());
  return as_float(name, parameter);
}

}  // namespace libgpu::tensor
