// Which columns of an edge list hold the two ends and the weight.
#include <algorithm>
#include <charconv>
#include <functional>
#include <ranges>

#include "libgpu/io/header.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/ising/formats/edge_layout.hpp"

namespace libgpu::ising {
namespace {

using Headings = std::vector<std::string>;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// As person1 and person2, or node_a and node_b, are.
bool are_a_numbered_pair(std::string_view from, std::string_view to) {
  return from.size() >= 3 && from.size() == to.size() && to.starts_with(from.substr(0, from.size() - 1)) &&
         is_one_of(std::string{from.back(), to.back()}, {"12", "ab"});
}

bool name_two_ends(std::string_view from, std::string_view to) {
  return are_a_numbered_pair(from, to) ||
         is_one_of(fmt::format("{} {}", from, to),
                   {"source target", "from to", "src dst", "src dest", "source destination", "origin destination",
                    "row col", "row column", "start end", "tail head", "u v", "i j"});
}

bool heads_a_weight(std::string_view heading) {
  return is_one_of(heading, {"weight", "weights", "value", "cost", "w", "bias"});
}

/// It may number the edges, or be their first end.
bool heads_an_identifier(std::string_view heading) {
  return is_one_of(heading, {"id", "no", "nr", "edge", "edge_id", "edge id", "key"});
}

bool heads_no_weight(std::string_view heading) {
  return io::heads_an_index(heading) || heads_an_identifier(heading) ||
         is_one_of(heading, {"type", "label", "name", "year", "date", "time", "timestamp", "color", "colour"});
}

[[noreturn]] void ask_for_columns(const io::Records& first, std::string_view cause) {
  first.refuse("{}; name the two ends, and any weight, by heading or from 0, as in --columns 1,2", cause);
}

EdgeColumns chosen_columns(const Headings& headings, const io::Records& first, std::string_view chosen) {
  Headings names;
  for (const auto name : chosen | std::views::split(',')) {
    std::string_view word(name.begin(), name.end());
    while (word.starts_with(' ')) word.remove_prefix(1);
    names.push_back(io::fold(word));
  }
  require(names.size() == 2 || names.size() == 3, "columns is '{}'; it must name two ends, and perhaps a weight",
          chosen);
  const Index width = std::max(std::ssize(headings), first.cells());
  const auto column_of = [&](const std::string& name) {
    Index column = std::ranges::find(headings, name) - headings.begin();
    // A number is a position, also where pandas has numbered the headings.
    const char* end = name.data() + name.size();
    const bool position = !name.empty() && std::from_chars(name.data(), end, column).ptr == end;
    if (column < 0 || column >= (position ? width : std::ssize(headings))) {
      first.refuse("--columns names {}, and there is no such column", io::quoted(name));
    }
    return column;
  };
  EdgeColumns columns{column_of(names[0]), column_of(names[1]), std::nullopt, "", width, false, true};
  require(columns.from != columns.to, "columns is '{}', which names one column twice", chosen);
  if (names.size() == 3 && has_attributes(first)) {
    columns.weight_attribute = names[2];
  } else if (names.size() == 3) {
    columns.weight = column_of(names[2]);
  }
  return columns;
}

/// The first two columns that are neither an index nor the weight.
EdgeColumns ends_by_position(const Headings& headings, const io::Records& first, RowNumbers row_numbers) {
  const bool spare = headings.size() > 2;
  std::vector<Index> ends;
  for (Index column = 0; column < std::ssize(headings); ++column) {
    const bool index = ends.empty() && io::heads_an_index(headings[column]);
    if (!spare || !(index || heads_a_weight(headings[column]))) ends.push_back(column);
  }
  if (ends.size() == 3 && ends[0] == 0 && (heads_an_identifier(headings[0]) || row_numbers != RowNumbers::none)) {
    ask_for_columns(first, fmt::format("the column {} may number the edges or hold vertices", io::quoted(headings[0])));
  }
  const bool third_is_text = ends.size() == 3 && ends[2] < first.size() && !io::is_number(first[ends[2]]) &&
                             !heads_no_weight(headings[ends[2]]);
  if (ends.size() < 2 || ends.size() > 3 || third_is_text) {
    ask_for_columns(first, "the header does not show which columns are the ends");
  }
  return {.from = ends[0], .to = ends[1]};
}

/// By its heading, or else as the only other column with digits that is not known to hold something else.
std::optional<Index> find_weight(const Headings& headings, const io::Records& first, const EdgeColumns& ends) {
  std::vector<Index> candidates;
  for (Index column = 0; column < std::ssize(headings); ++column) {
    if (column == ends.from || column == ends.to || heads_no_weight(headings[column])) continue;
    if (headings[column] == "weight") return column;
    if (column >= first.size() || first[column].empty() ||
        first[column].find_first_of("0123456789") != std::string_view::npos || heads_a_weight(headings[column])) {
      candidates.push_back(column);
    }
  }
  const auto named = [&](Index column) { return heads_a_weight(headings[column]); };
  if (std::ranges::any_of(candidates, named)) std::erase_if(candidates, std::not_fn(named));
  if (candidates.size() > 1) {
    ask_for_columns(first, fmt::format("the weight could be {} or {}", io::quoted(headings[candidates[0]]),
                                       io::quoted(headings[candidates[1]])));
  }
  if (candidates.empty()) return std::nullopt;
  const Index weight = candidates[0];
  const bool is_a_number = weight >= first.size() || first[weight].empty() || io::is_number(first[weight]);
  // Left of the ends, a column of numbers is more often an index.
  if (!named(weight) && (!is_a_number || weight < std::min(ends.from, ends.to))) {
    ask_for_columns(first, fmt::format("the column {} may or may not be the weight, which is a plain number",
                                       io::quoted(headings[weight])));
  }
  return weight;
}

}  // namespace

Headings headings_of(const io::Records& record) {
  Headings headings;
  for (Index field = 0; field < record.size(); ++field) headings.push_back(io::fold(record[field]));
  if (!record.looks_like_comment()) return headings;
  headings[0].erase(0, headings[0].find_first_not_of("#%/ "));
  // Between spaces, the marker may be a field of its own.
  if (headings[0].empty() && record.whole_line().find_first_of(",;") == std::string_view::npos) {
    headings.erase(headings.begin());
  }
  return headings;
}

std::optional<EdgeColumns> named_ends(const Headings& headings, bool& ambiguous) {
  constexpr Index most_columns = 64;
  const Index count = std::ssize(headings);
  if (count > most_columns || std::ranges::any_of(headings, io::is_number)) return std::nullopt;
  for (Index from = 0; from < count; ++from) {
    for (Index to = 0; to < count; ++to) {
      if (!name_two_ends(headings[from], headings[to])) continue;
      ambiguous = headings[from].size() == 1 || are_a_numbered_pair(headings[from], headings[to]);
      // The headings of a matrix go on in the same way: i, j, k or col1, col2, col3.
      std::string third = headings[to];
      ++third.back();
      if (!ambiguous || third == "w" || std::ranges::count(headings, third) == 0) return EdgeColumns{from, to};
    }
  }
  return std::nullopt;
}

bool are_generic_nouns(std::string_view first, std::string_view second) {
  const auto is_generic = [](std::string_view word) {
    return is_one_of(
        word, {"person", "friend", "user", "follower", "followee", "node", "vertex", "neighbor", "neighbour", "parent",
               "child", "sender", "receiver", "recipient", "first", "second", "name", "partner"});
  };
  return is_generic(first) && is_generic(second);
}

bool names_row_numbers(const Headings& headings, Index column) {
  return is_one_of(headings[column], {"x", "row", "rowid", "n"}) && std::ranges::count(headings, "y") == 0;
}

EdgeColumns find_columns(Headings headings, const io::Records& edge, RowNumbers row_numbers, std::string_view chosen) {
  if (!chosen.empty()) return chosen_columns(headings, edge, chosen);
  if (headings.empty() || has_attributes(edge)) return {};
  bool ambiguous = false;
  const std::optional<EdgeColumns> named = named_ends(headings, ambiguous);
  if (row_numbers == RowNumbers::counting && headings.size() > 2) {
    // R calls a column of row names X, also behind one that has no heading.
    const Index first = io::heads_an_index(headings[0]) && headings.size() > 3 ? 1 : 0;
    const bool outside_the_ends = named && named->from != 0 && named->to != 0 && !heads_a_weight(headings[0]);
    const bool is_an_end = named && (named->from == first || named->to == first);
    if (!is_an_end && names_row_numbers(headings, first)) headings[first].clear();
    if (outside_the_ends) headings[0].clear();
  }
  EdgeColumns columns = named ? *named : ends_by_position(headings, edge, row_numbers);
  columns.count = std::ssize(headings);
  columns.weight = find_weight(headings, edge, columns);
  columns.heads_terms = columns.weight && is_one_of(headings[*columns.weight], {"q", "j", "qij", "jij", "q_ij", "j_ij",
                                                                                "bias", "coupling", "coefficient"});
  return columns;
}

}  // namespace libgpu::ising
