// The one table of operations, each beside its float64 definition.
#pragma once

#include "tests/tensor/support.hpp"

namespace testing {

using Tensors = std::vector<Tensor>;
using Arrays = std::vector<Array>;

struct Case {
  std::string name;
  Arrays inputs;
  std::function<Tensor(const Tensors&)> run;
  std::function<Array(const Arrays&)> expected;
  bool last_is_integer = false;
  bool differentiable = true;
};

using Operands = const Tensors&;
using Given = const Arrays&;
namespace ref = reference;

Arrays randoms(const std::vector<Shape>& shapes, double low = -2);
/// Whole numbers from `low` up to `limit`.
Array indices_below(Index limit, const Shape& shape, Index low = 0);
inline Array as_shape(Array a, const Shape& shape) { return {shape, std::move(a.values)}; }
inline Tensor as_flags(const Tensor& a) { return made(gpu_tensor_convert, a, GPU_TENSOR_TYPE_BOOL); }

// cases.cpp
std::vector<Case> elementwise_cases();
std::vector<Case> arranging_cases();
std::vector<Case> reduction_cases();
// selection_cases.cpp
std::vector<Case> boolean_cases();
std::vector<Case> index_cases();
std::vector<Case> order_cases();
// layer_cases.cpp
std::vector<Case> product_cases();
std::vector<Case> norm_cases();
std::vector<Case> attention_cases();
std::vector<Case> loss_cases();
// image_cases.cpp
std::vector<Case> convolution_cases();
std::vector<Case> pooling_cases();

}  // namespace testing
