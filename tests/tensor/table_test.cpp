// Holds every case of the table to float64 and to finite differences, with operands that lie in memory in three ways.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/tensor/cases.hpp"

namespace {

using namespace testing;

enum class Form : std::uint8_t { contiguous, reversed_axes, every_other };

/// The same values, as a view of some other tensor.
Tensor in_form(const Tensor& tensor, Form form) {
  const gpu_tensor_info info = tensor.info();
  if (form == Form::contiguous || info.rank == 0) return tensor;
  if (form == Form::reversed_axes) {
    Shape axes(info.rank);
    std::iota(axes.rbegin(), axes.rend(), 0);
    const auto reversed = [&](const Tensor& a) { return made(gpu_tensor_permute, a, info.rank, axes.data()); };
    return reversed(made(gpu_tensor_contiguous, reversed(tensor)));
  }
  const Tensor twice = made(gpu_tensor_repeat, made(gpu_tensor_neg, tensor), -1, 2);
  Tensor view = made(gpu_tensor_slice, made(gpu_tensor_convert, twice, info.type), -1, 1, INT64_MAX, 2);
  must(gpu_tensor_assign(view, tensor));
  return view;
}

struct Slope {
  std::size_t input;
  Array direction;
  double value;
};

/// Of sum(weights * result) along a few directions for each input: a dense one, which misses no element, and single
/// elements, which miss no small error.
std::vector<Slope> finite_differences(const Case& entry, const Array& weights) {
  const auto loss_at = [&](std::size_t input, const Array& direction, double step) {
    Arrays moved = entry.inputs;
    moved[input] = reference::zip(moved[input], direction, [=](double x, double d) { return x + (step * d); });
    return reference::total(reference::zip(entry.expected(moved), weights, std::multiplies()).values);
  };
  std::vector<Slope> slopes;
  for (std::size_t input = 0; input + (entry.last_is_integer ? 1 : 0) < entry.inputs.size(); ++input) {
    const Array dense = reference::random(entry.inputs[input].shape, 11);
    const std::size_t size = dense.values.size();
    Arrays directions{dense};
    for (std::size_t at = 0; at < size; at += size <= 64 ? 1 : (size - 1) / 3) {
      directions.push_back({dense.shape, std::vector<double>(size)});
      directions.back().values[at] = 1;
    }
    constexpr double step = 1e-7;
    for (const Array& direction : directions) {
      slopes.push_back(
          {input, direction, (loss_at(input, direction, step) - loss_at(input, direction, -step)) / (2 * step)});
    }
  }
  return slopes;
}

class TensorTable : public WithTensors {
 protected:
  void check(const std::vector<Case>& cases) const {
    for (const Case& entry : cases) {
      std::string title = entry.name;
      for (const Array& input : entry.inputs) title += " " + PrintToString(input.shape);
      const Array expected = entry.expected(entry.inputs);
      const Array weights = reference::random(expected.shape, 7);
      const std::vector<Slope> slopes =
          entry.differentiable ? finite_differences(entry, weights) : std::vector<Slope>();
      for (const Form form : {Form::contiguous, Form::reversed_axes, Form::every_other}) {
        SCOPED_TRACE(title + " in form " + std::to_string(static_cast<int>(form)));
        EXPECT_NO_THROW(check(entry, form, expected, weights, slopes));
      }
    }
  }

 private:
  void check(const Case& entry, Form form, const Array& expected, const Array& weights,
             const std::vector<Slope>& slopes) const {
    Tensors leaves;
    Tensors operands;
    for (const Array& input : entry.inputs) {
      leaves.push_back(entry.last_is_integer && &input == &entry.inputs.back() ? integers(input) : leaf(input));
      operands.push_back(in_form(leaves.back(), form));
    }
    const Tensor result = entry.run(operands);
    ASSERT_TRUE(is_close(result.read(), expected));
    ASSERT_EQ(result.info().requires_grad != 0, entry.differentiable);
    if (entry.differentiable) must(gpu_tensor_backward(result, in_form(floats(weights), form), 0));
    for (const auto& [input, direction, slope] : slopes) {
      const Array gradient = leaves[input].gradient().read();
      ASSERT_EQ(gradient.shape, direction.shape);
      const std::vector<double> terms = reference::zip(gradient, direction, std::multiplies()).values;
      const double size = std::sqrt(std::inner_product(terms.begin(), terms.end(), terms.begin(), 0.0));
      ASSERT_NEAR(reference::total(terms), slope, 1e-4 * (1 + size)) << "input " << input;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(On, TensorTable, Values("cpu", "cpu_avx2", "cpu_baseline", "cpu_portable", "cuda"),
                         [](const auto& target) { return target.param; });

TEST_P(TensorTable, Elementwise) { check(elementwise_cases()); }
TEST_P(TensorTable, Arranging) { check(arranging_cases()); }
TEST_P(TensorTable, Reductions) { check(reduction_cases()); }
TEST_P(TensorTable, Booleans) { check(boolean_cases()); }
TEST_P(TensorTable, Indices) { check(index_cases()); }
TEST_P(TensorTable, Orders) { check(order_cases()); }
TEST_P(TensorTable, Products) { check(product_cases()); }
TEST_P(TensorTable, Norms) { check(norm_cases()); }
TEST_P(TensorTable, Attention) { check(attention_cases()); }
TEST_P(TensorTable, Losses) { check(loss_cases()); }
TEST_P(TensorTable, Convolutions) { check(convolution_cases()); }
TEST_P(TensorTable, Pooling) { check(pooling_cases()); }

}  // namespace
