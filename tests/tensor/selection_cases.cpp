// The cases that choose elements: by conditions, by indices, or by their order.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/tensor/cases.hpp"

namespace testing {
namespace {

/// Few distinct values, so that many are equal or 0.
Array coarse(const Shape& shape, unsigned seed) {
  return ref::map(ref::random(shape, seed), [](double x) { return std::round(x); });
}

/// For each entry that the indices select, its place in the array's values.
Array places_of(const Array& a, Index axis, const Array& indices) {
  double next = 0;
  const auto length = static_cast<double>(a.shape[axis]);
  return ref::select(ref::map(a, [&](double) { return next++; }), axis,
                     ref::map(indices, [=](double index) { return index < 0 ? index + length : index; }));
}

/// Calls write(entry, value) for each selected entry in turn.
template <class Write>
Array written(Array a, Index axis, const Array& indices, const Array& values, const Write& write) {
  const Array places = places_of(a, axis, indices);
  const Array spread = ref::tabulate(places.shape, values);
  for (std::size_t i = 0; i < places.values.size(); ++i)
    write(a.values[static_cast<Index>(places.values[i])], spread.values[i]);
  return a;
}

void add_index_cases(std::vector<Case>& cases, const Shape& shape, Index axis, const Shape& picks,
                     const Shape& values) {
  const Array indices = indices_below(shape[axis], picks, -shape[axis]);
  const Arrays two{ref::random(shape, 1), indices};
  const Arrays three{two[0], ref::random(values, 2), indices};
  const auto store = [](double& entry, double value) { entry = value; };
  cases.push_back({"select", two, [=](Operands t) { return made(gpu_tensor_select, t[0], axis, t[1]); },
                   [=](Given a) {
                     return ref::map(places_of(a[0], axis, a[1]),
                                     [&](double at) { return a[0].values[static_cast<Index>(at)]; });
                   },
                   true});
  const auto set = [=](Operands t) {
    Tensor a = made(gpu_tensor_clone, t[0]);
    must(t.size() == 2 ? gpu_tensor_select_set(a, axis, t[1], -1) : gpu_tensor_select_assign(a, axis, t[2], t[1]));
    return a;
  };
  cases.push_back(
      {"select_set", two, set, [=](Given a) { return written(a[0], axis, a[1], {{}, {-1}}, store); }, true});
  cases.push_back({"select_assign", three, set, [=](Given a) { return written(a[0], axis, a[2], a[1], store); }, true});
  cases.push_back(
      {"scatter_add", three, [=](Operands t) { return made(gpu_tensor_scatter_add, t[0], axis, t[2], t[1]); },
       [=](Given a) { return written(a[0], axis, a[2], a[1], [](double& entry, double value) { entry += value; }); },
       true});
}

/// The positions of the first `count` values of each line in stable order.
Array ranked(const Array& a, Index axis, Index count, bool descending) {
  Array result = ref::slice(a, axis, 0, count);
  const Index length = a.shape[axis];
  const Index inner = std::reduce(a.shape.begin() + axis + 1, a.shape.end(), Index{1}, std::multiplies());
  for (Index line = 0; line * length < std::ssize(a.values); ++line) {
    const auto value = [&](Index i) {
      return (descending ? -1 : 1) * a.values[(((line / inner * length) + i) * inner) + (line % inner)];
    };
    Shape order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, value);
    for (Index i = 0; i < count; ++i)
      result.values[(((line / inner * count) + i) * inner) + (line % inner)] = static_cast<double>(order[i]);
  }
  return result;
}

void add_sort_cases(std::vector<Case>& cases, const Shape& shape, Index axis, Index k, int descending) {
  const auto add = [&](const std::string& name, const decltype(Case::run)& run, Index count) {
    const bool positions = name.starts_with("arg");
    cases.push_back({name,
                     {positions ? coarse(shape, 1) : ref::random(shape, 1, -500, 500)},
                     run,
                     [=](Given a) {
                       const Array order = ranked(a[0], axis, count, descending != 0);
                       return positions ? order : ref::select(a[0], axis, order);
                     },
                     false,
                     !positions});
  };
  add("sort", [=](Operands t) { return made(gpu_tensor_sort, t[0], axis, descending); }, shape[axis]);
  add("argsort", [=](Operands t) { return made(gpu_tensor_argsort, t[0], axis, descending); }, shape[axis]);
  add("top_k", [=](Operands t) { return made(gpu_tensor_top_k, t[0], k, axis, 1 - descending); }, k);
  add("arg_top_k", [=](Operands t) { return made(gpu_tensor_arg_top_k, t[0], k, axis, 1 - descending); }, k);
}

}  // namespace

std::vector<Case> boolean_cases() {
  std::vector<Case> cases;
  const auto add = [&](const char* name, decltype(&gpu_tensor_less) with_tensor,
                       decltype(&gpu_tensor_less_scalar) with_number, auto holds) {
    const auto truth = [=](double x, double y) { return holds(x, y) ? 1.0 : 0.0; };
    for (const bool with_integers : {false, true}) {
      cases.push_back({name,
                       {coarse({5, 1, 70}, 1), coarse({3, 70}, 2)},
                       [=](Operands t) { return made(with_tensor, t[0], t[1]); },
                       [=](Given a) { return ref::zip(a[0], a[1], truth); },
                       with_integers,
                       false});
    }
    if (with_number == nullptr) return;
    cases.push_back({name,
                     {coarse({9, 11}, 1)},
                     [=](Operands t) { return made(with_number, t[0], 1.0F); },
                     [=](Given a) { return ref::zip(a[0], {{}, {1}}, truth); },
                     false,
                     false});
  };
  add("equal", gpu_tensor_equal, gpu_tensor_equal_scalar, std::equal_to());
  add("not_equal", gpu_tensor_not_equal, gpu_tensor_not_equal_scalar, std::not_equal_to());
  add("less", gpu_tensor_less, gpu_tensor_less_scalar, std::less());
  add("less_equal", gpu_tensor_less_equal, gpu_tensor_less_equal_scalar, std::less_equal());
  add("greater", gpu_tensor_greater, gpu_tensor_greater_scalar, std::greater());
  add("greater_equal", gpu_tensor_greater_equal, gpu_tensor_greater_equal_scalar, std::greater_equal());
  add("logical_and", gpu_tensor_logical_and, nullptr, [](double x, double y) { return x != 0 && y != 0; });
  add("logical_or", gpu_tensor_logical_or, nullptr, [](double x, double y) { return x != 0 || y != 0; });
  add("logical_xor", gpu_tensor_logical_xor, nullptr, [](double x, double y) { return (x != 0) != (y != 0); });
  cases.push_back({"logical_not",
                   {coarse({9, 11}, 1)},
                   [](Operands t) { return made(gpu_tensor_logical_not, t[0]); },
                   [](Given a) { return ref::map(a[0], [](double x) { return x == 0 ? 1 : 0; }); },
                   false,
                   false});
  for (const Shape& shape : {Shape{90, 2}, Shape{3, 0}}) {
    const auto reduced = [&](const char* name, decltype(&gpu_tensor_any) function, ref::Fold fold) {
      cases.push_back({name,
                       {coarse(shape, 1)},
                       [=](Operands t) { return made(function, t[0], 1, Shape{1}.data(), 1); },
                       [=](Given a) { return ref::reduce(a[0], {1}, fold); },
                       false,
                       false});
    };
    reduced("any", gpu_tensor_any, [](const auto& x) { return std::ranges::count(x, 0) < std::ssize(x) ? 1.0 : 0.0; });
    reduced("all", gpu_tensor_all, [](const auto& x) { return std::ranges::count(x, 0) == 0 ? 1.0 : 0.0; });
  }
  const Arrays inputs{ref::random({4, 1, 50}, 1), ref::random({3, 1}, 2), coarse({3, 50}, 3)};
  cases.push_back({"where", inputs, [](Operands t) { return made(gpu_tensor_where, as_flags(t[2]), t[0], t[1]); },
                   [](Given a) {
                     return ref::tabulate({4, 3, 50},
                                          [&](const Shape& at) { return a[2](at) != 0 ? a[0](at) : a[1](at); });
                   },
                   true});
  cases.push_back(
      {"masked_fill",
       {inputs[0], inputs[2]},
       [](Operands t) { return made(gpu_tensor_masked_fill, t[0], as_flags(t[1]), 9.0); },
       [](Given a) { return ref::zip(a[0], a[1], [](double x, double mask) { return mask != 0 ? 9 : x; }); },
       true});
  return cases;
}

std::vector<Case> index_cases() {
  std::vector<Case> cases;
  add_index_cases(cases, {6, 5}, 1, {6, 1}, {6, 1});
  add_index_cases(cases, {6, 35}, 0, {9, 1}, {9, 35});
  add_index_cases(cases, {3, 4, 5}, 1, {3, 7, 5}, {7, 1});
  add_index_cases(cases, {6, 5}, 0, {0, 1}, {});
  cases.push_back({"take",
                   {ref::random({2, 5, 3}, 1), indices_below(5, {4, 2}, -5)},
                   [](Operands t) { return made(gpu_tensor_take, t[0], 1, t[1]); },
                   [](Given a) {
                     return ref::tabulate({2, 4, 2, 3}, [&](const Shape& at) {
                       return a[0]({at[0], (static_cast<Index>(a[1]({at[1], at[2]})) + 5) % 5, at[3]});
                     });
                   },
                   true});
  // The table is used twice, so its two gradients add up in one array.
  const auto looked_up = [](Operands t) {
    return made(gpu_tensor_mul, made(gpu_tensor_embedding, t[0], t[1]), made(gpu_tensor_embedding, t[0], t[1]));
  };
  cases.push_back({"embedding",
                   {ref::random({7, 20}, 1), indices_below(7, {3, 4})},
                   looked_up,
                   [](Given a) {
                     return ref::tabulate({3, 4, 20}, [&](const Shape& at) {
                       return std::pow(a[0]({static_cast<Index>(a[1]({at[0], at[1]})), at[2]}), 2);
                     });
                   },
                   true});
  return cases;
}

std::vector<Case> order_cases() {
  std::vector<Case> cases;
  for (const Shape& shape : std::vector<Shape>{{3, 7}, {3, 45}, {2, 2500}, {2, 2500, 2}, {4, 1}, {2, 0}}) {
    cases.push_back({"cumsum", randoms({shape}), [](Operands t) { return made(gpu_tensor_cumsum, t[0], 1); },
                     [](Given a) {
                       Array sums = a[0];
                       const Index inner = sums.rank() == 3 ? sums.shape[2] : 1;
                       for (Index i = 0; i < std::ssize(sums.values); ++i)
                         sums.values[i] += i / inner % sums.shape[1] == 0 ? 0 : sums.values[i - inner];
                       return sums;
                     }});
  }
  add_sort_cases(cases, {3, 7}, 1, 3, 0);
  add_sort_cases(cases, {2, 13, 3}, 1, 13, 1);
  add_sort_cases(cases, {2, 301}, 1, 5, 1);
  add_sort_cases(cases, {300, 2}, 0, 100, 0);
  add_sort_cases(cases, {4, 1}, 1, 0, 0);
  return cases;
}

}  // namespace testing
