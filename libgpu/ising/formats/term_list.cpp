#include "libgpu/ising/formats/term_list.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

namespace libgpu::ising {

void TermList::read_size(const io::Records& header, Index field) {
  grow_to(header, header.count(field, "the number of variables"));
}

void TermList::grow_to(const io::Records& record, Index count) {
  // Asking the system is slow, so a size that creeps up is checked only when it gains a bit.
  const bool larger =
      std::bit_width(static_cast<std::uint64_t>(count)) > std::bit_width(static_cast<std::uint64_t>(variables));
  variables = count;
  try {
    if (larger) check_variable_count(variables);
  } catch (const Error& error) {
    fail(error.status() == Status::out_of_memory ? Status::out_of_memory : Status::bad_file, "{}:{}: {}", name,
         record.line(), error.what());
  }
}

void TermList::add(const io::Records& record, Index field, Index base, double weight) {
  std::array<std::int32_t, 2> ends{};
  for (int end = 0; end < 2; ++end) {
    const Index vertex = record.integer(field + end, "a vertex");
    if (vertex < base || vertex - base >= variables) {
      record.refuse("vertex {} is out of range: the header gives {}, numbered from {}", vertex, variables, base);
    }
    ends[end] = static_cast<std::int32_t>(vertex - base);
  }
  terms.push_back({ends[0], ends[1], weight});
}

void TermList::warn(std::string_view message) { warnings.push_back(fmt::format("{}: {}", name, message)); }

Index TermList::loops() const {
  return std::ranges::count_if(terms, [](const Term& term) { return term.row == term.column; });
}

bool TermList::drop_mirror_images() {
  const auto is_lower = [](const Term& term) { return term.row > term.column; };
  const Index lower = std::ranges::count_if(terms, is_lower);
  if (lower == 0 || (2 * lower) + loops() != std::ssize(terms)) return false;
  std::array<std::vector<std::tuple<int, int, double>>, 2> sides;
  for (const auto& [row, column, weight] : terms) {
    if (row != column) sides[row > column ? 1 : 0].emplace_back(std::min(row, column), std::max(row, column), weight);
  }
  for (auto& side : sides) std::ranges::sort(side);
  if (sides[0] != sides[1]) return false;
  std::erase_if(terms, is_lower);
  return true;
}

void TermList::count_pairs_twice() {
  for (Term& term : terms) {
    if (term.row != term.column) term.weight *= 2;
  }
}

Problem TermList::finish(Kind kind, Sense sense) && {
  if (kind == Kind::maxcut && loops() > 0) warn(fmt::format("{} loops were ignored, since no cut holds one", loops()));
  if (kind == Kind::ising) {
    for (Term& term : terms) term.weight = -term.weight;
  }
  Problem problem = problem_from_terms(kind, sense, variables, std::move(terms));
  problem.negated = kind == Kind::ising;
  problem.warnings = std::move(warnings);
  return problem;
}

}  // namespace libgpu::ising
