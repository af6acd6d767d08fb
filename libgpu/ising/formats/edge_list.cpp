// Lists of pairs with no size line: edge lists, and dimod's COO.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "libgpu/io/letters.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/ising/formats/readers.hpp"
#include "libgpu/ising/formats/term_list.hpp"

namespace libgpu::ising {
namespace {

/// Numbers names as they come, then renumbers them in sorted order, so that the order of edges does not matter.
class Vertices {
 public:
  std::int32_t number_of(const io::Records& record, Index field) {
    if (field >= record.size() || record[field].empty()) record.refuse("a vertex is missing");
    const std::optional<Index> integer = record.try_integer(field);
    std::string name = integer ? std::to_string(*integer) : record.text(field);
    const auto [entry, added] = numbers_.try_emplace(name, static_cast<std::int32_t>(names_.size()));
    if (added) {
      if (!integer) look_for_slips(record, name);
      names_.push_back(std::move(name));
      integers_.push_back(integer);
    }
    return entry->second;
  }

  /// Sets the list's size and final numbers. Returns the names, or none where the vertices are plain indices.
  std::vector<std::string> settle(TermList& list) const {
    const Index count = std::ssize(names_);
    std::vector<std::int32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::vector<std::string> composed(count);  // So that the encoding of accents does not matter either.
    std::ranges::transform(names_, composed.begin(), io::composed);
    std::ranges::sort(order, {}, [&](std::int32_t v) { return std::tie(integers_[v], composed[v], names_[v]); });
    const std::optional<Index> lowest = integers_[order.front()];
    const std::optional<Index> highest = integers_[order.back()];
    const Index texts = std::ranges::count(integers_, std::optional<Index>());
    if (texts > 0 && 4 * texts < count) {
      list.warnings.push_back(
          fmt::format("{}:{}: most vertices are numbers, but {} of them, such as this one, were taken as names",
                      list.name, first_text_line_, texts));
    }

    if (!slip_.empty()) list.warnings.push_back(slip_);

    // Small integers are indices, and gaps are vertices without edges. Large ones are identifiers.
    const bool indices = lowest && highest && *lowest >= 0 && *highest < (4 * count) + 64;
    const Index base = indices && *lowest > 0 ? 1 : 0;
    std::vector<std::int32_t> settled(count);
    std::vector<std::string> names;
    for (std::int32_t rank = 0; rank < count; ++rank) {
      const std::int32_t vertex = order[rank];
      settled[vertex] = indices ? static_cast<std::int32_t>(integers_[vertex].value_or(0) - base) : rank;
      if (!indices) names.push_back(names_[vertex]);
    }
    for (Term& term : list.terms) term = {settled[term.row], settled[term.column], term.weight};
    list.variables = indices ? *highest + 1 - base : count;
    return names;
  }

 private:
  /// Names are taken exactly as written, but the first that looks like a mistake is pointed out.
  void look_for_slips(const io::Records& record, const std::string& name) {
    if (first_text_line_ == 0) first_text_line_ = record.line();
    const auto [twin, added] = folded_.try_emplace(io::fold(name), names_.size());
    if (!slip_.empty() || (added && !io::is_number(name))) return;
    slip_ =
        fmt::format("{}:{}: {} was taken as a vertex of its own, {}", record.name(), record.line(), io::quoted(name),
                    added ? "though it looks like a weight" : "apart from " + io::quoted(names_[twin->second]));
  }

  std::unordered_map<std::string, std::size_t> folded_;
  std::string slip_;
  std::unordered_map<std::string, std::int32_t> numbers_;
  std::vector<std::string> names_;
  std::vector<std::optional<Index>> integers_;
  Index first_text_line_ = 0;
};

/// NetworkX writes attributes as a Python dictionary, such as {} or {'weight': 2}.
bool has_attributes(const io::Records& record) { return record.size() > 2 && record[2].starts_with('{'); }

std::optional<double> weight_attribute(const io::Records& record) {
  std::string attributes;
  for (Index field = 2; field < record.size(); ++field) attributes.append(record[field]).append(" ");
  std::ranges::replace(attributes, '"', '\'');
  std::ranges::replace(attributes, 'W', 'w');
  constexpr std::string_view key = "'weight':";
  const std::size_t found = attributes.find(key);
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = attributes.find_first_not_of(' ', found + key.size());
  std::string_view rest = std::string_view(attributes).substr(std::min(start, attributes.size()));
  if (rest.starts_with("np.")) rest.remove_prefix(rest.find('(') + 1);
  const std::optional<double> weight = io::parse_number(rest.substr(0, rest.find_first_of(",}) ")));
  if (!weight || !std::isfinite(*weight)) record.refuse("the weight {} is not a finite number", io::quoted(rest));
  return weight;
}

/// Empty if the edge has none.
std::optional<double> weight_of(const io::Records& record, const EdgeColumns& columns) {
  if (has_attributes(record)) return weight_attribute(record);
  if (record.size() > columns.count) {
    record.refuse("an edge has {} values at most, but this line has {}; --format names another format", columns.count,
                  record.size());
  }
  if (columns.weight >= record.size() || record[columns.weight].empty()) return std::nullopt;
  return record.finite(columns.weight, "the weight");
}

}  // namespace

Problem read_edge_list(const io::Text& text, const ReadOptions& options) {
  TermList list(text.name);
  Vertices vertices;
  Index unweighted = 0;
  bool other_attributes = false;
  io::Records records(text);
  for (const EdgeColumns columns = move_to_first_edge(records, list.warnings); records.valid(); records.next()) {
    const std::optional<double> weight = weight_of(records, columns);
    list.terms.push_back(
        {vertices.number_of(records, columns.from), vertices.number_of(records, columns.to), weight.value_or(1)});
    if (!weight) ++unweighted;
    other_attributes = other_attributes || (!weight && has_attributes(records) && records[2] != "{}");
  }
  if (list.terms.empty()) fail(Status::bad_file, "{}: there are no edges in it", text.name);
  if (other_attributes || (unweighted > 0 && unweighted < std::ssize(list.terms))) {
    list.warn(fmt::format("{} of {} edges have no weight, and were given 1", unweighted, list.terms.size()));
  }
  std::vector<std::string> names = vertices.settle(list);
  const Kind kind = choose_kind(options, list.loops() > 0 && unweighted == 0, text.name, list.warnings);
  if (kind == Kind::maxcut && list.drop_mirror_images()) {
    list.warn("every edge is listed in both directions, and was taken once");
  }
  Problem problem = std::move(list).finish(kind, options);
  problem.names = std::move(names);
  return problem;
}

Problem read_coo(const io::Text& text, const ReadOptions& options) {
  const std::optional<Kind> declared = declared_vartype(text);
  if (declared && options.kind && *declared != *options.kind) {
    fail(Status::bad_file, "{}: its vartype says that it is {}, but --problem is {}", text.name, name_of(*declared),
         name_of(*options.kind));
  }
  const std::optional<Kind> kind = declared ? declared : options.kind;
  if (!kind) {
    fail(Status::bad_file,
         "{}: it does not say whether its variables are 0/1 or spins; pass --problem qubo or --problem ising",
         text.name);
  }
  TermList list(text.name);
  io::Records records(text);
  if (move_to_first_edge(records, list.warnings).weight != 2) records.refuse("the columns must be `i j bias`");
  for (; records.valid(); records.next()) {
    if (records.size() != 3) records.refuse("`i j bias` was expected, but this line has {} values", records.size());
    for (const Index field : {0, 1}) {
      const Index variable = records.count(field, "a variable");
      if (variable >= list.variables) list.grow_to(records, variable + 1);
    }
    list.add(records, 0, 0, records.finite(2, "the bias"));
  }
  if (!list.terms.empty() &&
      std::ranges::none_of(list.terms, [](const Term& t) { return t.row == 0 || t.column == 0; })) {
    list.warn("variable 0 has no terms; if the variables are numbered from 1, pass --format edges");
  }
  return std::move(list).finish(*kind, options);
}

}  // namespace libgpu::ising
