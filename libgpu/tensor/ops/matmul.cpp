// NumPy's matmul on the GEMM engine.
#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

Dims batch_of(const Tensor& a) { return Dims(a.shape().span().first(std::max(a.rank() - 2, 0))); }

Dims matrices(Dims batch, Index rows, Index columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

/// The last two axes of `a` as lines of length k, if the GEMM engine can take their strides as they are.
std::optional<gemm::Operand> as_lines(const Tensor& a, const Dims& batch) {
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
      return gemm::Operand{a.input(), leading, stride, along_k};
    }
  }
  return std::nullopt;
}

/// Replaces `a` by a copy where its strides will not do.
gemm::Operand lines_of(Tensor& a, const Dims& batch) {
  if (const auto lines = as_lines(a, batch)) return *lines;
  a = packed(a);
  if (const auto lines = as_lines(a, batch)) return *lines;
  a = copy_of(expand(a, matrices(batch, a.shape()[a.rank() - 2], a.shape()[a.rank() - 1])));
  return *as_lines(a, batch);
}

/// Both have two axes at least, and their shapes fit.
Tensor product_of(const Tensor& a, const Tensor& b) {
  Tensor rows = a.detached();
  Tensor columns = transpose(b.detached());
  const Dims batch = *try_broadcast(batch_of(a), batch_of(b));
  const Index m = a.shape()[a.rank() - 2];
  const Index k = a.shape()[a.rank() - 1];
  const Index n = b.shape()[b.rank() - 1];
  if (k == 0) return filled(a.engine(), matrices(batch, m, n), 0);
  Tensor out = Tensor::empty(a.engine(), matrices(batch, m, n));
  if (out.size() == 0) return out;
  a.engine().run(gemm::Product{.m = m,
                               .n = n,
                               .k = k,
                               .batches = batch.product(),
                               .a = lines_of(rows, batch),
                               .b = lines_of(columns, batch),
                               .c = out.output(),
                               .ldc = n,
                               .stride_c = m * n});
  return out;
}

Tensor tracked_product(const Tensor& a, const Tensor& b) {
  // The gradient of a transposed weight is made transposed too, so that the weight's own is contiguous.
  const bool b_is_transposed = b.strides()[b.rank() - 1] > b.strides()[b.rank() - 2];
  return track(product_of(a, b), "matmul", {a, b}, {is_tracked(b) ? a : Tensor(), is_tracked(a) ? b : Tensor()},
               [=](const Tensor& gradient, int input, std::span<const Tensor> saved) {
                 if (input == 0) return product_of(gradient, transpose(saved[1]));
                 return b_is_transposed ? transpose(product_of(transpose(gradient), saved[0]))
                                        : product_of(transpose(saved[0]), gradient);
               });
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  check_same_context("matmul", a, b);
  const auto batch = try_broadcast(batch_of(a), batch_of(b));
  if (a.rank() == 0 || b.rank() == 0 || !batch || a.shape()[a.rank() - 1] != b.shape()[std::max(b.rank() - 2, 0)]) {
    fail(Status::bad_argument, "matmul: the shapes {} and {} cannot be multiplied", a.shape().text(), b.shape().text());
  }
  const Index k = a.shape()[a.rank() - 1];
  Dims shape = *batch;
  if (a.rank() > 1) shape.push_back(a.shape()[a.rank() - 2]);
  if (b.rank() > 1) shape.push_back(b.shape()[b.rank() - 1]);

  // A vector is one row or one column, and a batch times one matrix is one tall product.
  const bool flatten = a.rank() == 1 || (a.rank() > 2 && b.rank() <= 2);
  const Tensor out =
      tracked_product(flatten ? reshape(as_float(a), {a.shape().product(0, a.rank() - 1), k}) : as_float(a),
                      b.rank() == 1 ? reshape(as_float(b), {k, 1}) : as_float(b));
  return out.shape() == shape ? out : reshape(out, shape);
}

}  // namespace libgpu::tensor
