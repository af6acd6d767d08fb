#include "libgpu/mlp/data/dataset.hpp"

#include <algorithm>
#include <limits>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::mlp {

void add_warning(Warnings& warnings, std::string text) {
  if (std::ranges::find(warnings, text) == warnings.end()) warnings.push_back(std::move(text));
}

const Column& Dataset::column(Index index, Column& spare) const {
  if (is_table()) return columns[index];
  std::vector<double> numbers(rows);
  std::visit(
      [&](const auto& values) {
        for (Index row = 0; row < rows; ++row) numbers[row] = values[(row * width) + index];
      },
      matrix);
  return spare = Column(std::move(numbers));
}

std::string Dataset::place_of(Index row) const {
  return lines.empty() ? fmt::format("{}: sample {}", name, row) : fmt::format("{}:{}", name, lines[row]);
}

std::string Dataset::name_of(Index column) const {
  if (is_table()) return columns[column].name;
  return matrix_names.empty() ? std::string() : matrix_names[column];
}

Index Dataset::index_columns() const {
  bool among_capitals = false;
  for (Index index = 0; index < width; ++index) {
    const std::string heading = name_of(index);
    among_capitals = among_capitals || (heading.size() == 1 && heading >= "A" && heading <= "Z" && heading != "X");
  }
  for (Index index = 0; index < width; ++index) {
    if (name_of(index).empty() && (index > 0 || lines.empty())) return index;
    Column spare;
    const Column& candidate = column(index, spare);
    spare.name = name_of(index);
    if (!candidate.numbers_its_rows(among_capitals)) return index;
  }
  return width;
}

std::string Dataset::title_of(Index column) const {
  return "column " + (name_of(column).empty() ? std::to_string(column) : io::quoted(name_of(column)));
}

Dataset matrix_dataset(std::string name, Index rows, Index width, Matrix values) {
  if (rows == 0 || width == 0) fail(Status::bad_file, "{}: there are {} samples of {} features", name, rows, width);
  Dataset data;
  data.name = std::move(name);
  data.rows = rows;
  data.width = width;
  std::visit(
      [&](const auto& all) {
        const auto large =
            std::ranges::find_if(all, [](auto value) { return std::abs(value) > std::numeric_limits<float>::max(); });
        if (const Index at = large - all.begin(); large != all.end()) {
          fail(Status::bad_file, "{}: feature {} is infinite or too large for float32; a missing value is NaN",
               data.place_of(at / width), at % width);
        }
      },
      values);
  data.matrix = std::move(values);
  return data;
}

std::optional<Column> labels_from(std::span<const Index> labels) {
  constexpr Index largest = Index{1} << 53;
  for (const Index label : labels) require(label >= -largest && label <= largest, "the label {} is beyond 2^53", label);
  return labels.empty() ? std::nullopt : std::optional(Column({labels.begin(), labels.end()}));
}

template <class T>
Dataset dataset_from(Index rows, Index width, std::span<const T> values, std::span<const Index> labels) {
  using Stored = std::conditional_t<std::is_same_v<T, float>, float, double>;
  require_host_memory(static_cast<double>(values.size_bytes()), "the samples");
  try {
    Dataset data = matrix_dataset("the data", rows, width, std::vector<Stored>(values.begin(), values.end()));
    data.labels = labels_from(labels);
    return data;
  } catch (const Error& error) {
    throw Error(Status::bad_argument, error.what());
  }
}

template Dataset dataset_from(Index, Index, std::span<const float>, std::span<const Index>);
template Dataset dataset_from(Index, Index, std::span<const double>, std::span<const Index>);
template Dataset dataset_from(Index, Index, std::span<const Index>, std::span<const Index>);

void attach_labels(Dataset& data, Column labels, const std::string& source) {
  Rows places = data.empty_rows;
  // The empty rows that a spreadsheet leaves below a table have no labels.
  if (labels.size() != data.rows + std::ssize(places)) std::erase(places, data.rows);
  if (!places.empty() && labels.size() == data.rows + std::ssize(places)) {
    for (Index i = 0; i < std::ssize(places); ++i) places[i] += i;
    labels = labels.without(places);
    warn(data.warnings, "{}: {} rows are empty, so their labels in {} are not used", data.name, places.size(), source);
  }
  if (labels.size() != data.rows) {
    fail(Status::bad_file, "{} has {} samples, but {} has {} labels", data.name, data.rows, source, labels.size());
  }
  data.labels = std::move(labels);
}

}  // namespace libgpu::mlp
