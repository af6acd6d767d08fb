#include "libgpu/ising/variable_order.hpp"

#include <algorithm>
#include <numeric>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/numbers.hpp"

namespace libgpu::ising {

VariableOrder::VariableOrder(std::span<const Index> order) : places_(order.size(), -1) {
  for (Index place = 0; place < std::ssize(order); ++place) {
    const Index variable = order[place];
    require(variable >= 0 && variable < std::ssize(order) && places_[variable] < 0,
            "the order holds {} at index {}; it must hold each variable once", variable, place);
    places_[variable] = place;
  }
  if (std::ranges::is_sorted(places_)) places_.clear();
}

VariableOrder VariableOrder::by_name(std::span<const std::string> names) {
  std::vector<std::tuple<std::optional<Index>, std::string, std::string_view>> keys;
  for (const std::string& name : names) {
    const std::optional<double> number = io::parse_number(name);
    keys.emplace_back(number ? io::as_integer(*number) : std::nullopt, io::composed(name), name);
  }
  std::vector<Index> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index variable) -> const auto& { return keys[variable]; });
  return VariableOrder(order);
}

Problem VariableOrder::apply(const Problem& problem) const {
  const Index size = problem.variables();
  const bool in_bytes = problem.couplings.bytes() != nullptr;
  const Index pairs = problem.couplings.pairs();
  require_host_memory(static_cast<double>(in_bytes ? size * size : pairs * 3 * Index{sizeof(Term)}),
                      "a copy of the problem");
  std::vector<std::int8_t> matrix(in_bytes ? size * size : 0);
  std::vector<Term> terms;
  terms.reserve(in_bytes ? 0 : pairs);
  std::vector<double> linear(size);
  for (Index variable = 0; variable < size; ++variable) {
    const Index row = place_of(variable);
    linear[row] = problem.linear[variable];
    problem.couplings.for_each_in_row(variable, [&](Index other, double weight) {
      const Index column = place_of(other);
      if (in_bytes) {
        matrix[(row * size) + column] = static_cast<std::int8_t>(weight);
      } else if (row < column) {
        terms.push_back({static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), weight});
      }
    });
  }
  return make_problem(problem.kind, problem.sense,
                      in_bytes ? Couplings(size, std::move(matrix)) : Couplings(size, std::move(terms)),
                      std::move(linear), problem.offset);
}

Assignment VariableOrder::apply(const Assignment& values) const {
  Assignment renumbered(values.size());
  for (Index variable = 0; variable < std::ssize(values); ++variable) renumbered[place_of(variable)] = values[variable];
  return renumbered;
}

Assignment VariableOrder::undo(const Assignment& values) const {
  Assignment original(values.size());
  for (Index variable = 0; variable < std::ssize(values); ++variable) original[variable] = values[place_of(variable)];
  return original;
}

}  // namespace libgpu::ising
