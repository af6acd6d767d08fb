#include "libgpu/optimize/formats/logic.hpp"

#include <algorithm>

namespace libgpu::optimize::formats {
namespace {

/// Returns a new binary variable b, with the rows lower b <= variable <= upper b.
Index add_switch(Draft& draft, const io::Scanner& scanner, Index variable, std::string_view place) {
  const Variable bounds = draft.variables[variable];
  if (!std::isfinite(bounds.upper - bounds.lower)) {
    scanner.refuse_at(place, "variable {} needs finite bounds here", io::quoted(draft.names[variable]));
  }
  const Index on = draft.extra_variable(draft.names[variable] + "_on");
  for (const auto& [bound, row] : {std::pair{bounds.lower, Draft::Row{.lower = 0}}, {bounds.upper, {.upper = 0}}}) {
    if (bound == 0) continue;
    const Index added = draft.add_row(row);
    draft.add_term(added, {variable}, 1);
    draft.add_term(added, {on}, -bound);
  }
  return on;
}

void add_indicators(Draft& draft, const io::Scanner& scanner, const std::vector<Logic::Indicator>& indicators) {
  // Each bound needs a row of its own.
  std::vector<Index> copies(draft.rows.size(), -1);
  std::vector<Logic::Indicator> sides = indicators;
  for (const Logic::Indicator& indicator : indicators) {
    Draft::Row& row = draft.rows[indicator.row];
    if (std::isinf(row.lower) || std::isinf(row.upper)) continue;
    sides.push_back(indicator);
    sides.back().row = copies[indicator.row] = draft.add_row({.upper = std::exchange(row.upper, HUGE_VAL)});
  }
  draft.copy_terms(copies);

  std::vector<bool> seen(draft.rows.size());
  const std::vector<Interval> ranges = draft.row_ranges();
  for (const auto& [row, variable, value, place] : sides) {
    if (seen[row]) scanner.refuse_at(place, "this row has two indicators");
    seen[row] = true;
    if (!draft.variables[variable].binary()) {
      scanner.refuse_at(place, "the indicator {} is not a binary variable", io::quoted(draft.names[variable]));
    }
    const Draft::Row& bounds = draft.rows[row];
    // What the row's sum must be given to meet its bound, whatever its variables are.
    const double relief = ranges[row].low < bounds.lower    ? bounds.lower - ranges[row].low
                          : ranges[row].high > bounds.upper ? bounds.upper - ranges[row].high
                                                            : 0;
    if (!std::isfinite(relief)) scanner.refuse_at(place, "the variables of an indicator's row need finite bounds");
    draft.add_term(row, {variable}, value ? -relief : relief);
    if (value) draft.add_term(row, {}, relief);
  }
}

}  // namespace

void Logic::begin_set(const io::Scanner& scanner, std::string_view type) {
  if (!io::is_keyword(type, "s1"))
    scanner.refuse_at(type, "only special ordered sets of type S1 are read, not {}", io::quoted(type));
  sets.push_back({{}, type});
}

void Logic::add_to(Draft& draft, const io::Scanner& scanner) {
  const std::size_t variables = draft.variables.size();
  for (const auto& [variable, place] : semi_continuous) {
    const Variable bounds = draft.variables[variable];
    if (bounds.lower <= 0 && bounds.upper >= 0) continue;
    add_switch(draft, scanner, variable, place);
    draft.variables[variable] = {std::min(bounds.lower, 0.0), std::max(bounds.upper, 0.0), bounds.integer};
  }
  for (auto& [members, place] : sets) {
    std::ranges::sort(members);
    if (std::ranges::adjacent_find(members) != members.end()) scanner.refuse_at(place, "this set has a variable twice");
    const Index row = draft.add_row({.upper = 1});
    for (const Index member : members) {
      draft.add_term(row, {draft.variables[member].binary() ? member : add_switch(draft, scanner, member, place)}, 1);
    }
  }
  if (!indicators.empty()) add_indicators(draft, scanner, indicators);
  if (draft.variables.size() > variables) {
    draft.warn(fmt::format("{} binary variables named NAME_on were added, for semi-continuous variables and sets",
                           draft.variables.size() - variables));
  }
}

}  // namespace libgpu::optimize::formats
