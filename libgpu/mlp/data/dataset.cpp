#include "libgpu/mlp/data/dataset.hpp"

#include <algorithm>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::mlp {

void add_warning(Warnings& warnings, std::string text) {
  if (std::ranges::find(warnings, text) == warnings.end()) warnings.push_back(std::move(text));
}

std::string Column::key(Index row) const {
  if (is_word(row)) return words[codes[row]];
  if (std::isnan(numbers[row])) return {};
  if (const auto spelt = spellings.find(numbers[row]); spelt != spellings.end()) return spelt->second;
  const auto whole = io::as_integer(numbers[row]);
  return whole ? std::to_string(*whole) : fmt::format("{}", numbers[row]);
}

bool Column::numbers_its_rows() const {
  constexpr std::size_t fewest = 8;
  if (numbers.size() < fewest || !std::ranges::all_of(numbers, [](double value) { return io::as_integer(value) >= 0; }))
    return false;
  std::vector<double> sorted = numbers;
  std::ranges::sort(sorted);
  const std::string heading = io::fold(name);
  const bool headed = heading == "index" || heading == "unnamed: 0" || heading == "id" || heading == "#";
  return std::ranges::adjacent_find(sorted) == sorted.end() &&
         (headed || sorted.back() <= static_cast<double>(sorted.size()));
}

std::map<std::string, Index> Column::tally(std::span<const Index> rows) const {
  std::map<std::string, Index> counts;
  for (const Index row : rows) {
    if (!is_missing(row)) ++counts[key(row)];
  }
  return counts;
}

std::string Dataset::place_of(Index row) const {
  return is_table() ? fmt::format("{}:{}", name, lines[row]) : fmt::format("{}: sample {}", name, row);
}

std::string Dataset::name_of(Index column) const {
  if (is_table()) return columns[column].name;
  return matrix_names.empty() ? std::string() : matrix_names[column];
}

std::string Dataset::title_of(Index column) const {
  return "column " + (name_of(column).empty() ? std::to_string(column) : io::quoted(name_of(column)));
}

Dataset matrix_dataset(std::string name, Index rows, Index width, std::vector<float> values) {
  if (rows == 0 || width == 0) fail(Status::bad_file, "{}: there are {} samples of {} features", name, rows, width);
  Dataset data;
  data.name = std::move(name);
  data.rows = rows;
  data.width = width;
  const auto infinite = std::ranges::find_if(values, [](float value) { return std::isinf(value); });
  if (const Index at = infinite - values.begin(); infinite != values.end()) {
    fail(Status::bad_file, "{}: feature {} is infinite; a missing value is NaN", data.place_of(at / width), at % width);
  }
  data.matrix = std::move(values);
  return data;
}

Dataset dataset_from(Index rows, Index width, std::span<const float> values, std::span<const Index> labels) {
  require_host_memory(static_cast<double>(values.size_bytes()), "the samples");
  constexpr Index largest = Index{1} << 53;
  for (const Index label : labels) require(label >= -largest && label <= largest, "the label {} is beyond 2^53", label);
  try {
    Dataset data = matrix_dataset("the data", rows, width, {values.begin(), values.end()});
    if (!labels.empty()) data.labels.emplace().numbers.assign(labels.begin(), labels.end());
    return data;
  } catch (const Error& error) {
    throw Error(Status::bad_argument, error.what());
  }
}

void attach_labels(Dataset& data, Column labels, const std::string& source) {
  if (std::ssize(labels.numbers) != data.rows) {
    fail(Status::bad_file, "{} has {} samples, but {} has {} labels", data.name, data.rows, source,
         labels.numbers.size());
  }
  data.labels = std::move(labels);
}

}  // namespace libgpu::mlp
