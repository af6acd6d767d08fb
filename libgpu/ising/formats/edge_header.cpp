// What stands above the first edge of a list: titles, and a header that may put the columns in any order.
#include <algorithm>
#include <utility>

#include "libgpu/io/numbers.hpp"
#include "libgpu/io/table.hpp"
#include "libgpu/ising/formats/readers.hpp"

namespace libgpu::ising {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// What two headings such as person1 and person2, or node_a and node_b, share; empty for any others.
std::string_view common_stem(std::string_view from, std::string_view to) {
  if (from.size() < 3 || from.size() != to.size()) return {};
  const std::string_view stem = from.substr(0, from.size() - 1);
  const bool paired = is_one_of(std::string{from.back(), to.back()}, {"12", "ab"});
  return paired && to.starts_with(stem) ? stem : std::string_view();
}

bool name_two_ends(std::string_view from, std::string_view to) {
  return !common_stem(from, to).empty() ||
         is_one_of(fmt::format("{} {}", from, to),
                   {"source target", "from to", "src dst", "src dest", "source destination", "origin destination",
                    "row col", "row column", "start end", "tail head", "u v", "i j"});
}

/// Whether the lines below use these headings, or names like them, for vertices. Then the line is an edge.
bool recur_below(io::Records records, const EdgeColumns& columns, const std::vector<std::string>& headings) {
  const std::string_view stem = common_stem(headings[columns.from], headings[columns.to]);
  while (records.next() && records.size() > std::max(columns.from, columns.to)) {
    for (const Index field : {columns.from, columns.to}) {
      if (io::is_number(records[field])) return false;
      const std::string name = io::fold(records[field]);
      if (!stem.empty() ? name.starts_with(stem) : name.size() == 1 && headings[field].size() == 1) return true;
    }
  }
  return false;
}

/// By its heading, or as the only other column unless that is known to hold something else.
Index find_weight(const std::vector<std::string>& headings, const EdgeColumns& columns) {
  for (const char* heading : {"weight", "weights", "value", "cost", "w", "bias"}) {
    const Index column = std::ranges::find(headings, heading) - headings.begin();
    if (column < columns.count) return column;
  }
  if (columns.count != 3) return columns.count;
  const Index other = 3 - columns.from - columns.to;
  const bool no_weight = is_one_of(headings[other], {"", "id", "index", "edge", "edge_id", "unnamed: 0", "key", "type",
                                                     "label", "name", "year", "date", "timestamp"});
  return no_weight ? columns.count : other;
}

/// The columns of an edge list, if the record holds the usual headings of its two ends.
std::optional<EdgeColumns> named_columns(const io::Records& record, bool below_an_edge) {
  constexpr Index most_columns = 64;
  if (record.size() > most_columns) return std::nullopt;
  std::vector<std::string> headings(record.size());
  for (Index field = 0; field < record.size(); ++field) {
    if (io::is_number(record[field])) return std::nullopt;
    headings[field] = io::fold(record[field]);
  }
  for (Index from = 0; from < record.size(); ++from) {
    for (Index to = 0; to < record.size(); ++to) {
      if (!name_two_ends(headings[from], headings[to])) continue;
      EdgeColumns columns{.from = from, .to = to, .count = record.size()};
      columns.weight = find_weight(headings, columns);
      const bool could_be_vertices = headings[from].size() == 1 || !common_stem(headings[from], headings[to]).empty();
      if (!could_be_vertices) return columns;
      // The headings of a matrix go on in the same way: i, j, k or col1, col2, col3.
      std::string third = headings[to];
      ++third.back();
      const bool go_on = third != "w" && std::ranges::find(headings, third) != headings.end();
      if (!go_on && !below_an_edge && (columns.count > 2 || !recur_below(record, columns, headings))) return columns;
    }
  }
  return std::nullopt;
}

/// Moves to the header of an edge list, if one is near the top.
std::optional<EdgeColumns> find_named_columns(io::Records& records) {
  io::Records ahead = records;
  Index fields_above = 0;
  for (Index line = 0; line < most_title_lines && ahead.next() && !ahead.all_numbers(); ++line) {
    const auto columns = named_columns(ahead, std::exchange(fields_above, ahead.size()) == 2 && ahead.size() == 2);
    io::Records below = ahead;
    // A title may use the same words, but the lines under a header have its columns.
    if (columns &&
        (!below.next() || (below.size() <= columns->count && below.size() > std::max(columns->from, columns->to)))) {
      records = ahead;
      return columns;
    }
  }
  return std::nullopt;
}

bool looks_like_an_edge(const io::Records& record, bool numbered) {
  if (record.size() < 2 || (numbered && !io::is_number(record[0]))) return false;
  if (record.size() > 2)
    return io::is_number(record[1]) || (record.size() == 3 && io::is_number(record[2])) || record[2].starts_with('{');
  // Two words above a header are a title.
  io::Records below = record;
  return numbered || !below.next() || !io::is_header(below);
}

}  // namespace

bool has_edge_header(io::Records records) { return find_named_columns(records).has_value(); }

EdgeColumns move_to_first_edge(io::Records& records, std::vector<std::string>& warnings) {
  if (const auto columns = find_named_columns(records)) {
    if (columns->count > 2 && columns->weight == columns->count) {
      warnings.push_back(
          fmt::format("{}:{}: no column is named weight, so every edge was given 1", records.name(), records.line()));
    }
    records.next();
    return *columns;
  }
  records.next();
  // A line well into the file shows what an edge looks like.
  io::Records typical = records;
  for (io::Records ahead = records; ahead.next() && ahead.line() < records.line() + most_title_lines;) typical = ahead;
  const bool numbered = typical.size() >= 2 && io::is_number(typical[0]) && io::is_number(typical[1]);

  for (; records.valid() && records.line() < typical.line(); records.next()) {
    if (records.size() == typical.size() && io::is_header(records) && !io::is_number(records[0])) continue;
    if (looks_like_an_edge(records, numbered)) break;
    warnings.push_back(io::skipped_line_warning(records));
  }
  return {};
}

}  // namespace libgpu::ising
