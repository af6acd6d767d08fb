// Files with `c` comments and a `p` line: qbsolv's .qubo and DIMACS graphs.
#include <algorithm>
#include <tuple>

#include "libgpu/io/table.hpp"
#include "libgpu/ising/formats/readers.hpp"
#include "libgpu/ising/formats/term_list.hpp"

namespace libgpu::ising {
namespace {

io::Records find_program_line(const io::Text& text, TermList& list, Index fields, std::string_view form) {
  io::Records records(text, 'c');
  while (records.next() && records[0] != "p") {
    if (records[0] == "e" || records.all_numbers()) records.refuse("data comes before the line `{}`", form);
    list.warnings.push_back(io::skipped_line_warning(records));
  }
  if (!records.valid()) fail(Status::bad_file, "{}: it has no line `{}`", text.name, form);
  if (records.size() != fields) records.refuse("`{}` was expected, but this line has {} words", form, records.size());
  return records;
}

/// A DIMACS graph has no parallel edges, so a pair that comes again is the same edge.
void drop_repeats(TermList& list) {
  for (Term& term : list.terms) {
    if (term.row > term.column) std::swap(term.row, term.column);
  }
  const auto pair_of = [](const Term& term) { return std::tie(term.row, term.column); };
  std::ranges::sort(list.terms, {}, pair_of);
  const auto clash = std::ranges::adjacent_find(
      list.terms, [&](const Term& a, const Term& b) { return pair_of(a) == pair_of(b) && a.weight != b.weight; });
  if (clash != list.terms.end()) {
    fail(Status::bad_file, "{}: the edge {} {} is listed with two different weights", list.name, clash->row + 1,
         clash->column + 1);
  }
  list.terms.erase(std::ranges::unique(list.terms, {}, pair_of).begin(), list.terms.end());
}

}  // namespace

Problem read_qbsolv(const io::Text& text, const ReadOptions& options) {
  TermList list(text.name);
  io::Records records = find_program_line(text, list, 6, "p qubo topology variables diagonals couplers");
  if (options.kind && *options.kind != Kind::qubo) {
    records.refuse("this file says that it is a QUBO, but --problem is {}", name_of(*options.kind));
  }
  list.read_size(records, 3);
  const Index promised = records.count(4, "the number of diagonals") + records.count(5, "the number of couplers");
  const Index header_line = records.line();
  while (records.next()) {
    if (records.size() != 3) records.refuse("`i j weight` was expected, but this line has {} values", records.size());
    list.add(records, 0, 0, records.finite(2, "the weight"));
  }
  if (std::ssize(list.terms) < promised) {
    records.refuse("the file is cut short: line {} promises {} entries, and it ends after {}", header_line, promised,
                   list.terms.size());
  }
  if (std::ssize(list.terms) > promised) {
    list.warn(
        fmt::format("the header promises {} entries, but there are {}; all were used", promised, list.terms.size()));
  }
  return std::move(list).finish(Kind::qubo, options);
}

Problem read_dimacs(const io::Text& text, const ReadOptions& options) {
  TermList list(text.name);
  io::Records records = find_program_line(text, list, 4, "p edge vertices edges");
  if (records[1] == "cnf" || records[1] == "wcnf") records.refuse("this is a SAT formula, not a graph");
  list.read_size(records, 2);
  const Index promised = records.count(3, "the number of edges");
  Index weighted_vertices = 0;
  while (records.next()) {
    if (records[0] == "n") {
      ++weighted_vertices;
      continue;
    }
    if ((records[0] != "e" && records[0] != "a") || records.size() < 3 || records.size() > 4) {
      records.refuse("`e u v` or `e u v weight` was expected");
    }
    list.add(records, 1, 1, records.size() == 4 ? records.finite(3, "the weight") : 1);
  }
  if (weighted_vertices > 0) list.warn(fmt::format("{} vertex weights were ignored", weighted_vertices));

  // Headers count lines, edges or both directions of each, and are often simply wrong.
  const Index lines = std::ssize(list.terms);
  drop_repeats(list);
  const Index edges = std::ssize(list.terms);
  const bool explained = promised == lines || promised == edges || promised == 2 * edges;
  // Published graphs are a few edges short of their headers. More than that is a file that was cut short.
  if (!explained && 10 * static_cast<double>(lines) < 9 * static_cast<double>(promised) && !options.format_is_named()) {
    records.refuse("the file is cut short: it promises {} edges, and ends after {}; --format dimacs takes it as it is",
                   promised, lines);
  }
  if (!explained) {
    list.warn(
        fmt::format("the header promises {} edges, but there are {}; check that the file is whole", promised, edges));
  }
  return std::move(list).finish(options.kind.value_or(Kind::maxcut), options);
}

}  // namespace libgpu::ising
