// Each pass of each kind of convolution kernel, entry by entry against float64, also on values of any range.
#include <array>
#include <cmath>
#include <tuple>

#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
using reference::Steps;

struct Layer {
  Shape input;
  Shape weights;
  Steps steps;

  [[nodiscard]] Shape output() const {
    const auto side = [&](int axis, Index stride, Index padding, Index dilation) {
      return ((input[axis] + (2 * padding) - ((weights[axis] - 1) * dilation) - 1) / stride) + 1;
    };
    return {input[0], weights[0], side(2, steps.stride_y, steps.padding_y, steps.dilation_y),
            side(3, steps.stride_x, steps.padding_x, steps.dilation_x)};
  }
};

/// The input, the weights and the output, or their gradients.
using Sides = std::array<Array, 3>;

/// Each result is the sum of `term` of the two other sides. The output among them stands for its gradient.
template <class Term>
Sides sums_of(const Layer& layer, const Sides& given, const Term& term) {
  Sides sums;
  for (int i = 0; i < 3; ++i) sums[i] = {given[i].shape, std::vector<double>(given[i].values.size())};
  const Steps& s = layer.steps;
  const Shape& in = layer.input;
  const Shape& window = layer.weights;
  Index out = 0;
  reference::tabulate(layer.output(), [&](const Shape& at) {
    const Index first = (at[0] * in[1]) + (at[1] / (window[0] / s.groups) * window[1]);
    for (Index tap = 0; tap < window[2] * window[3]; ++tap) {
      const Index y = (at[2] * s.stride_y) - s.padding_y + (tap / window[3] * s.dilation_y);
      const Index x = (at[3] * s.stride_x) - s.padding_x + (tap % window[3] * s.dilation_x);
      for (Index c = 0; c < window[1] && y >= 0 && y < in[2] && x >= 0 && x < in[3]; ++c) {
        const Index pixel = ((((first + c) * in[2]) + y) * in[3]) + x;
        const Index weight = (((at[1] * window[1]) + c) * window[2] * window[3]) + tap;
        sums[0].values[pixel] += term(given[1].values[weight] * given[2].values[out]);
        sums[1].values[weight] += term(given[0].values[pixel] * given[2].values[out]);
        sums[2].values[out] += term(given[0].values[pixel] * given[1].values[weight]);
      }
    }
    return out++;
  });
  return sums;
}

Sides random_sides(const Layer& layer) {
  return {reference::random(layer.input, 1), reference::random(layer.weights, 2), reference::random(layer.output(), 3)};
}

class TensorConvolution : public WithTensors {
 protected:
  [[nodiscard]] static Tensor convolved(const Tensor& input, const Tensor& weights, const Steps& s) {
    return made(gpu_tensor_conv2d_ex, input, weights, nullptr, s.stride_y, s.stride_x, s.padding_y, s.padding_x,
                s.dilation_y, s.dilation_x, s.groups);
  }

  /// Each error is a small share of the sum of its terms' magnitudes.
  void check(const Layer& layer, const Sides& given, double share = 1.5e-6) const {
    SCOPED_TRACE(PrintToString(layer.input) + " by " + PrintToString(layer.weights));
    const Tensor input = leaf(given[0]);
    const Tensor weights = leaf(given[1]);
    const Tensor output = convolved(input, weights, layer.steps);
    must(gpu_tensor_backward(output, floats(given[2]), 0));
    const Sides actual{input.gradient().read(), weights.gradient().read(), output.read()};
    const Sides exact = sums_of(layer, given, [](double term) { return term; });
    const Sides sizes = sums_of(layer, given, [](double term) { return std::abs(term); });
    for (int side = 0; side < 3; ++side) {
      ASSERT_EQ(actual[side].shape, exact[side].shape);
      for (std::size_t i = 0; i < exact[side].values.size(); ++i) {
        const double wanted = exact[side].values[i];
        const double error = std::isfinite(wanted) ? share * sizes[side].values[i] : 0;
        ASSERT_THAT(actual[side].values[i], NanSensitiveDoubleNear(wanted, error)) << "side " << side << " at " << i;
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(On, TensorConvolution, Values("cpu", "cuda", "cuda_portable"),
                         [](const auto& target) { return target.param; });

const Layer ordinary_layer{{2, 40, 9, 11}, {100, 40, 3, 3}, {1, 1, 1, 1}};

TEST_P(TensorConvolution, TilesOfEveryWidth) {
  for (const Layer& layer : {ordinary_layer, Layer{{3, 130, 7, 7}, {50, 130, 3, 2}, {1, 1, 2, 0}},
                             Layer{{7, 200, 10, 10}, {130, 200, 1, 1}, {1, 1, 0, 0}}})
    check(layer, random_sides(layer));
}

TEST_P(TensorConvolution, StridesDilationsAndGroups) {
  for (const Layer& layer : std::vector<Layer>{{{2, 3, 40, 45}, {40, 3, 7, 7}, {2, 2, 3, 3}},
                                               {{2, 30, 14, 13}, {70, 30, 3, 3}, {2, 3, 1, 4}},
                                               {{2, 150, 8, 9}, {140, 150, 1, 1}, {2, 2, 0, 0}},
                                               {{2, 30, 12, 12}, {35, 30, 3, 3}, {1, 2, 2, 1, 3, 1}},
                                               {{2, 60, 9, 9}, {75, 20, 3, 3}, {1, 1, 1, 2, 1, 2, 3}},
                                               {{2, 24, 11, 11}, {40, 12, 3, 3}, {2, 2, 2, 2, 2, 3, 2}},
                                               {{2, 12, 1, 80}, {24, 6, 1, 33}, {1, 1, 0, 16, 1, 1, 2}}})
    check(layer, random_sides(layer));
}

TEST_P(TensorConvolution, NarrowGroups) {
  for (const Layer& layer : std::vector<Layer>{{{11, 48, 14, 15}, {48, 1, 3, 3}, {1, 1, 1, 1, 1, 1, 48}},
                                               {{9, 64, 16, 16}, {128, 2, 5, 4}, {2, 1, 2, 3, 1, 2, 32}},
                                               {{3, 2, 100, 90}, {2, 1, 3, 3}, {1, 2, 1, 1, 1, 1, 2}}})
    check(layer, random_sides(layer));
}

TEST_P(TensorConvolution, MoreTilesThanMultiprocessors) {
  const Layer layer{{6, 16, 70, 70}, {40, 16, 3, 3}, {1, 1, 1, 1}};
  check(layer, random_sides(layer));
}

TEST_P(TensorConvolution, ValuesOfAnyRange) {
  for (const auto& [side, low, high] :
       {std::tuple(0, -60, 20), {1, -60, 20}, {2, -60, 20}, {0, -90, -80}, {1, 55, 70}}) {
    Sides given = random_sides(ordinary_layer);
    given[side] = reference::zip(given[side], reference::random(given[side].shape, 4, low, high),
                                 [](double x, double power) { return std::ldexp(x, static_cast<int>(power)); });
    check(ordinary_layer, given);
  }
}

TEST_P(TensorConvolution, InfinitiesAndNansStayInTheirWindows) {
  const Layer layer{{2, 40, 13, 13}, {70, 40, 3, 3}, {2, 2, 0, 0}};
  Sides given = random_sides(layer);
  given[0].values[500] = NAN;
  given[0].values[9000] = HUGE_VAL;
  given[2].values[50] = -HUGE_VAL;
  check(layer, given);
}

TEST_P(TensorConvolution, TheWeightsGradientOfALargeBatchHasEveryImage) {
  if (GetParam() == "cpu") GTEST_SKIP() << "only a GPU takes a batch in pieces";
  constexpr Index copies = 45;
  const Layer layer{{1, 100, 28, 28}, {512, 100, 1, 1}, {1, 1, 0, 0}};
  const Sides given = random_sides(layer);
  const Tensor weights = leaf(given[1]);
  const auto repeated = [&](const Array& image) { return made(gpu_tensor_repeat, floats(image), 0, copies); };
  must(gpu_tensor_backward(convolved(repeated(given[0]), weights, layer.steps), repeated(given[2]), 0));
  EXPECT_TRUE(is_close(weights.gradient().read(), sums_of(layer, given, [](double x) { return copies * x; })[1]));
}

TEST_P(TensorConvolution, Tf32KeepsElevenBits) {
  open(true);
  check(ordinary_layer, random_sides(ordinary_layer), 1e-3);
}

}  // namespace
