// Tells the text formats apart.
#include <algorithm>
#include <set>

#include "libgpu/io/numbers.hpp"
#include "libgpu/io/table.hpp"
#include "libgpu/ising/dense_input.hpp"
#include "libgpu/ising/formats/edge_layout.hpp"
#include "libgpu/ising/formats/readers.hpp"

namespace libgpu::ising {
namespace {

/// What the lines of a file look like, past its titles.
struct Outline {
  Index rows = 0;  ///< From the first line of numbers on.
  Index first_fields = 0;
  Index second_fields = 0;
  Index last_fields = 0;
  bool integer_pairs = true;   ///< Every one of those lines starts with two whole numbers.
  bool has_fractions = false;  ///< Where a list has its vertices.
  bool has_loops = false;
  bool has_zero = false;
  Index highest_after_first = 0;
};

Outline outline_of(io::Records records) {
  Outline outline{.first_fields = records.size()};
  for (; records.valid(); records.next()) {
    if (++outline.rows == 2) outline.second_fields = records.size();
    outline.last_fields = records.size();
    const Index i = records.try_integer(0).value_or(-1);
    const Index j = records.size() > 1 ? records.try_integer(1).value_or(-1) : -1;
    outline.integer_pairs = outline.integer_pairs && i >= 0 && j >= 0;
    for (Index field = 0; field < std::min<Index>(2, records.size()); ++field) {
      outline.has_fractions = outline.has_fractions || (!records.try_integer(field) && io::is_number(records[field]));
    }
    outline.has_loops = outline.has_loops || (i == j && i >= 0);
    if (outline.rows == 1) continue;
    outline.has_zero = outline.has_zero || i == 0 || j == 0;
    outline.highest_after_first = std::max({outline.highest_after_first, i, j});
  }
  return outline;
}

/// Two lines of two numbers, or three of three, can be a matrix or a list.
bool small_square_is_table(io::Records records, const ReadOptions& options) {
  const Index size = records.size();
  const bool graph = options.kind.value_or(Kind::maxcut) == Kind::maxcut;
  std::vector<double> matrix;
  std::set<std::pair<double, double>> pairs;
  bool could_be_list = true;
  for (; records.valid(); records.next()) {
    for (Index field = 0; field < size; ++field) matrix.push_back(records.finite(field, "a value"));
    const std::pair<double, double> pair = std::minmax(matrix.end()[-size], matrix.end()[1 - size]);
    could_be_list = could_be_list && pairs.insert(pair).second && !(graph && pair.first == pair.second);
  }
  const bool could_be_table = !graph || is_adjacency<double>(matrix, size);
  if (could_be_list && could_be_table && (graph || size == 3)) {
    fail(Status::bad_file,
         "{}: this could be a {} by {} matrix or a list of {} pairs; pass --format table or --format {}",
         records.name(), size, size, size, graph ? "edges" : "coo");
  }
  return could_be_table;
}

Format detect_numbers(const io::Records& first, const ReadOptions& options) {
  // Most large files show their format in their first lines, and need no second pass.
  io::Records second = first;
  second.next();
  const bool size_line = first.size() == 2 && first.try_integer(0) && first.try_integer(1);
  if (first.size() == 1 && second.size() == 2) {
    if (io::Records third = second; third.next() && third.size() == 2 && second.try_integer(1) != 0) {
      first.refuse("this line holds one number, and pairs follow; remove it, or add the number of edges to it");
    }
    return Format::orlib;
  }
  if (size_line && (second.size() == 3 || (!second.valid() && first.try_integer(1) == 0))) return Format::sized;
  if (first.size() > 2 && first[2].starts_with('{')) return Format::edges;
  if (first.size() > 3 || first.size() == 1) return Format::table;

  const Outline outline = outline_of(first);
  const bool square = outline.rows == outline.first_fields && outline.last_fields == outline.rows;
  if (size_line && outline.integer_pairs && outline.rows > 1 && !square) {
    // As an edge, it would join a vertex as high as any to the number of lines below, or to one beyond all others.
    const Index vertices = *first.try_integer(0);
    const Index edges = *first.try_integer(1);
    const bool cut_short = outline.rows > 2 && edges >= outline.rows && edges > vertices + 1;
    if (vertices >= outline.highest_after_first + (outline.has_zero ? 1 : 0) &&
        (edges == outline.rows - 1 || cut_short)) {
      return Format::sized;
    }
  }
  if (size_line && outline.rows == 1 && first.try_integer(0) > 2) return Format::sized;  // Cut short after its header.
  if (outline.has_fractions) return Format::table;
  if (square && (!outline.integer_pairs || small_square_is_table(first, options))) return Format::table;
  const bool triples = outline.integer_pairs && outline.first_fields == 3 && outline.last_fields == 3;
  if (triples && (options.kind ? *options.kind != Kind::maxcut : outline.has_loops)) return Format::coo;
  return Format::edges;
}

/// A table whose rows start with a label ends in a line of one word and several numbers.
bool is_labelled_table(io::Records records) {
  io::Records last = records;
  Index rows = 0;
  for (; records.next(); ++rows) last = records;
  if (last.size() < 3 || rows < last.size() - 1) return false;
  for (Index field = 1; field < last.size(); ++field) {
    if (!io::is_number(last[field])) return false;
  }
  return last.size() > 3 || rows == 3;
}

}  // namespace

io::Records first_numbers(const io::Text& text, std::vector<std::string>& warnings) {
  io::Records records(text);
  while (records.next() && !records.all_numbers()) {
    // A line that starts with two numbers is damaged data, which its reader will name.
    if (records.size() > 1 && io::is_number(records[0]) && io::is_number(records[1])) break;
    if (std::ssize(warnings) < most_title_lines) warnings.push_back(io::skipped_line_warning(records));
  }
  return records;
}

Format detect_format(const io::Text& text, const ReadOptions& options, const Declarations& declared) {
  if (io::is_matrix_market(text)) return Format::mtx;
  io::Records keywords(text, 'c');
  for (Index line = 0; line < most_title_lines && keywords.next(); ++line) {
    if (keywords[0] == "p" && keywords.size() >= 4 && !io::is_number(keywords[1])) {
      return keywords[1] == "qubo" ? Format::qbsolv : Format::dimacs;
    }
  }
  if (declared.dimod) return Format::coo;
  if (!options.columns.empty()) return Format::edges;
  const std::optional<Format> named = format_of_extension(text.name);
  if (named == Format::qs || (declared.qs && !declared.kind)) return Format::qs;

  io::Records records(text);
  if (!io::Records(records).next() && !has_edge_header(text, options)) {
    fail(Status::bad_file, "{}: the file is empty, or holds only comments", text.name);
  }
  if ((named == Format::coo || named == Format::qbsolv) && !options.kind) {
    fail(Status::bad_file,
         "{}: its name is not that of a graph, and its content does not say what it is; pass --problem or --format",
         text.name);
  }
  if (io::Records top = records;
      top.next() && (top[0].starts_with('{') || top[0].starts_with("[[") || top[0].starts_with("[("))) {
    top.refuse("JSON and Python literals are not read; write a line `i j weight` for each term");
  }
  if (has_edge_header(text, options)) return Format::edges;
  if (named == Format::coo) return Format::coo;
  std::vector<std::string> titles;
  io::Records first = first_numbers(text, titles);
  if (options.header == io::Header::present && titles.empty()) first.next();
  // Without a line of numbers near the top, the lines start with names or end in attributes.
  if (first.valid() && std::ssize(titles) < most_title_lines) {
    const Format found = detect_numbers(first, options);
    return found == Format::sized && (named == Format::gset || named == Format::biqmac) ? *named : found;
  }
  return is_labelled_table(records) ? Format::table : Format::edges;
}

}  // namespace libgpu::ising
