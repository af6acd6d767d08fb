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

std::vector<Case> elementwise_cases();
std::vector<Case> arranging_cases();
std::vector<Case> reduction_cases();
std::vector<Case> layer_cases();

}  // namespace testing
