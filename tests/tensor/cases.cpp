#include "tests/tensor/cases.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

namespace testing {

Arrays randoms(const std::vector<Shape>& shapes, double low) {
  Arrays arrays;
  for (const Shape& shape : shapes) arrays.push_back(ref::random(shape, arrays.size() + 1, low, 2));
  return arrays;
}

Array indices_below(Index limit, const Shape& shape, Index low) {
  return ref::map(ref::random(shape, 9, 0, 0.999), [=](double x) {
    return static_cast<double>(low) + std::floor(x * static_cast<double>(limit - low));
  });
}

namespace {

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
  add("rsqrt", plain(gpu_tensor_rsqrt), [](double x) { return std::pow(x, -0.5); }, 0.1);
  add("sin", plain(gpu_tensor_sin), std::sin, -50);
  add("cos", plain(gpu_tensor_cos), std::cos, -50);
  add("erf", plain(gpu_tensor_erf), std::erf);
  add("silu", plain(gpu_tensor_silu), [](double x) { return x * (1 + std::tanh(x / 2)) / 2; }, -9);
  const auto gelu = [](gpu_tensor_approximation form) {
    return [=](const Tensor& a) { return made(gpu_tensor_gelu, a, form); };
  };
  add(
      "gelu", gelu(GPU_TENSOR_APPROXIMATION_NONE),
      [](double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }, -6);
  add(
      "gelu tanh", gelu(GPU_TENSOR_APPROXIMATION_TANH),
      [](double x) { return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))) / 2; },
      -6);
  add(
      "clamp", [](const Tensor& a) { return made(gpu_tensor_clamp, a, -1.0, 0.5); },
      [](double x) { return std::clamp(x, -1.0, 0.5); });
  add("maximum_scalar", with(gpu_tensor_maximum_scalar, 1), [](double x) { return std::fmax(x, 1); });
  add("pow_scalar 7", with(gpu_tensor_pow_scalar, 7), [](double x) { return std::pow(x, 7); });
  add("pow_scalar 8", with(gpu_tensor_pow_scalar, 8), [](double x) { return std::pow(x, 8); });
  add("pow_scalar 1.5", with(gpu_tensor_pow_scalar, 1.5), [](double x) { return std::pow(x, 1.5); }, 0.1);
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
                                              {{3, 1, 3}, {1, 400, 3}},
                                              {{3, 1100}, {3, 1}},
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

void add_joining_cases(std::vector<Case>& cases) {
  const auto join = [](decltype(&gpu_tensor_stack) function, Index axis) {
    return [=](Operands t) {
      return made(function, std::ssize(t), std::vector<gpu_tensor*>(t.begin(), t.end()).data(), axis);
    };
  };
  for (const Index count : {2, 3, 9}) {
    cases.push_back(
        {"concatenate columns", randoms(std::vector<Shape>(count, {2100, 1})), join(gpu_tensor_concatenate, 1),
         [=](Given a) { return ref::tabulate({2100, count}, [&](const Shape& at) { return a[at[1]](at); }); }});
  }
  cases.push_back({"stack", randoms({{2, 4}, {2, 4}, {2, 4}}), join(gpu_tensor_stack, -2), [](Given a) {
                     return ref::tabulate({2, 3, 4}, [&](const Shape& at) { return a[at[1]]({at[0], at[2]}); });
                   }});
  cases.push_back({"stack", randoms({{}, {}}), join(gpu_tensor_stack, 0),
                   [](Given a) { return Array{{2}, {a[0].values[0], a[1].values[0]}}; }});

  // Where each mode takes the values of a row of 4 from, with 2 before and 3 after, and of a column of 3 with 1 before.
  const std::vector<std::tuple<gpu_tensor_padding, Shape, Shape>> modes{
      {GPU_TENSOR_PADDING_CONSTANT, {-1, 0, 1, 2}, {-1, -1, 0, 1, 2, 3, -1, -1, -1}},
      {GPU_TENSOR_PADDING_REFLECT, {1, 0, 1, 2}, {2, 1, 0, 1, 2, 3, 2, 1, 0}},
      {GPU_TENSOR_PADDING_REPLICATE, {0, 0, 1, 2}, {0, 0, 0, 1, 2, 3, 3, 3, 3}},
      {GPU_TENSOR_PADDING_CIRCULAR, {2, 0, 1, 2}, {2, 3, 0, 1, 2, 3, 0, 1, 2}}};
  for (const auto& [mode, rows, columns] : modes) {
    cases.push_back(
        {"pad", randoms({{2, 3, 4}}),
         [mode = mode](Operands t) { return made(gpu_tensor_pad, t[0], 4, Shape{2, 3, 1, 0}.data(), mode, 7.0); },
         [rows = rows, columns = columns](Given a) {
           return ref::tabulate({2, 4, 9}, [&](const Shape& at) {
             return rows[at[1]] < 0 || columns[at[2]] < 0 ? 7 : a[0]({at[0], rows[at[1]], columns[at[2]]});
           });
         }});
  }
}

}  // namespace

std::vector<Case> elementwise_cases() {
  std::vector<Case> cases;
  add_unary_cases(cases);
  for (const Binary& op : std::vector<Binary>{
           {"add", gpu_tensor_add, gpu_tensor_add_into, gpu_tensor_add_in_place,
            [](double a, double b) { return a + b; }, -2},
           {"sub", gpu_tensor_sub, gpu_tensor_sub_into, gpu_tensor_sub_in_place,
            [](double a, double b) { return a - b; }, -2},
           {"mul", gpu_tensor_mul, gpu_tensor_mul_into, gpu_tensor_mul_in_place,
            [](double a, double b) { return a * b; }, -2},
           {"div", gpu_tensor_div, gpu_tensor_div_into, gpu_tensor_div_in_place,
            [](double a, double b) { return a / b; }, 0.5},
           {"minimum", gpu_tensor_minimum, gpu_tensor_minimum_into, gpu_tensor_minimum_in_place, std::fmin, -2},
           {"maximum", gpu_tensor_maximum, gpu_tensor_maximum_into, gpu_tensor_maximum_in_place, std::fmax, -2},
           {"remainder", gpu_tensor_remainder, nullptr, nullptr,
            [](double a, double b) { return a - (b * std::floor(a / b)); }, 0.2},
           {"floor_divide", gpu_tensor_floor_divide, nullptr, nullptr,
            [](double a, double b) { return std::floor(a / b); }, 0.2},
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
                                                                        {{2, 3, 40, 30}, {0, 2, 3, 1}},
                                                                        {{2, 40, 30, 3}, {0, 3, 1, 2}},
                                                                        {{1100, 5}, {1, 0}},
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
  add(
      "slice_at", {{3, 4, 2}}, [](Operands t) { return made(gpu_tensor_slice_at, t[0], 1, -1); },
      [](Given a) { return as_shape(ref::slice(a[0], 1, 3, 1), {3, 2}); });
  // The parts' gradients add up in one array.
  const auto product_of_parts = [](Operands t) {
    const auto part = [&](Index number) { return made(gpu_tensor_split_part, t[0], 1, 3, number); };
    return made(gpu_tensor_mul, made(gpu_tensor_mul, part(0), part(2)), part(2));
  };
  add("split_part", {{3, 6}}, product_of_parts, [](Given a) {
    return ref::zip(ref::slice(a[0], 1, 0, 2), ref::slice(a[0], 1, 4, 2), [](double x, double y) { return x * y * y; });
  });
  add_joining_cases(cases);
  return cases;
}

std::vector<Case> reduction_cases() {
  const std::vector<std::pair<Shape, Shape>> forms{
      {{}, {}},         {{3, 4, 5}, {}},   {{3, 4, 5}, {1}},          {{3, 4, 5}, {0, 2}},   {{3, 1, 5}, {1}},
      {{4, 0}, {0}},    {{20'001}, {}},    {{3, 8192}, {1}},          {{700, 36}, {0}},      {{1300, 7}, {0}},
      {{5, 2100}, {0}}, {{1000, 10}, {1}}, {{8, 6, 7, 4}, {0, 2, 3}}, {{2, 17'001, 3}, {1}}, {{1500, 3}, {1}},
      {{70, 33}, {1}}};
  std::vector<Case> cases;
  const auto add = [&](const std::string& name, auto function, ref::Fold fold, const Shape& shape, const Shape& axes) {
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
                     false, !name.starts_with("arg")});
  };
  for (const auto& [shape, axes] : forms) {
    add("sum", gpu_tensor_sum, ref::total, shape, axes);
    add("mean", gpu_tensor_mean, ref::average, shape, axes);
    add("max", gpu_tensor_max, ref::largest, shape, axes);
    add("argmax", gpu_tensor_argmax, ref::place_of_largest, shape, axes);
    add("min", gpu_tensor_min, [](const auto& x) { return std::ranges::min(x); }, shape, axes);
    add(
        "argmin", gpu_tensor_argmin,
        [](const auto& x) { return static_cast<double>(std::ranges::min_element(x) - x.begin()); }, shape, axes);
  }
  const auto variance = [](const gpu_tensor* a, Index count, const Index* axes, int keep, gpu_tensor** result) {
    return gpu_tensor_var(a, count, axes, keep, 1, result);
  };
  for (const auto& [shape, axes] :
       std::vector<std::pair<Shape, Shape>>{{{3, 4}, {}}, {{3, 4, 5}, {0, 2}}, {{40, 6}, {1}}, {{0, 3}, {1}}}) {
    add(
        "prod", gpu_tensor_prod, [](const auto& x) { return std::reduce(x.begin(), x.end(), 1.0, std::multiplies()); },
        shape, axes);
    add("var", variance, ref::sample_variance, shape, axes);
  }
  add("var", variance, ref::sample_variance, {5, 3, 14}, {1, 2});
  // Its rows have one zero, two zeros and none.
  add("prod", gpu_tensor_prod, [](const auto& x) { return x[0] * x[1] * x[2]; }, {3, 3}, {1});
  cases.back().inputs[0].values = {2, 0, 3, 0, 5, 0, 1, -2, 4};
  add("sum", gpu_tensor_sum, ref::total, {4, 0}, {1});
  return cases;
}

}  // namespace testing
