// The operations of gpu/tensor.h.
#include "capi/tensor_handle.hpp"

namespace {

namespace ops = libgpu::tensor;
namespace formulas = libgpu::tensor::formulas;
using libgpu::capi::deliver, libgpu::capi::dims_of, libgpu::capi::guard, libgpu::capi::span_of, libgpu::capi::tensor_of;
using ops::operation;

ops::Operand operand_of(const gpu_tensor* handle, const char* name) { return tensor_of(handle, name); }
ops::Operand operand_of(float number, const char* /*name*/) { return number; }

gpu_status unary(const ops::Operation& formula, const gpu_tensor* a, gpu_tensor** result) {
  return deliver(result, [&] { return ops::apply(formula, tensor_of(a, "a")); });
}

template <class A, class B>
gpu_status binary(const ops::Operation& formula, A a, B b, gpu_tensor** result) {
  return deliver(result, [&] { return ops::apply(formula, operand_of(a, "a"), operand_of(b, "b")); });
}

gpu_status binary_into(const ops::Operation& formula, const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out) {
  return guard([&] {
    const ops::Tensor& first = tensor_of(a, "a");
    ops::apply_into(tensor_of(out, "out"), formula, first, tensor_of(b, "b"));
  });
}

gpu_status reduction(decltype(&ops::sum) reduce, const gpu_tensor* a, int64_t count, const int64_t* axes,
                     int32_t keep_axes, gpu_tensor** result) {
  return deliver(result, [&] { return reduce(tensor_of(a, "a"), span_of(axes, count, "axes"), keep_axes != 0); });
}

}  // namespace

gpu_status gpu_tensor_fill(gpu_tensor* tensor, double value) {
  return guard([&] { ops::fill(tensor_of(tensor, "tensor"), value); });
}

gpu_status gpu_tensor_assign(gpu_tensor* tensor, const gpu_tensor* source) {
  return guard([&] { ops::assign(tensor_of(tensor, "tensor"), tensor_of(source, "source")); });
}

gpu_status gpu_tensor_clone(const gpu_tensor* a, gpu_tensor** result) {
  return deliver(result, [&] { return ops::clone(tensor_of(a, "a")); });
}

gpu_status gpu_tensor_contiguous(const gpu_tensor* a, gpu_tensor** result) {
  return deliver(result, [&] { return ops::contiguous(tensor_of(a, "a")); });
}

gpu_status gpu_tensor_convert(const gpu_tensor* a, gpu_tensor_type type, gpu_tensor** result) {
  return deliver(result, [&] { return ops::convert(tensor_of(a, "a"), libgpu::capi::type_of(type)); });
}

gpu_status gpu_tensor_add(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result) {
  return binary(operation<formulas::Add>, a, b, result);
}

gpu_status gpu_tensor_sub(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result) {
  return binary(operation<formulas::Sub>, a, b, result);
}

gpu_status gpu_tensor_mul(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result) {
  return binary(operation<formulas::Mul>, a, b, result);
}

gpu_status gpu_tensor_div(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result) {
  return binary(operation<formulas::Div>, a, b, result);
}

gpu_status gpu_tensor_pow(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result) {
  return binary(operation<formulas::Pow>, a, b, result);
}

gpu_status gpu_tensor_add_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out) {
  return binary_into(operation<formulas::Add>, a, b, out);
}

gpu_status gpu_tensor_sub_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out) {
  return binary_into(operation<formulas::Sub>, a, b, out);
}

gpu_status gpu_tensor_mul_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out) {
  return binary_into(operation<formulas::Mul>, a, b, out);
}

gpu_status gpu_tensor_div_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out) {
  return binary_into(operation<formulas::Div>, a, b, out);
}

gpu_status gpu_tensor_add_in_place(gpu_tensor* a, const gpu_tensor* b) { return gpu_tensor_add_into(a, b, a); }

gpu_status gpu_tensor_sub_in_place(gpu_tensor* a, const gpu_tensor* b) { return gpu_tensor_sub_into(a, b, a); }

gpu_status gpu_tensor_mul_in_place(gpu_tensor* a, const gpu_tensor* b) { return gpu_tensor_mul_into(a, b, a); }

gpu_status gpu_tensor_div_in_place(gpu_tensor* a, const gpu_tensor* b) { return gpu_tensor_div_into(a, b, a); }

gpu_status gpu_tensor_add_scalar(const gpu_tensor* a, float b, gpu_tensor** result) {
  return binary(operation<formulas::Add>, a, b, result);
}

gpu_status gpu_tensor_sub_scalar(const gpu_tensor* a, float b, gpu_tensor** result) {
  return binary(operation<formulas::Sub>, a, b, result);
}

gpu_status gpu_tensor_mul_scalar(const gpu_tensor* a, float b, gpu_tensor** result) {
  return binary(operation<formulas::Mul>, a, b, result);
}

gpu_status gpu_tensor_div_scalar(const gpu_tensor* a, float b, gpu_tensor** result) {
  return binary(operation<formulas::Div>, a, b, result);
}

gpu_status gpu_tensor_pow_scalar(const gpu_tensor* a, float b, gpu_tensor** result) {
  return deliver(result, [&] { return ops::pow(tensor_of(a, "a"), b); });
}

gpu_status gpu_tensor_scalar_sub(float a, const gpu_tensor* b, gpu_tensor** result) {
  return binary(operation<formulas::Sub>, a, b, result);
}

gpu_status gpu_tensor_scalar_div(float a, const gpu_tensor* b, gpu_tensor** result) {
  return binary(operation<formulas::Div>, a, b, result);
}

gpu_status gpu_tensor_sqrt(const gpu_tensor* a, gpu_tensor** result) {
  return unary(operation<formulas::Sqrt>, a, result);
}

gpu_status gpu_tensor_exp(const gpu_tensor* a, gpu_tensor** result) {
  return unary(operation<formulas::Exp>, a, result);
}

gpu_status gpu_tensor_log(const gpu_tensor* a, gpu_tensor** result) {
  return unary(operation<formulas::Log>, a, result);
}

gpu_status gpu_tensor_neg(const gpu_tensor* a, gpu_tensor** result) {
  return unary(operation<formulas::Neg>, a, result);
}

gpu_status gpu_tensor_abs(const gpu_tensor* a, gpu_tensor** result) {
  return unary(operation<formulas::Abs>, a, result);
}

gpu_status gpu_tensor_tanh(const gpu_tensor* a, gpu_tensor** result) {
  return unary(operation<formulas::Tanh>, a, result);
}

gpu_status gpu_tensor_sigmoid(const gpu_tensor* a, gpu_tensor** result) {
  return unary(operation<formulas::Sigmoid>, a, result);
}

gpu_status gpu_tensor_relu(const gpu_tensor* a, gpu_tensor** result) {
  return unary(operation<formulas::Relu>, a, result);
}

gpu_status gpu_tensor_relu_backward(const gpu_tensor* a, const gpu_tensor* grad, gpu_tensor** result) {
  return deliver(result,
                 [&] { return ops::apply<formulas::ReluBackward>(tensor_of(a, "a"), tensor_of(grad, "grad")); });
}

gpu_status gpu_tensor_reshape(const gpu_tensor* a, int64_t rank, const int64_t* shape, gpu_tensor** result) {
  return deliver(result, [&] { return ops::reshape(tensor_of(a, "a"), dims_of(rank, shape)); });
}

gpu_status gpu_tensor_permute(const gpu_tensor* a, int64_t rank, const int64_t* axes, gpu_tensor** result) {
  return deliver(result, [&] { return ops::permute(tensor_of(a, "a"), span_of(axes, rank, "axes")); });
}

gpu_status gpu_tensor_transpose(const gpu_tensor* a, int64_t first_axis, int64_t second_axis, gpu_tensor** result) {
  return deliver(result, [&] { return ops::transpose(tensor_of(a, "a"), first_axis, second_axis); });
}

gpu_status gpu_tensor_slice(const gpu_tensor* a, int64_t axis, int64_t start, int64_t stop, int64_t step,
                            gpu_tensor** result) {
  return deliver(result, [&] { return ops::slice(tensor_of(a, "a"), axis, start, stop, step); });
}

gpu_status gpu_tensor_expand(const gpu_tensor* a, int64_t rank, const int64_t* shape, gpu_tensor** result) {
  return deliver(result, [&] { return ops::expand(tensor_of(a, "a"), dims_of(rank, shape)); });
}

gpu_status gpu_tensor_detach(const gpu_tensor* a, gpu_tensor** result) {
  return deliver(result, [&] { return tensor_of(a, "a").detached(); });
}

gpu_status gpu_tensor_concatenate(int64_t count, const gpu_tensor* const* tensors, int64_t axis, gpu_tensor** result) {
  return deliver(result, [&] { return ops::concatenate(libgpu::capi::tensors_of(tensors, count, "tensors"), axis); });
}

gpu_status gpu_tensor_repeat(const gpu_tensor* a, int64_t axis, int64_t count, gpu_tensor** result) {
  return deliver(result, [&] { return ops::repeat(tensor_of(a, "a"), axis, count); });
}

gpu_status gpu_tensor_select(const gpu_tensor* a, int64_t axis, const gpu_tensor* indices, gpu_tensor** result) {
  return deliver(result, [&] { return ops::select(tensor_of(a, "a"), axis, tensor_of(indices, "indices")); });
}

gpu_status gpu_tensor_select_set(gpu_tensor* a, int64_t axis, const gpu_tensor* indices, float value) {
  return guard([&] { ops::select_set(tensor_of(a, "a"), axis, tensor_of(indices, "indices"), value); });
}

gpu_status gpu_tensor_sum(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
                          gpu_tensor** result) {
  return reduction(ops::sum, a, count, axes, keep_axes, result);
}

gpu_status gpu_tensor_mean(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
                           gpu_tensor** result) {
  return reduction(ops::mean, a, count, axes, keep_axes, result);
}

gpu_status gpu_tensor_max(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
                          gpu_tensor** result) {
  return reduction(ops::max, a, count, axes, keep_axes, result);
}

gpu_status gpu_tensor_argmax(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
                             gpu_tensor** result) {
  return reduction(ops::argmax, a, count, axes, keep_axes, result);
}

gpu_status gpu_tensor_matmul(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result) {
  return deliver(result, [&] { return ops::matmul(tensor_of(a, "a"), tensor_of(b, "b")); });
}

gpu_status gpu_tensor_softmax(const gpu_tensor* a, int64_t axis, gpu_tensor** result) {
  return deliver(result, [&] { return ops::softmax(tensor_of(a, "a"), axis); });
}

gpu_status gpu_tensor_log_softmax(const gpu_tensor* a, int64_t axis, gpu_tensor** result) {
  return deliver(result, [&] { return ops::log_softmax(tensor_of(a, "a"), axis); });
}

gpu_status gpu_tensor_cross_entropy(const gpu_tensor* logits, const gpu_tensor* labels, gpu_tensor** result) {
  return deliver(result, [&] { return ops::cross_entropy(tensor_of(logits, "logits"), tensor_of(labels, "labels")); });
}

gpu_status gpu_tensor_conv2d(const gpu_tensor* input, const gpu_tensor* weights, const gpu_tensor* bias,
                             int64_t stride_y, int64_t stride_x, int64_t padding_y, int64_t padding_x,
                             gpu_tensor** result) {
  return deliver(result, [&] {
    return ops::conv2d(tensor_of(input, "input"), tensor_of(weights, "weights"), libgpu::capi::optional_tensor(bias),
                       {stride_y, stride_x}, {padding_y, padding_x});
  });
}

gpu_status gpu_tensor_max_pool2d(const gpu_tensor* input, int64_t window_y, int64_t window_x, int64_t stride_y,
                                 int64_t stride_x, int64_t padding_y, int64_t padding_x, gpu_tensor** result) {
  return deliver(result, [&] {
    return ops::max_pool2d(tensor_of(input, "input"), {window_y, window_x}, {stride_y, stride_x},
                           {padding_y, padding_x});
  });
}
