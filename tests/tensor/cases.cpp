#include "tests/tensor/cases.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace testing {
namespace {

namespace ref = reference;
using Operands = const Tensors&;
using Given = const Arrays&;

Arrays randoms(const std::vector<Shape>& shapes, double low = -2) {
  Arrays arrays;
  for (const Shape& shape : shapes) arrays.push_back(ref::random(shape, arrays.size() + 1, low, 2));
  return arrays;
}

Array indices_below(Index limit, const Shape& shape) {
  return ref::map(ref::random(shape, 9, 0, 0.999),
                  [=](double x) { return std::floor(x * static_cast<double>(limit)); });
}

Array as_shape(Array a, const Shape& shape) { return {shape, std::move(a.values)}; }

void add_unary_cases(std::vector<Case>& cases) {
  const auto add = [&](const char* name, const std::function<Tensor(const Tensor&)>& run, double (*f)(double),
                       double low = -2) {
    for (const Shape& shape : std::vector<Shape>{{}, {0, 3}, {5, 7}, {72, 68}}) {
      cases.push_back({name, randoms({shape}, low), [=](Operands t) { return run(t[0]); },
                       [=](Given a) { return ref::map(a[0], f); }});
    }
  };
  const auto plain = [](decltype(&gpu_tensor_exp) f) { return [=](const Tensor& a) { return made(f, a); }; };
  const auto with = [](decltype(&gpu_tensor_add_scalar) f, float b) {
    return [=](const Tensor& a) { return made(f, a, b); };
  };
  add("sqrt", plain(gpu_tensor_sqrt), std::sqrt, 0.1);
  add("exp", plain(gpu_tensor_exp), std::exp);
  add("log", plain(gpu_tensor_log), std::log, 0.1);
  add("abs", plain(gpu_tensor_abs), std::fabs);
  add("tanh", plain(gpu_tensor_tanh), std::tanh);
  add("neg", plain(gpu_tensor_neg), [](double x) { return -x; });
  add("sigmoid", plain(gpu_tensor_sigmoid), [](double x) { return (1 + std::tanh(x / 2)) / 2; });
  add("relu", plain(gpu_tensor_relu), [](double x) { return std::fmax(x, 0); });
  add("clone", plain(gpu_tensor_clone), [](double x) { return x; });
  add("contiguous", plain(gpu_tensor_contiguous), [](double x) { return x; });
  add("add_scalar", with(gpu_tensor_add_scalar, -1), [](double x) { return x - 1; });
  add("sub_scalar", with(gpu_tensor_sub_scalar, -1), [](double x) { return x + 1; });
  add("mul_scalar", with(gpu_tensor_mul_scalar, -1), [](double x) { return -x; });
  add("div_scalar", with(gpu_tensor_div_scalar, 3), [](double x) { return x / 3; });
  add("pow_scalar 2", with(gpu_tensor_pow_scalar, 2), [](double x) { return x * x; });
  add("pow_scalar 3", with(gpu_tensor_pow_scalar, 3), [](double x) { return x * x * x; });
  add("pow_scalar -1", with(gpu_tensor_pow_scalar, -1), [](double x) { return 1 / x; }, 0.5);
  add(
      "scalar_sub", [](const Tensor& a) { return made(gpu_tensor_scalar_sub, 3.0F, a); },
      [](double x) { return 3 - x; });
  add(
      "scalar_div", [](const Tensor& a) { return made(gpu_tensor_scalar_div, 3.0F, a); },
      [](double x) { return 3 / x; }, 0.5);
}

struct Binary {
  std::string name;
  decltype(&gpu_tensor_add) fresh;
  decltype(&gpu_tensor_add_into) into;
  decltype(&gpu_tensor_add_in_place) in_place;
  double (*f)(double, double);
  double low;
};

void add_binary_cases(std::vector<Case>& cases, const Binary& op) {
  const std::vector<std::vector<Shape>> pairs{{{}, {}},
                                              {{3, 4}, {3, 4}},
                                              {{2, 1, 4, 64}, {2, 1, 4, 1}},
                                              {{5, 1}, {7}},
                                              {{0, 4}, {4}},
                                              {{70, 64}, {64}},
                                              {{70, 64}, {70, 1}},
                                              {{67, 65}, {67, 65}},
                                              {{2, 1, 2, 1, 2, 1, 2, 3}, {1, 2, 1, 2, 1, 2, 1, 3}}};
  const auto expected = [f = op.f](Given a) { return ref::zip(a[0], a[1], f); };
  for (const auto& shapes : pairs) {
    cases.push_back(
        {op.name, randoms(shapes, op.low), [=](Operands t) { return made(op.fresh, t[0], t[1]); }, expected});
  }
  if (op.into == nullptr) return;
  const auto in_place = [=](Operands t) {
    Tensor a = made(gpu_tensor_clone, t[0]);
    must(op.in_place(a, t[1]));
    return a;
  };
  // Into the middle rows of a third operand, whose other rows keep their gradient.
  const auto into = [=](Operands t) {
    Tensor out = made(gpu_tensor_clone, t[2]);
    must(op.into(t[0], t[1], made(gpu_tensor_slice, out, 0, 1, 4, 1)));
    return out;
  };
  cases.push_back({op.name + "_in_place", randoms({{3, 4}, {4}}, op.low), in_place, expected});
  cases.push_back({op.name + "_into", randoms({{3, 4}, {4}, {5, 4}}, op.low), into, [=](Given a) {
                     return ref::concatenate(ref::concatenate(ref::slice(a[2], 0, 0, 1), expected(a), 0),
                                             ref::slice(a[2], 0, 4, 1), 0);
                   }});
}

void add_selection_cases(std::vector<Case>& cases) {
  const auto add = [&](const Shape& shape, Index axis, const Shape& picks) {
    const Arrays inputs{ref::random(shape, 1), indices_below(shape[axis], picks)};
    cases.push_back({"select", inputs, [=](Operands t) { return made(gpu_tensor_select, t[0], axis, t[1]); },
                     [=](Given a) { return ref::select(a[0], axis, a[1]); }, true});
    const auto set = [=](Operands t) {
      Tensor a = made(gpu_tensor_clone, t[0]);
      must(gpu_tensor_select_set(a, axis, t[1], -1));
      return a;
    };
    const auto expected = [=](Given a) {
      double next = 0;
      Array result = a[0];
      for (const double at : ref::select(ref::map(a[0], [&](double) { return next++; }), axis, a[1]).values) {
        result.values[static_cast<Index>(at)] = -1;
      }
      return result;
    };
    cases.push_back({"select_set", inputs, set, expected, true});
  };
  add({6, 5}, 1, {6, 1});
  add({6, 5}, 0, {9, 1});
  add({3, 4, 5}, 1, {3, 7, 5});
  add({6, 5}, 0, {0, 1});
}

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

void add_window_cases(std::vector<Case>& cases) {
  const auto conv = [&](const Shape& input, const Shape& weights, ref::Steps s, bool bias) {
    cases.push_back({"conv2d", bias ? randoms({input, weights, {weights[0]}}) : randoms({input, weights}),
                     [=](Operands t) {
                       return made(gpu_tensor_conv2d, t[0], t[1], bias ? t[2] : Tensor(), s.stride_y, s.stride_x,
                                   s.padding_y, s.padding_x);
                     },
                     [=](Given a) { return ref::conv2d(a[0], a[1], bias ? a[2] : Array{{}, {0}}, s); }});
  };
  conv({2, 1, 6, 6}, {3, 1, 3, 3}, {1, 1, 1, 1}, true);
  conv({3, 2, 9, 7}, {4, 2, 3, 2}, {2, 3, 1, 0}, false);
  conv({1, 3, 4, 5}, {2, 3, 1, 1}, {3, 1, 2, 3}, true);
  conv({5, 35, 6, 6}, {67, 35, 3, 3}, {1, 1, 1, 1}, true);
  conv({2, 70, 23, 15}, {2, 70, 3, 3}, {1, 1, 1, 1}, false);
  conv({0, 2, 5, 5}, {3, 2, 3, 3}, {1, 1, 0, 0}, true);
  const auto pool = [&](const Shape& input, Index y, Index x, ref::Steps s) {
    cases.push_back({"max_pool2d", randoms({input}),
                     [=](Operands t) {
                       return made(gpu_tensor_max_pool2d, t[0], y, x, s.stride_y, s.stride_x, s.padding_y, s.padding_x);
                     },
                     [=](Given a) { return ref::max_pool2d(a[0], y, x, s); }});
  };
  pool({2, 3, 6, 8}, 2, 2, {2, 2, 0, 0});
  pool({2, 3, 7, 9}, 2, 2, {2, 2, 0, 0});
  pool({2, 2, 7, 9}, 3, 4, {1, 2, 1, 2});
  pool({1, 2, 9, 9}, 2, 1, {3, 4, 1, 0});
  pool({0, 2, 4, 4}, 2, 2, {2, 2, 0, 0});
}

}  // namespace

std::vector<Case> elementwise_cases() {
  std::vector<Case> cases;
  add_unary_cases(cases);
  for (const Binary& op : std::vector<Binary>{{"add", gpu_tensor_add, gpu_tensor_add_into, gpu_tensor_add_in_place,
                                               [](double a, double b) { return a + b; }, -2},
                                              {"sub", gpu_tensor_sub, gpu_tensor_sub_into, gpu_tensor_sub_in_place,
                                               [](double a, double b) { return a - b; }, -2},
                                              {"mul", gpu_tensor_mul, gpu_tensor_mul_into, gpu_tensor_mul_in_place,
                                               [](double a, double b) { return a * b; }, -2},
                                              {"div", gpu_tensor_div, gpu_tensor_div_into, gpu_tensor_div_in_place,
                                               [](double a, double b) { return a / b; }, 0.5},
                                              {"pow", gpu_tensor_pow, nullptr, nullptr, std::pow, 0.5},
                                              {"relu_backward", gpu_tensor_relu_backward, nullptr, nullptr,
                                               [](double a, double g) { return a > 0 ? g : 0; }, -2}}) {
    add_binary_cases(cases, op);
  }
  return cases;
}

std::vector<Case> arranging_cases() {
  std::vector<Case> cases;
  for (const auto& [shape, axes] : std::vector<std::pair<Shape, Shape>>{{{2, 3, 4}, {2, 0, 1}},
                                                                        {{130, 67}, {1, 0}},
                                                                        {{3, 65, 70}, {0, 2, 1}},
                                                                        {{20, 3, 2, 40}, {3, 2, 1, 0}},
                                                                        {{0, 3}, {1, 0}}}) {
    const auto run = [axes = axes](Operands t) {
      return made(gpu_tensor_contiguous, made(gpu_tensor_permute, t[0], std::ssize(axes), axes.data()));
    };
    cases.push_back({"permute", randoms({shape}), run, [axes = axes](Given a) { return ref::permute(a[0], axes); }});
  }
  const auto add = [&](const char* name, const std::vector<Shape>& shapes, decltype(Case::run) run,
                       decltype(Case::expected) expected) {
    cases.push_back({name, randoms(shapes), std::move(run), std::move(expected)});
  };
  add(
      "transpose", {{2, 3, 4}}, [](Operands t) { return made(gpu_tensor_transpose, t[0], -2, -1); },
      [](Given a) { return ref::permute(a[0], {0, 2, 1}); });
  add(
      "reshape", {{2, 3, 4}}, [](Operands t) { return reshaped(t[0], {4, -1}); },
      [](Given a) { return as_shape(a[0], {4, 6}); });
  add(
      "reshape", {{6, 4}}, [](Operands t) { return reshaped(t[0], {2, 3, 1, 2, 2}); },
      [](Given a) { return as_shape(a[0], {2, 3, 1, 2, 2}); });
  add(
      "reshape", {{0, 4}}, [](Operands t) { return reshaped(t[0], {2, 0}); },
      [](Given a) { return as_shape(a[0], {2, 0}); });
  add(
      "slice", {{3, 9}}, [](Operands t) { return made(gpu_tensor_slice, t[0], -1, -8, 99, 3); },
      [](Given a) { return ref::slice(a[0], 1, 1, 3, 3); });
  add(
      "slice", {{3, 9}}, [](Operands t) { return made(gpu_tensor_slice, t[0], 0, 2, 1, 1); },
      [](Given a) { return ref::slice(a[0], 0, 0, 0); });
  add(
      "expand", {{3, 1}}, [](Operands t) { return made(gpu_tensor_expand, t[0], 3, Shape{2, 3, 4}.data()); },
      [](Given a) { return ref::tabulate({2, 3, 4}, a[0]); });
  add(
      "repeat", {{3, 0}}, [](Operands t) { return made(gpu_tensor_repeat, t[0], 0, 0); },
      [](Given a) { return as_shape(a[0], {0, 0}); });
  for (const Index axis : {0, 1}) {
    add(
        "repeat", {{3, 4}}, [=](Operands t) { return made(gpu_tensor_repeat, t[0], axis, 2); },
        [=](Given a) { return ref::concatenate(a[0], a[0], axis); });
  }
  add(
      "concatenate", {{2, 3}, {2, 0}, {2, 5}},
      [](Operands t) {
        return made(gpu_tensor_concatenate, 4, std::vector<gpu_tensor*>{t[0], t[1], t[2], t[0]}.data(), -1);
      },
      [](Given a) { return ref::concatenate(ref::concatenate(a[0], a[2], 1), a[0], 1); });
  const auto overwrite = [](Operands t) {
    Tensor whole = made(gpu_tensor_clone, t[0]);
    Tensor earlier_view = made(gpu_tensor_transpose, whole, 0, 1);
    must(gpu_tensor_assign(made(gpu_tensor_slice, whole, 0, 0, 2, 1), t[1]));
    must(gpu_tensor_fill(made(gpu_tensor_slice, whole, 0, 3, 4, 1), 5));
    return earlier_view;
  };
  add("assign and fill", {{4, 3}, {3}}, overwrite, [](Given a) {
    return ref::tabulate(
        {3, 4}, [&](const Shape& at) { return at[1] < 2 ? a[1]({at[0]}) : (at[1] == 2 ? a[0]({2, at[0]}) : 5); });
  });
  add_selection_cases(cases);
  return cases;
}

std::vector<Case> reduction_cases() {
  const std::vector<std::pair<Shape, Shape>> forms{
      {{}, {}},         {{3, 4, 5}, {}},   {{3, 4, 5}, {1}},         {{3, 4, 5}, {0, 2}}, {{3, 1, 5}, {1}},
      {{4, 0}, {0}},    {{20'001}, {}},    {{3, 8192}, {1}},         {{700, 36}, {0}},    {{1300, 7}, {0}},
      {{5, 2100}, {0}}, {{1000, 10}, {1}}, {{8, 6, 7, 4}, {0, 2, 3}}};
  std::vector<Case> cases;
  const auto add = [&](const char* name, decltype(&gpu_tensor_sum) function, ref::Fold fold, const Shape& shape,
                       const Shape& axes) {
    const int keep = static_cast<int>(cases.size() % 3 == 0);
    Shape all = axes.empty() ? shape : axes;
    if (axes.empty()) std::iota(all.begin(), all.end(), 0);
    Shape dropped;
    for (Index axis = 0; axis < std::ssize(shape); ++axis) {
      if (std::ranges::count(all, axis) == 0) dropped.push_back(shape[axis]);
    }
    cases.push_back({name, randoms({shape}, -1),
                     [=](Operands t) { return made(function, t[0], std::ssize(axes), axes.data(), keep); },
                     [=](Given a) {
                       return keep != 0 ? ref::reduce(a[0], all, fold)
                                        : as_shape(ref::reduce(a[0], all, fold), dropped);
                     },
                     false, function != gpu_tensor_argmax});
  };
  for (const auto& [shape, axes] : forms) {
    add("sum", gpu_tensor_sum, ref::total, shape, axes);
    add("mean", gpu_tensor_mean, ref::average, shape, axes);
    add("max", gpu_tensor_max, ref::largest, shape, axes);
    add("argmax", gpu_tensor_argmax, ref::place_of_largest, shape, axes);
  }
  add("sum", gpu_tensor_sum, ref::total, {4, 0}, {1});
  return cases;
}

std::vector<Case> layer_cases() {
  std::vector<Case> cases;
  for (const Shape& shape : std::vector<Shape>{
           {4, 1}, {37, 10}, {2, 5, 3}, {0, 4}, {3, 0}, {3, 200}, {3, 1001}, {2, 2048}, {1, 32'768}, {1, 32'769}}) {
    cases.push_back({"log_softmax", randoms({shape}), [](Operands t) { return made(gpu_tensor_log_softmax, t[0], 1); },
                     [](Given a) { return ref::log_softmax(a[0], 1); }});
    cases.push_back(
        {"softmax", randoms({shape}), [](Operands t) { return made(gpu_tensor_softmax, t[0], 1); },
         [](Given a) { return ref::map(ref::log_softmax(a[0], 1), [](double x) { return std::exp(x); }); }});
  }
  for (const Shape& shape : std::vector<Shape>{{7}, {37, 10}, {2, 5, 3}}) {
    const Index axis = shape.size() > 1 ? 1 : 0;
    Shape picks = shape;
    picks[axis] = 1;
    Shape labels = shape;
    labels.erase(labels.begin() + axis);
    const auto expected = [=](Given a) {
      return Array{{}, {-ref::average(ref::select(ref::log_softmax(a[0], axis), axis, as_shape(a[1], picks)).values)}};
    };
    cases.push_back({"cross_entropy",
                     {ref::random(shape, 1), indices_below(shape[axis], labels)},
                     [](Operands t) { return made(gpu_tensor_cross_entropy, t[0], t[1]); },
                     expected,
                     true});
  }
  add_matmul_cases(cases);
  add_window_cases(cases);
  return cases;
}

}  // namespace testing
