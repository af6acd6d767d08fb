// Attention over several tiles of each width, and its gradients, against float64.
#include <array>
#include <cmath>
#include <span>

#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
namespace ref = reference;

Array transposed(const Array& a) { return ref::permute(a, {0, 1, 3, 2}); }
Array times(const Array& a, const Array& b) { return ref::zip(a, b, std::multiplies()); }

/// The output, and the gradients of the queries, the keys and the values. The last array is the output's gradient.
std::array<Array, 4> attended(const std::array<Array, 4>& arrays, const Array& offsets, bool causal) {
  const auto& [queries, keys, values, gradient] = arrays;
  const Array scale{{}, {1 / std::sqrt(static_cast<double>(keys.shape[3]))}};
  const Array dots = times(ref::matmul(queries, transposed(keys)), scale);
  const Array powers = ref::tabulate(
      dots.shape, [&](const Shape& at) { return causal && at[3] > at[2] ? 0 : std::exp(dots(at) + offsets(at)); });
  const Array shares =
      ref::zip(powers, ref::reduce(powers, {3}, ref::total), [](double x, double sum) { return x == 0 ? 0 : x / sum; });
  const Array of_shares = ref::matmul(gradient, transposed(values));
  const Array level = ref::reduce(times(shares, of_shares), {3}, ref::total);
  const Array of_dots = times(times(shares, ref::zip(of_shares, level, std::minus())), scale);
  return {ref::matmul(shares, values), ref::matmul(of_dots, keys), ref::matmul(transposed(of_dots), queries),
          ref::matmul(transposed(shares), gradient)};
}

struct Sizes {
  Index queries, keys, key_width, value_width;

  [[nodiscard]] std::array<Array, 4> arrays() const {
    return {ref::random({2, 2, queries, key_width}, 1), ref::random({2, 2, keys, key_width}, 2),
            ref::random({2, 2, keys, value_width}, 3), ref::random({2, 2, queries, value_width}, 4)};
  }
};

class TensorAttention : public WithTensors {
 protected:
  /// Tokens come before heads in memory, as after a linear layer.
  static Tensor swapped(const Tensor& a) { return made(gpu_tensor_permute, a, 4, Shape{0, 2, 1, 3}.data()); }
  static Array swapped(const Array& a) { return ref::permute(a, {0, 2, 1, 3}); }

  void check(const std::array<Array, 4>& arrays, const Array& mask, bool causal, double tolerance = 3e-6) const {
    SCOPED_TRACE(PrintToString(arrays[0].shape) + PrintToString(arrays[2].shape) + (causal ? " causal" : ""));
    const std::array leaves{leaf(swapped(arrays[0])), leaf(swapped(arrays[1])), leaf(swapped(arrays[2]))};
    const Tensor output = made(gpu_tensor_attention, swapped(leaves[0]), swapped(leaves[1]), swapped(leaves[2]),
                               mask.rank() == 0 ? Tensor() : floats(mask), int{causal}, 0.0F);
    must(gpu_tensor_backward(output, floats(arrays[3]), 0));
    const std::array<Array, 4> exact = attended(arrays, mask, causal);
    EXPECT_TRUE(is_close(output.read(), exact[0], tolerance));
    for (int i = 0; i < 3; ++i)
      EXPECT_TRUE(is_close(leaves[i].gradient().read(), swapped(exact[i + 1]), tolerance)) << "input " << i;
  }
};

INSTANTIATE_TEST_SUITE_P(On, TensorAttention, Values("cpu", "cuda", "cuda_portable"),
                         [](const auto& target) { return target.param; });

const Array no_mask{{}, {0}};

TEST_P(TensorAttention, EveryWidth) {
  for (const Sizes& sizes : {Sizes{100, 70, 32, 20}, {65, 130, 64, 64}, {40, 33, 81, 127}, {5, 9, 130, 8}}) {
    for (const bool causal : {false, true}) check(sizes.arrays(), no_mask, causal);
  }
}

TEST_P(TensorAttention, MasksThatHideWholeTiles) {
  const Sizes sizes{70, 100, 16, 16};
  const Array bias = ref::random({2, sizes.queries, sizes.keys}, 5);
  const Array mask = ref::tabulate(bias.shape, [&](const Shape& at) { return at[2] < 40 ? -HUGE_VAL : bias(at); });
  for (const bool causal : {false, true}) check(sizes.arrays(), mask, causal);
}

TEST_P(TensorAttention, HiddenTokensMayHoldHugeValues) {
  const Sizes sizes{20, 50, 24, 24};
  std::array<Array, 4> arrays = sizes.arrays();
  const Array factors = ref::tabulate({sizes.keys, 1}, [](const Shape& at) { return at[0] < 37 ? 1 : 0x1p100; });
  arrays[1] = times(arrays[1], factors);
  arrays[2] = times(arrays[2], factors);
  check(arrays, ref::tabulate({sizes.keys}, [](const Shape& at) { return at[0] < 37 ? 0 : -HUGE_VAL; }), false);
}

TEST_P(TensorAttention, Tf32KeepsElevenBits) {
  open(true);
  for (const Index width : {30, 64, 100}) check(Sizes{40, 50, width, width}.arrays(), no_mask, true, 5e-3);
}

TEST_P(TensorAttention, HeadsAreJoinedAgainWithoutACopy) {
  const Tensor heads = swapped(floats(ref::random({2, 10, 3, 8}, 1)));
  const Tensor output = made(gpu_tensor_attention, heads, heads, heads, nullptr, 0, 0.0F);
  EXPECT_THAT(std::span(swapped(output).info().strides, 4), ElementsAre(240, 24, 8, 1));
}

}  // namespace
