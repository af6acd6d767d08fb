// Formats that hold a matrix: Matrix Market, delimited tables and .npy.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "libgpu/io/npy.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/table.hpp"
#include "libgpu/ising/dense_input.hpp"
#include "libgpu/ising/formats/readers.hpp"
#include "libgpu/ising/formats/term_list.hpp"

namespace libgpu::ising {
namespace {

constexpr std::string_view constant_diagonal =
    "the diagonal of an Ising matrix only adds a constant; it is not a field";

/// The kind that was asked for, or the only one that makes sense of a matrix's signs and diagonal.
Kind choose_kind(const ReadOptions& options, bool has_diagonal, bool has_negatives, const std::string& name) {
  if (options.kind) return *options.kind;
  if (!has_diagonal && !has_negatives) return Kind::maxcut;
  // With no negative entry, the minimum of a QUBO is plainly 0, so that is not what was meant.
  if (has_diagonal && (has_negatives || options.sense)) return Kind::qubo;
  fail(Status::bad_file, "{}: a matrix with {} could be of several kinds; pass --problem maxcut, qubo or ising", name,
       has_diagonal ? "a diagonal and no negative entry" : "negative entries and no diagonal");
}

struct Banner {
  bool array = false;
  bool pattern = false;
  bool symmetric = false;
};

Banner read_banner(const io::Text& text) {
  const std::size_t start = text.content.find("%MatrixMarket");
  if (start == std::string::npos) fail(Status::bad_file, "{}: it has no %%MatrixMarket line", text.name);
  std::string line = text.content.substr(start, text.content.find('\n', start) - start);
  std::ranges::transform(line, line.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; });
  const auto has = [&](std::string_view word) { return line.find(word) != std::string::npos; };
  for (const char* word : {"complex", "skew", "hermitian"}) {
    if (has(word)) fail(Status::bad_file, "{}:1: a {} matrix is not a set of couplings", text.name, word);
  }
  return {.array = has("array"), .pattern = has("pattern"), .symmetric = has("symmetric")};
}

/// Values go column by column, and from the diagonal down if the matrix is symmetric.
void read_array_entries(io::Records& records, bool symmetric, TermList& list) {
  for (std::int32_t column = 0; column < list.variables; ++column) {
    for (std::int32_t row = symmetric ? column : 0; row < list.variables; ++row) {
      if (!records.next()) records.refuse("the file is cut short at row {}, column {}", row + 1, column + 1);
      if (records.size() != 1) records.refuse("one value was expected, but this line has {}", records.size());
      const double value = records.finite(0, "the value");
      if (value != 0) list.terms.push_back({row, column, value});
    }
  }
}

void read_coordinate_entries(io::Records& records, bool pattern, TermList& list) {
  const Index entries = records.count(2, "the number of entries");
  const Index fields = pattern ? 2 : 3;
  for (Index entry = 0; entry < entries; ++entry) {
    if (!records.next())
      records.refuse("the file is cut short: it promises {} entries, and ends after {}", entries, entry);
    if (records.size() != fields)
      records.refuse("{} values were expected, but this line has {}", fields, records.size());
    list.add(records, 0, 1, pattern ? 1 : records.finite(2, "the value"));
  }
}

/// In a general matrix, an edge that is listed in both directions is one edge, and so is one that is listed in one.
void join_directions(TermList& list) {
  const auto pair_of = [](const Term& term) { return std::minmax(term.row, term.column); };
  std::ranges::sort(list.terms, {}, pair_of);
  std::vector<Term> edges;
  for (auto term = list.terms.begin(); term != list.terms.end();) {
    const auto [low, high] = pair_of(*term);
    double upper = 0;
    double lower = 0;
    for (; term != list.terms.end() && pair_of(*term) == std::minmax(low, high); ++term) {
      (term->row > term->column ? lower : upper) += term->weight;
    }
    if (upper != 0 && lower != 0 && std::abs(upper - lower) > 1e-6 * std::abs(upper)) {
      fail(Status::bad_file,
           "{}: entries ({}, {}) and ({}, {}) are {} and {}, so this is not an undirected graph; for "
           "x'Qx pass --problem qubo",
           list.name, low + 1, high + 1, high + 1, low + 1, upper, lower);
    }
    edges.push_back({low, high, upper != 0 && lower != 0 ? (upper + lower) / 2 : upper + lower});
  }
  list.terms = std::move(edges);
}

/// -s'Js / 2, as for every matrix.
Problem ising_from_entries(TermList list, bool symmetric, Sense sense) {
  if (list.loops() > 0) list.warn(constant_diagonal);
  double offset = 0;
  for (Term& term : list.terms) {
    if (term.row == term.column) offset -= std::exchange(term.weight, 0) / 2;
    if (!symmetric) term.weight /= 2;
  }
  Problem problem = problem_from_terms(Kind::ising, sense, list.variables, std::move(list.terms), {}, offset);
  problem.warnings = std::move(list.warnings);
  return problem;
}

/// Where the headings are the rows' labels in another order.
void align_columns_with_rows(io::Table<double>& table) {
  const Index size = table.shape[1];
  if (table.headings == table.labels || std::ssize(table.headings) != size || std::ssize(table.labels) != size) return;
  std::map<std::string_view, Index> column_of;
  for (Index column = 0; column < size; ++column) column_of[table.headings[column]] = column;
  std::vector<Index> order;
  for (const std::string& label : table.labels) {
    const auto found = column_of.extract(label);
    if (found.empty()) return;
    order.push_back(found.mapped());
  }
  for (auto row = table.values.begin(); row != table.values.end(); row += size) {
    const std::vector before(row, row + size);
    std::ranges::transform(order, row, [&](Index column) { return before[column]; });
  }
}

template <class T>
Problem problem_from_array(const std::string& name, const std::vector<Index>& shape, std::span<const T> values,
                           std::vector<std::string> warnings, const ReadOptions& options) {
  if (shape.size() != 2 || shape[0] != shape[1]) {
    fail(Status::bad_file, "{}: the matrix has shape {}, which is not square; for an edge list, pass --columns", name,
         io::format_shape(shape));
  }
  const Index size = shape[0];
  bool has_diagonal = false;
  for (Index i = 0; i < size; ++i) has_diagonal = has_diagonal || values[i * (size + 1)] != 0;
  const Kind kind =
      choose_kind(options, has_diagonal, std::ranges::any_of(values, [](T value) { return value < 0; }), name);
  const auto warn = [&](std::string_view message) { warnings.push_back(fmt::format("{}: {}", name, message)); };
  if (!options.kind && kind == Kind::maxcut && std::ranges::all_of(values, [](double v) { return std::isfinite(v); }) &&
      !is_adjacency(values, size)) {
    fail(Status::bad_file, "{}: the matrix is not symmetric, so it is no graph; pass --problem qubo or --problem ising",
         name);
  }
  if (has_diagonal && kind == Kind::maxcut) warn("the diagonal was ignored, since no cut holds a loop");
  if (has_diagonal && kind == Kind::ising) warn(constant_diagonal);

  Problem problem = problem_from_matrix(kind, options.sense.value_or(usual_sense(kind)), size, values);
  problem.warnings = std::move(warnings);
  return problem;
}

}  // namespace

Problem read_matrix_market(const io::Text& text, const ReadOptions& options) {
  const Banner banner = read_banner(text);
  TermList list(text.name);
  io::Records records = first_numbers(text, list.warnings);
  if (records.size() != (banner.array ? 2 : 3)) records.refuse("the matrix's size line was expected");
  list.read_size(records, 0);
  if (const Index columns = records.count(1, "the number of columns"); columns != list.variables) {
    records.refuse("the matrix is {} by {}, which is not square", list.variables, columns);
  }
  if (banner.array) {
    read_array_entries(records, banner.symmetric, list);
  } else {
    read_coordinate_entries(records, banner.pattern, list);
  }
  if (records.next()) records.refuse("there are more entries than the size line promises");

  std::erase_if(list.terms, [](const Term& term) { return term.weight == 0; });
  const bool has_negatives = std::ranges::any_of(list.terms, [](const Term& term) { return term.weight < 0; });
  const Kind kind = choose_kind(options, !banner.pattern && list.loops() > 0, has_negatives, text.name);
  if (kind == Kind::ising) {
    return ising_from_entries(std::move(list), banner.symmetric, options.sense.value_or(usual_sense(kind)));
  }
  if (kind == Kind::qubo && banner.symmetric) list.count_pairs_twice();
  if (kind == Kind::maxcut && !banner.symmetric) join_directions(list);
  return std::move(list).finish(kind, options);
}

Problem read_table(const io::Text& text, const ReadOptions& options) {
  io::Table<double> table = io::read_table<double>(
      text, io::Finite::required, options.header == io::Header::automatic ? io::Header::unless_square : options.header);
  align_columns_with_rows(table);
  std::vector<std::string> names = std::move(table.labels.empty() ? table.headings : table.labels);
  const bool named = std::ssize(names) == table.shape[0] && !std::ranges::all_of(names, io::is_number) &&
                     std::set(names.begin(), names.end()).size() == names.size() && table.warnings.empty();
  Problem problem = problem_from_array<double>(text.name, table.shape, table.values, table.warnings, options);
  if (named) problem.names = std::move(names);
  return problem;
}

Problem read_npy_matrix(const io::Input& input, const ReadOptions& options) {
  const io::StoredArray array = io::parse_npy(input);
  if (array.element != io::Element::i8) {
    return problem_from_array<double>(input.name, array.shape, array.decode<double>(input.name), {}, options);
  }
  // Bytes are used where they lie, in either order: every kind of matrix means what its transpose does.
  array.check_length(input.name);
  const std::span bytes(reinterpret_cast<const std::int8_t*>(array.data.data()), io::count_elements(array.shape));
  return problem_from_array(input.name, array.shape, bytes, {}, options);
}

}  // namespace libgpu::ising
