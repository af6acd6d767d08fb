// Lists of pairs with no size line: edge lists, and dimod's COO.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "libgpu/io/letters.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/ising/formats/edge_layout.hpp"
#include "libgpu/ising/formats/readers.hpp"
#include "libgpu/ising/formats/term_list.hpp"
#include "libgpu/ising/variable_order.hpp"

namespace libgpu::ising {
namespace {

/// Numbers names as they come, then renumbers them in sorted order, so that the order of edges does not matter.
class Vertices {
 public:
  std::int32_t number_of(const io::Records& record, Index field) {
    if (field >= record.size() || record[field].empty()) record.refuse("a vertex is missing");
    const std::optional<Index> integer = record.try_integer(field);
    // 7 and 7.0 are one vertex, but 0451 may be another than 451, and float64 rounds long identifiers.
    const std::string_view written = record[field];
    const bool digits = written.find_first_not_of("0123456789") == std::string_view::npos;
    const bool as_typed = !integer || (digits && (written[0] == '0' || written.size() > 15));
    std::string name = as_typed ? record.text(field) : std::to_string(*integer);
    // The encoding of its accents does not make another name.
    const auto [entry, added] =
        numbers_.try_emplace(io::is_ascii(name) ? name : io::composed(name), static_cast<std::int32_t>(names_.size()));
    if (added) {
      if (!integer && !digits) look_for_typos(record, name);
      names_.push_back(std::move(name));
      integers_.push_back(integer);
    }
    return entry->second;
  }

  /// Refuses a name that may be a mistake, since it would silently make another graph.
  void refuse_typos() const {
    const Index texts = std::ssize(folded_);
    const std::string& doubt = texts > 0 && 4 * texts < std::ssize(names_) ? first_text_ : first_typo_;
    if (!doubt.empty()) fail(Status::bad_file, "{}; mend it, or pass --format edges to take names as typed", doubt);
  }

  /// Sets the list's size and final numbers. Returns the names, or none where the vertices are plain indices.
  std::vector<std::string> settle(TermList& list) const {
    const Index count = std::ssize(names_);
    std::vector<std::optional<Index>> sorted = integers_;
    std::ranges::sort(sorted);
    // Small integers are indices, and gaps are vertices without edges. Large ones are identifiers.
    const bool indices =
        sorted.front() >= 0 && sorted.back() < (4 * count) + 64 && std::ranges::adjacent_find(sorted) == sorted.end();
    const Index base = indices && sorted.front() > 0 ? 1 : 0;
    const VariableOrder order = indices ? VariableOrder() : VariableOrder::by_name(names_);
    const auto settled = [&](std::int32_t vertex) {
      return static_cast<std::int32_t>(indices ? *integers_[vertex] - base : order.place_of(vertex));
    };
    for (Term& term : list.terms) term = {settled(term.row), settled(term.column), term.weight};
    list.variables = indices ? *sorted.back() + 1 - base : count;
    std::vector<std::string> names(indices ? 0 : count);
    for (std::int32_t vertex = 0; vertex < std::ssize(names); ++vertex) names[settled(vertex)] = names_[vertex];
    return names;
  }

 private:
  void look_for_typos(const io::Records& record, const std::string& name) {
    const auto vertex = [&] {
      return fmt::format("{}:{}: the vertex {}", record.name(), record.line(), io::quoted(name));
    };
    if (first_text_.empty()) first_text_ = vertex() + " stands among numbers";
    const auto [twin, added] = folded_.try_emplace(io::fold(name), names_.size());
    if (!first_typo_.empty()) return;
    if (!added) first_typo_ = vertex() + " is spelt almost as " + io::quoted(names_[twin->second]) + " is";
    if (io::is_number(name) && name.find_first_of(".,") != std::string::npos)
      first_typo_ = vertex() + " looks like a weight";
  }

  std::unordered_map<std::string, std::size_t> folded_;
  std::string first_text_;
  std::string first_typo_;
  std::unordered_map<std::string, std::int32_t> numbers_;
  std::vector<std::string> names_;
  std::vector<std::optional<Index>> integers_;
};

/// Reads the edges' weights, and refuses a list that leaves them in doubt.
class Weights {
 public:
  explicit Weights(const EdgeColumns& columns) : columns_(columns) {}

  double of(const io::Records& record) {
    if (has_attributes(record)) return from_attributes(record);
    // Between commas, #N/A or #f00 is a cell.
    const Index size = record.separator() == ' '
                           ? fields_before_comment(record, std::max(columns_.from, columns_.to) + 1)
                           : record.size();
    if (size > columns_.count) {
      record.refuse(
          "an edge has {} values at most, but this line has {}; pass --columns, or --format for another format",
          columns_.count, record.size());
    }
    const Index column = columns_.weight.value_or(size);
    const bool given = column < size && !record[column].empty();
    (given ? with_ : without_) = record.line();
    if (with_ > 0 && without_ > 0) {
      fail(Status::bad_file,
           "{}:{}: this edge has no weight, but that on line {} has one; write it, or leave all weights out with "
           "--columns",
           record.name(), without_, with_);
    }
    return given ? record.finite(column, "the weight") : 1;
  }

  [[nodiscard]] bool any() const { return with_ > 0; }
  void finish() const {
    if (!any() && !other_attribute_.empty()) fail(Status::bad_file, "{}", other_attribute_);
  }

 private:
  /// As in NetworkX, an edge without the attribute weighs 1.
  double from_attributes(const io::Records& record) {
    std::string attributes;
    for (Index field = 2; field < record.size(); ++field) attributes.append(record[field]).append(" ");
    std::ranges::replace(attributes, '"', '\'');
    std::ranges::transform(attributes, attributes.begin(),
                           [](char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; });
    const auto value_after = [&](std::size_t colon) {
      std::string_view rest = std::string_view(attributes).substr(colon + 1);
      rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ')));
      if (rest.starts_with("np.")) rest.remove_prefix(rest.find('(') + 1);
      return rest.substr(0, rest.find_first_of(",}) "));
    };
    const std::string key = "'" + columns_.weight_attribute + "':";
    if (const std::size_t found = attributes.find(key); found != std::string::npos) {
      const std::string_view written = value_after(found + key.size() - 1);
      const std::optional<double> weight = io::parse_number(written);
      if (!weight || !std::isfinite(*weight))
        record.refuse("the weight {} is not a finite number", io::quoted(written));
      with_ = record.line();
      return *weight;
    }
    const bool matters = other_attribute_.empty() && !columns_.weight_attribute.empty();
    for (std::size_t colon = 0; matters && (colon = attributes.find(':', colon + 1)) != std::string::npos;) {
      if (!columns_.chosen && !io::is_number(value_after(colon))) continue;
      other_attribute_ = fmt::format(
          "{}:{}: no edge has the attribute '{}'; pass --columns 0,1,NAME for another, or --columns 0,1 for weights of "
          "1",
          record.name(), record.line(), columns_.weight_attribute);
    }
    return 1;
  }

  const EdgeColumns& columns_;
  Index with_ = 0;  ///< The latest line with a weight, and without one.
  Index without_ = 0;
  std::string other_attribute_;  ///< The error for a number that could be the weight, if no edge turns out to have one.
};

[[noreturn]] void ask_for_kind(const io::Text& text, const char* cause) {
  fail(Status::bad_file, "{}: {}; pass --problem qubo or --problem ising, or --problem maxcut for a graph", text.name,
       cause);
}

}  // namespace

Problem read_edge_list(const io::Text& text, const ReadOptions& options) {
  TermList list(text.name);
  Vertices vertices;
  EdgeLines lines(text, options, list.warnings);
  const EdgeColumns& columns = lines.columns();
  Weights weights(columns);
  for (const io::Records& record = lines.record(); record.valid(); lines.next()) {
    const double weight = weights.of(record);
    list.terms.push_back({vertices.number_of(record, columns.from), vertices.number_of(record, columns.to), weight});
  }
  if (list.terms.empty()) fail(Status::bad_file, "{}: there are no edges in it", text.name);
  weights.finish();
  if (!options.format_is_named()) vertices.refuse_typos();
  std::vector<std::string> names = vertices.settle(list);
  if (!options.kind && weights.any() && list.loops() > 0) {
    ask_for_kind(text, "it has weights on pairs of a variable with itself, and nothing says what they mean");
  }
  if (!options.kind && columns.heads_terms) ask_for_kind(text, "its header is that of a list of terms");
  const Kind kind = options.kind.value_or(Kind::maxcut);
  if (kind == Kind::maxcut && list.drop_mirror_images()) {
    list.warn("every edge is listed in both directions, and was taken once");
  }
  Problem problem = std::move(list).finish(kind, options);
  problem.names = std::move(names);
  return problem;
}

Problem read_coo(const io::Text& text, const ReadOptions& options) {
  if (!options.kind) ask_for_kind(text, "it does not say whether its variables are 0/1 or spins");
  TermList list(text.name);
  EdgeLines lines(text, options, list.warnings);
  const io::Records& record = lines.record();
  const EdgeColumns& columns = lines.columns();
  if (columns.from != 0 || columns.to != 1 || columns.weight != 2) {
    record.refuse("the columns must be `i j bias`; --format edges takes them in any order");
  }
  for (; record.valid(); lines.next()) {
    if (fields_before_comment(record, 3) != 3)
      record.refuse("`i j bias` was expected, but this line has {} values", record.size());
    for (const Index field : {0, 1}) {
      const Index variable = record.count(field, "a variable");
      if (variable >= list.variables) list.grow_to(record, variable + 1);
    }
    list.add(record, 0, 0, record.finite(2, "the bias"));
  }
  if (!list.terms.empty() &&
      std::ranges::none_of(list.terms, [](const Term& t) { return t.row == 0 || t.column == 0; })) {
    list.warn("variable 0 has no terms; if the variables are numbered from 1, pass --format edges");
  }
  return std::move(list).finish(*options.kind, options);
}

}  // namespace libgpu::ising
