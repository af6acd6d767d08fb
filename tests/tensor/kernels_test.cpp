// Shapes that reach each path of the memory-bound kernels, against plain loops in float64.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
using reference::random;
using Numbers = std::vector<double>;
using TensorKernels = WithTensors;
RUN_ON_BOTH(TensorKernels);

Index size_of(const Shape& shape) { return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies()); }

/// Calls visit(line's number, its offsets) for each line along the middle axis of [outer, length, inner].
void for_lines(const Shape& shape, const std::function<void(Index, const Shape&)>& visit) {
  Shape offsets(shape[1]);
  for (Index line = 0; line < shape[0] * shape[2]; ++line) {
    for (Index i = 0; i < shape[1]; ++i)
      offsets[i] = (((line / shape[2] * shape[1]) + i) * shape[2]) + (line % shape[2]);
    visit(line, offsets);
  }
}

TEST_P(TensorKernels, MapsFollowEveryLayout) {
  for (const Index rows : {37, 2200}) {
    const Array a = random({rows, 260}, 1);
    const Tensor x = floats(a);
    for (const Shape& shape : std::vector<Shape>{{rows, 260}, {rows, 1}, {260}, {1}}) {
      const Array b = random(shape, 2);
      EXPECT_TRUE(is_close(made(gpu_tensor_sub, x, floats(b)).read(), reference::zip(a, b, std::minus())));
    }
    EXPECT_TRUE(is_close(made(gpu_tensor_clamp, x, -1.0, 0.5).read(),
                         reference::map(a, [](double each) { return std::clamp(each, -1.0, 0.5); }), 0));
    for (const Index shift : {1, 4}) {
      const Tensor later = made(gpu_tensor_slice, x, 1, shift, 260, 1);
      EXPECT_TRUE(is_close(
          made(gpu_tensor_mul, made(gpu_tensor_tanh, later), made(gpu_tensor_slice, x, 1, 0, -shift, 1)).read(),
          reference::zip(reference::slice(a, 1, shift, 260 - shift), reference::slice(a, 1, 0, 260 - shift),
                         [](double p, double q) { return std::tanh(p) * q; })));
    }
  }
}

TEST_P(TensorKernels, TransposesTakeShortAndLongAxes) {
  for (const Shape& shape : std::vector<Shape>{{2, 3, 1500},
                                               {2, 1500, 3},
                                               {1, 16, 600},
                                               {1, 600, 16},
                                               {1, 21, 300},
                                               {1, 300, 32},
                                               {2, 70, 130},
                                               {90, 7, 9}}) {
    const Array a = random(shape, 1);
    EXPECT_TRUE(is_close(made(gpu_tensor_contiguous, made(gpu_tensor_transpose, floats(a), 1, 2)).read(),
                         reference::permute(a, {0, 2, 1}), 0))
        << PrintToString(shape);
  }
}

TEST_P(TensorKernels, ReductionsAndSoftmaxTakeAnyLine) {
  for (const Shape& shape : std::vector<Shape>{{1100, 3, 1},
                                               {150, 10, 1},
                                               {70, 64, 1},
                                               {21, 65, 1},
                                               {9, 128, 1},
                                               {9, 197, 1},
                                               {5, 700, 1},
                                               {2, 17'001, 1},
                                               {2, 20'000, 1},
                                               {2, 70'001, 1},
                                               {1, 9000, 3},
                                               {3, 21, 500},
                                               {2, 1300, 36},
                                               {1, 4300, 132}}) {
    SCOPED_TRACE(PrintToString(shape));
    Array a = random(shape, 1, -8, 8);
    Array sums{{shape[0], shape[2]}, Numbers(shape[0] * shape[2])};
    Array places = sums;
    const Tensor x = floats(a);
    for_lines(shape, [&](Index line, const Shape& offsets) {
      for (const Index at : offsets) sums.values[line] += a.values[at];
      places.values[line] = static_cast<double>(
          std::ranges::max_element(offsets, {}, [&](Index at) { return a.values[at]; }) - offsets.begin());
    });
    const Index axis = 1;
    EXPECT_TRUE(is_close(made(gpu_tensor_sum, x, 1, &axis, 0).read(), sums, 1e-5));
    EXPECT_TRUE(is_close(made(gpu_tensor_argmax, x, 1, &axis, 0).read(), places, 0));

    // The first half of the first line is masked, so some threads see nothing else.
    for (Index i = 0; i < shape[1] / 2; ++i) a.values[i * shape[2]] = -HUGE_VAL;
    const Numbers shares = made(gpu_tensor_softmax, floats(a), 1).values();
    const Numbers logarithms = made(gpu_tensor_log_softmax, floats(a), 1).values();
    Index wrong = 0;
    for_lines(shape, [&](Index /*line*/, const Shape& offsets) {
      double total = 0;
      for (const Index at : offsets) total += std::exp(a.values[at]);
      for (const Index at : offsets) {
        const double share = std::exp(a.values[at]) / total;
        wrong +=
            std::abs(shares[at] - share) <= 3e-6 * share && std::abs(std::exp(logarithms[at]) - share) <= 5e-6 * share
                ? 0
                : 1;
      }
    });
    EXPECT_EQ(wrong, 0);
  }
}

/// The output, and the gradients of the input, the weights and the bias, for groups on the middle of three axes.
std::vector<Array> norm_of(const Array& x, const Array& weights, const Array& bias, const Array& g, bool by_group) {
  const Index groups = x.shape[1];
  const Index length = x.shape[2];
  const Index count = size_of(x.shape) / groups;
  std::vector results{x, x, Array{weights.shape, Numbers(weights.values.size())}};
  results.push_back(results.back());
  for (Index group = 0; group < groups; ++group) {
    const auto mean_of = [&](const std::function<double(Index, Index)>& term) {
      double total = 0;
      for (Index i = 0; i < count; ++i)
        total += term((((i / length * groups) + group) * length) + (i % length), by_group ? group : i);
      return total / static_cast<double>(count);
    };
    const double mean = mean_of([&](Index at, Index) { return x.values[at]; });
    const double scale =
        1 / std::sqrt(mean_of([&](Index at, Index) { return std::pow(x.values[at] - mean, 2); }) + 0.125);
    const auto normal = [&](Index at) { return (x.values[at] - mean) * scale; };
    const double level = mean_of([&](Index at, Index own) { return g.values[at] * weights.values[own]; });
    const double slope = mean_of([&](Index at, Index own) { return g.values[at] * weights.values[own] * normal(at); });
    mean_of([&](Index at, Index own) {
      results[0].values[at] = (normal(at) * weights.values[own]) + bias.values[own];
      results[1].values[at] = scale * ((g.values[at] * weights.values[own]) - level - (normal(at) * slope));
      results[2].values[own] += g.values[at] * normal(at);
      return results[3].values[own] += g.values[at];
    });
  }
  return results;
}

TEST_P(TensorKernels, NormsTakeAnyGroupFarFromZero) {
  // A single run stands for a layer norm.
  for (const Shape& shape : std::vector<Shape>{{1, 70, 9},
                                               {1, 9000, 72},
                                               {1, 19, 131},
                                               {1, 19, 256},
                                               {1, 19, 384},
                                               {1, 9, 701},
                                               {1, 3, 8192},
                                               {1, 2, 8193},
                                               {5, 3, 49},
                                               {3, 2, 3000},
                                               {7, 3, 3136},
                                               {9, 2, 2025}}) {
    SCOPED_TRACE(PrintToString(shape));
    const bool by_group = shape[0] > 1;
    const Shape each{shape[by_group ? 1 : 2]};
    const std::vector arrays{random(shape, 1, 48, 52), random(each, 2), random(each, 3), random(shape, 4)};
    const std::vector t{leaf(arrays[0]), leaf(arrays[1]), leaf(arrays[2])};
    const Tensor y = by_group ? made(gpu_tensor_batch_norm, t[0], nullptr, nullptr, t[1], t[2], 1, 0.1F, 0.125F)
                              : made(gpu_tensor_layer_norm, t[0], t[1], t[2], 0.125F);
    ASSERT_OK(gpu_tensor_backward(y, floats(arrays[3]), 0));
    const std::vector<Array> expected = norm_of(arrays[0], arrays[1], arrays[2], arrays[3], by_group);
    EXPECT_TRUE(is_close(y.read(), expected[0], 2e-5));
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(is_close(t[i].gradient().read(), expected[i + 1], 2e-5)) << i;
  }
}

TEST_P(TensorKernels, SortsAreStableAtAnyLength) {
  for (const Index length : {1, 9, 100, 2049, 4096, 13'000}) {
    const Array a = reference::map(random({3, length}, 1, -300, 300), [](double x) { return std::round(x); });
    for (const Index kept : {length, (length / 3) + 1, std::min<Index>(length, 10)}) {
      Array expected{{3, kept}, {}};
      for (Index row = 0; row < 3; ++row) {
        Shape order(length);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](Index at) { return a.values[(row * length) + at]; });
        expected.values.insert(expected.values.end(), order.begin(), order.begin() + kept);
      }
      for (const Tensor& x : {floats(a), integers(a)})
        EXPECT_TRUE(is_close(made(gpu_tensor_arg_top_k, x, kept, 1, 0).read(), expected, 0))
            << kept << " of " << length;
    }
  }
}

TEST_P(TensorKernels, MaxPoolingSendsEachGradientToItsMaximum) {
  for (const Shape& shape : std::vector<Shape>{{70, 9, 8}, {2, 101, 90}, {2, 5, 4500}}) {
    for (const Index window : {2, 3, 5}) {
      SCOPED_TRACE(PrintToString(shape) + " by " + std::to_string(window));
      // Each value is its own position, scrambled by a prime, so a maximum tells where it came from.
      const Index size = size_of(shape);
      Array a{{1, shape[0], shape[1], shape[2]}, Numbers(size)};
      Shape source(size);
      for (Index at = 0; at < size; ++at) {
        a.values[at] = static_cast<double>(at * 7919 % size);
        source[at * 7919 % size] = at;
      }
      const Tensor x = leaf(a);
      const Tensor y = made(gpu_tensor_max_pool2d, x, window, window, 2, 2, 1, 1);
      const Array maxima = reference::max_pool2d(a, window, window, {2, 2, 1, 1});
      ASSERT_TRUE(is_close(y.read(), maxima, 0));
      const Array g = random(maxima.shape, 1);
      ASSERT_OK(gpu_tensor_backward(y, floats(g), 0));
      Array expected{a.shape, Numbers(size)};
      for (std::size_t i = 0; i < g.values.size(); ++i)
        expected.values[source[static_cast<Index>(maxima.values[i])]] += g.values[i];
      EXPECT_TRUE(is_close(x.gradient().read(), expected));
    }
  }
}

TEST_P(TensorKernels, LongRowsAreGatheredScoredAndChosen) {
  const Array table = random({6, 300}, 1);
  const Array words{{5, 1}, {4, 0, 4, 2, 4}};
  const Array labels{{5}, {0, 299, -100, 31, 256}};
  const Tensor weights = leaf(table);
  const Tensor rows = made(gpu_tensor_embedding, weights, integers({{5}, words.values}));
  const Array picked = reference::select(table, 0, words);
  ASSERT_TRUE(is_close(rows.read(), picked, 0));
  EXPECT_TRUE(is_close(made(gpu_tensor_masked_fill, rows, made(gpu_tensor_less_scalar, rows, 0.5F), 9.0).read(),
                       reference::map(picked, [](double x) { return x < 0.5 ? 9 : x; }), 0));
  made(gpu_tensor_cross_entropy, rows, integers(labels)).backward();
  const Array logarithms = reference::log_softmax(picked, 1);
  Array expected{table.shape, Numbers(table.values.size())};
  for (const Index row : {0, 1, 3, 4}) {
    for (Index i = 0; i < 300; ++i) {
      expected.values[(static_cast<Index>(words.values[row]) * 300) + i] +=
          (std::exp(logarithms({row, i})) - (labels.values[row] == static_cast<double>(i) ? 1 : 0)) / 4;
    }
  }
  EXPECT_TRUE(is_close(weights.gradient().read(), expected, 1e-7));
}

}  // namespace
