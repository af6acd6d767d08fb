// The cases of the layers and losses that are not about images.
#include <cmath>

#include "tests/tensor/cases.hpp"

namespace testing {
namespace {

void add_matmul_cases(std::vector<Case>& cases) {
  const auto run = [](Operands t) { return made(gpu_tensor_matmul, t[0], t[1]); };
  for (const auto& shapes : std::vector<std::vector<Shape>>{{{3, 4}, {4, 5}},
                                                            {{1, 4}, {4, 1}},
                                                            {{2, 3, 4}, {2, 4, 5}},
                                                            {{2, 3, 4}, {4, 5}},
                                                            {{3, 4}, {2, 4, 5}},
                                                            {{2, 1, 3, 4}, {3, 4, 2}},
                                                            {{3, 0}, {0, 5}},
                                                            {{0, 4}, {4, 5}},
                                                            {{0, 3, 4}, {0, 4, 5}},
                                                            {{33, 300}, {300, 10}}}) {
    cases.push_back({"matmul", randoms(shapes), run, [](Given a) { return ref::matmul(a[0], a[1]); }});
  }
  const auto with_vectors = [&](const std::vector<Shape>& given, const std::vector<Shape>& meant, const Shape& result) {
    cases.push_back({"matmul", randoms(given), run, [=](Given a) {
                       return as_shape(ref::matmul(as_shape(a[0], meant[0]), as_shape(a[1], meant[1])), result);
                     }});
  };
  with_vectors({{4}, {4}}, {{1, 4}, {4, 1}}, {});
  with_vectors({{4}, {2, 4, 5}}, {{1, 4}, {2, 4, 5}}, {2, 5});
  with_vectors({{2, 3, 4}, {4}}, {{2, 3, 4}, {4, 1}}, {2, 3});
}

Array exponentials(const Array& a) {
  return ref::map(a, [](double x) { return std::exp(x); });
}

Array normalised(const Array& a, const Shape& axes, bool centred, double epsilon) {
  const Array deviations = centred ? ref::zip(a, ref::reduce(a, axes, ref::average), std::minus()) : a;
  return ref::zip(deviations, ref::reduce(ref::zip(deviations, deviations, std::multiplies()), axes, ref::average),
                  [=](double x, double variance) { return x / std::sqrt(variance + epsilon); });
}

Array scaled_and_shifted(const Array& a, const Array& weights, const Array& bias) {
  return ref::zip(ref::zip(a, weights, std::multiplies()), bias, std::plus());
}

void add_batch_norm_cases(std::vector<Case>& cases, const Shape& shape) {
  const Shape channels{shape[1]};
  Shape spread(shape.size() - 1, 1);
  spread[0] = shape[1];
  const Shape others = shape.size() == 2 ? Shape{0} : Shape{0, 2, 3};
  const auto affine = [=](const Array& normal, Given a) {
    return scaled_and_shifted(normal, as_shape(a[1], spread), as_shape(a[2], spread));
  };
  cases.push_back(
      {"batch_norm", randoms({shape, channels, channels}, -1),
       [](Operands t) { return made(gpu_tensor_batch_norm, t[0], nullptr, nullptr, t[1], t[2], 1, 0.1F, 0.25F); },
       [=](Given a) { return affine(normalised(a[0], others, true, 0.25), a); }});
  // One vector of whole numbers serves as both the running mean and the running variance.
  Arrays inputs = randoms({shape, channels, channels});
  inputs.push_back(indices_below(4, channels));
  cases.push_back({"batch_norm at rest", inputs,
                   [](Operands t) { return made(gpu_tensor_batch_norm, t[0], t[3], t[3], t[1], t[2], 0, 0.1F, 0.25F); },
                   [=](Given a) {
                     return affine(ref::zip(a[0], as_shape(a[3], spread),
                                            [](double x, double both) { return (x - both) / std::sqrt(both + 0.25); }),
                                   a);
                   },
                   true});
}

/// `offsets` is added to the scores.
Array attended(Given a, const Array& offsets, bool causal, double scale) {
  const Shape order = a[1].rank() == 2 ? Shape{1, 0} : Shape{0, 1, 3, 2};
  const Array products = ref::matmul(a[0], ref::permute(a[1], order));
  const Array powers = ref::tabulate(products.shape, [&](const Shape& at) {
    return causal && at.back() > at.end()[-2] ? 0 : std::exp((scale * products(at)) + offsets(at));
  });
  const Array shares = ref::zip(powers, ref::reduce(powers, {powers.rank() - 1}, ref::total),
                                [](double x, double sum) { return sum == 0 ? 0 : x / sum; });
  return ref::matmul(shares, a[2]);
}

Array combined(const Array& losses, gpu_tensor_reduction reduction, double divisor) {
  if (reduction == GPU_TENSOR_REDUCTION_NONE) return losses;
  return {{}, {ref::total(losses.values) / (reduction == GPU_TENSOR_REDUCTION_MEAN ? divisor : 1)}};
}

/// Label 2 is ignored, and the class weights are 1 more than the classes' numbers.
void add_cross_entropy_cases(std::vector<Case>& cases, const Shape& shape, bool weighted, float smoothing,
                             gpu_tensor_reduction reduction) {
  const Index axis = shape.size() > 1 ? 1 : 0;
  const auto classes = static_cast<double>(shape[axis]);
  Shape picks = shape;
  picks[axis] = 1;
  Shape samples = shape;
  samples.erase(samples.begin() + axis);
  const auto weight = [=](double label) { return weighted ? label + 1 : 1; };
  const auto run = [=](Operands t) {
    const Tensor ones = made(gpu_tensor_expand, made(gpu_tensor_scalar_like, t[0], 1), 1, &shape[axis]);
    return made(gpu_tensor_cross_entropy_ex, t[0], t[1], weighted ? made(gpu_tensor_cumsum, ones, 0) : Tensor(), 2,
                smoothing, reduction);
  };
  const auto losses = [=](const Array& logits, const std::function<double(const Shape&)>& target) {
    const Array logarithms = ref::log_softmax(logits, axis);
    const Array terms = ref::tabulate(
        shape, [&](const Shape& at) { return -weight(static_cast<double>(at[axis])) * target(at) * logarithms(at); });
    return as_shape(ref::reduce(terms, {axis}, ref::total), samples);
  };
  const auto smoothed = [=](double target) { return ((1 - smoothing) * target) + (smoothing / classes); };
  cases.push_back({"cross_entropy",
                   {ref::random(shape, 1), indices_below(shape[axis], samples)},
                   run,
                   [=](Given a) {
                     const Array labels = as_shape(a[1], picks);
                     const auto target = [&](const Shape& at) {
                       return labels(at) == 2 ? 0 : smoothed(labels(at) == static_cast<double>(at[axis]) ? 1 : 0);
                     };
                     return combined(losses(a[0], target), reduction, ref::total(ref::map(labels, [&](double label) {
                                                                                   return label == 2 ? 0
                                                                                                     : weight(label);
                                                                                 }).values));
                   },
                   true});
  cases.push_back({"soft cross_entropy", randoms({shape, shape}, 0), run, [=](Given a) {
                     const Array each = losses(a[0], [&](const Shape& at) { return smoothed(a[1](at)); });
                     return combined(each, reduction, static_cast<double>(each.values.size()));
                   }});
}

}  // namespace

std::vector<Case> product_cases() {
  std::vector<Case> cases;
  add_matmul_cases(cases);
  for (const auto& shapes : std::vector<std::vector<Shape>>{{{2, 3, 4}, {5, 4}, {5}},
                                                            {{40, 70}, {33, 70}, {33}},
                                                            {{1, 90}, {7, 90}, {7}},
                                                            {{3, 0}, {5, 0}, {5}},
                                                            {{3, 4}, {5, 4}}}) {
    cases.push_back({"linear", randoms(shapes),
                     [](Operands t) { return made(gpu_tensor_linear, t[0], t[1], t.size() > 2 ? t[2] : Tensor()); },
                     [](Given a) {
                       return ref::zip(ref::matmul(a[0], ref::permute(a[1], {1, 0})),
                                       a.size() > 2 ? a[2] : Array{{}, {0}}, std::plus());
                     }});
  }
  return cases;
}

std::vector<Case> norm_cases() {
  std::vector<Case> cases;
  for (const Shape& shape : std::vector<Shape>{{4, 1},
                                               {300, 10},
                                               {2, 5, 3},
                                               {2, 6, 260},
                                               {0, 4},
                                               {3, 0},
                                               {3, 200},
                                               {3, 1001},
                                               {2, 2048},
                                               {1, 32'768},
                                               {1, 32'769}}) {
    cases.push_back({"log_softmax", randoms({shape}), [](Operands t) { return made(gpu_tensor_log_softmax, t[0], 1); },
                     [](Given a) { return ref::log_softmax(a[0], 1); }});
    cases.push_back({"softmax", randoms({shape}), [](Operands t) { return made(gpu_tensor_softmax, t[0], 1); },
                     [](Given a) { return exponentials(ref::log_softmax(a[0], 1)); }});
  }
  for (const Shape& shape : std::vector<Shape>{{3, 5}, {40, 1100}, {0, 4}}) {
    cases.push_back({"layer_norm", randoms({shape, {shape[1]}, {shape[1]}}, -1),
                     [](Operands t) { return made(gpu_tensor_layer_norm, t[0], t[1], t[2], 1e-3F); },
                     [](Given a) { return scaled_and_shifted(normalised(a[0], {1}, true, 1e-3), a[1], a[2]); }});
    cases.push_back({"rms_norm", randoms({shape, {shape[1]}}, -1),
                     [](Operands t) { return made(gpu_tensor_rms_norm, t[0], t[1], 1e-3F); },
                     [](Given a) { return ref::zip(normalised(a[0], {1}, false, 1e-3), a[1], std::multiplies()); }});
  }
  cases.push_back({"layer_norm", randoms({{2, 3, 20}}),
                   [](Operands t) { return made(gpu_tensor_layer_norm, t[0], nullptr, nullptr, 0.0F); },
                   [](Given a) { return normalised(a[0], {2}, true, 0); }});
  cases.push_back({"layer_norm", randoms({{2, 3, 20}, {3, 20}}),
                   [](Operands t) { return made(gpu_tensor_layer_norm, t[0], nullptr, t[1], 0.0F); },
                   [](Given a) { return ref::zip(normalised(a[0], {1, 2}, true, 0), a[1], std::plus()); }});
  for (const Shape& shape : std::vector<Shape>{{9, 4}, {3, 4, 5, 7}, {2, 3, 2, 2}}) add_batch_norm_cases(cases, shape);
  return cases;
}

std::vector<Case> attention_cases() {
  std::vector<Case> cases;
  for (const int causal : {0, 1}) {
    const auto run = [=](float scale, bool flags) {
      return [=](Operands t) {
        return made(gpu_tensor_attention, t[0], t[1], t[2], t.size() == 3 ? Tensor() : (flags ? as_flags(t[3]) : t[3]),
                    causal, scale);
      };
    };
    for (const auto& shapes : std::vector<std::vector<Shape>>{{{2, 3, 5, 4}, {2, 1, 7, 4}, {2, 1, 7, 6}},
                                                              {{270, 3}, {70, 3}, {70, 2}},
                                                              {{1, 35}, {20, 35}, {20, 33}},
                                                              {{3, 4}, {0, 4}, {0, 2}}}) {
      cases.push_back({"attention", randoms(shapes), run(0, false), [=](Given a) {
                         return attended(a, {{}, {0}}, causal != 0,
                                         1 / std::sqrt(static_cast<double>(a[0].shape.back())));
                       }});
    }
    const std::vector<Shape> shapes{{2, 3, 5, 4}, {2, 3, 6, 4}, {2, 3, 6, 2}};
    // The masks are of padding, of whole queries, and of single scores. Some queries see no key.
    for (const Shape& mask : std::vector<Shape>{{2, 1, 1, 6}, {5, 1}, {3, 5, 6}}) {
      Arrays inputs = randoms(shapes);
      inputs.push_back(indices_below(2, mask));
      cases.push_back({"masked attention", inputs, run(0.75F, true),
                       [=](Given a) {
                         return attended(a, ref::map(a[3], [](double x) { return std::log(x); }), causal != 0, 0.75);
                       },
                       true});
    }
    cases.push_back({"biased attention", randoms({shapes[0], shapes[1], shapes[2], {3, 5, 6}}), run(0.75F, false),
                     [=](Given a) { return attended(a, a[3], causal != 0, 0.75); }});
  }
  return cases;
}

std::vector<Case> loss_cases() {
  std::vector<Case> cases;
  cases.push_back(
      {"plain cross_entropy",
       {ref::random({37, 10}, 1), indices_below(10, {37})},
       [](Operands t) { return made(gpu_tensor_cross_entropy, t[0], t[1]); },
       [](Given a) {
         return Array{{}, {-ref::average(ref::select(ref::log_softmax(a[0], 1), 1, as_shape(a[1], {37, 1})).values)}};
       },
       true});
  for (const gpu_tensor_reduction reduction :
       {GPU_TENSOR_REDUCTION_MEAN, GPU_TENSOR_REDUCTION_SUM, GPU_TENSOR_REDUCTION_NONE}) {
    add_cross_entropy_cases(cases, {40}, false, 0, reduction);
    add_cross_entropy_cases(cases, {4, 1}, false, 0, reduction);
    add_cross_entropy_cases(cases, {37, 5}, true, 0, reduction);
    add_cross_entropy_cases(cases, {3, 4, 5}, true, 0.25F, reduction);
    const auto add = [&](const char* name, decltype(&gpu_tensor_mse_loss) function, double low, double high,
                         double (*loss)(double, double)) {
      cases.push_back({name,
                       {ref::random({5, 9}, 1, low, high), ref::random({5, 9}, 2, 0, 1)},
                       [=](Operands t) { return made(function, t[0], t[1], reduction); },
                       [=](Given a) { return combined(ref::zip(a[0], a[1], loss), reduction, 45); }});
    };
    add("mse_loss", gpu_tensor_mse_loss, -2, 2, [](double x, double y) { return std::pow(x - y, 2); });
    add("binary_cross_entropy", gpu_tensor_binary_cross_entropy, 0.01, 0.99,
        [](double x, double y) { return -(y * std::log(x)) - ((1 - y) * std::log(1 - x)); });
    add("binary_cross_entropy_with_logits", gpu_tensor_binary_cross_entropy_with_logits, -30, 30,
        [](double x, double y) { return std::log(1 + std::exp(x)) - (x * y); });
  }
  return cases;
}

}  // namespace testing
