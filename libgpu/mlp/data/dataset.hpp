// Samples as they were given, before anything is learnt from them.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/dates.hpp"
#include "libgpu/mlp/data/column.hpp"

namespace libgpu::mlp {

using Rows = std::vector<Index>;
using Warnings = std::vector<std::string>;

/// Stands for a row in which every cell is missing.
constexpr Index empty_row = -1;
/// These stand for a class or a level: of a cell that is missing, and of one that the model does not know.
constexpr std::int32_t no_label = -1;
constexpr std::int32_t unknown_class = -2;

/// Adds a warning unless it is there already.
void add_warning(Warnings& warnings, std::string text);

template <class... Args>
void warn(Warnings& warnings, fmt::format_string<Args...> text, Args&&... args) {
  add_warning(warnings, fmt::format(text, std::forward<Args>(args)...));
}

/// Row-major; NaN is missing. Values stay as wide as they were given, since rounding must follow scaling.
using Matrix = std::variant<std::vector<float>, std::vector<double>>;

/// A table, or else a matrix of numbers.
struct Dataset {
  std::string name;
  Index rows = 0;
  Index width = 0;
  std::vector<Column> columns;
  std::vector<Index> lines;  ///< The line number of each row, if the table came from a file.
  /// For each row of empty cells within the file, how many other rows are above it. Only predictions count such rows.
  Rows empty_rows;
  Decimal usual_decimal = Decimal::point;             ///< The usual mark beside this table's separator.
  io::DateOrder date_order = io::DateOrder::unknown;  ///< As the user gave it, as is the next.
  Rows label_columns;                                 ///< There are several only for regression.
  std::optional<Index> weight_column;
  Rows kept_columns;  ///< Predictions carry these along.
  Matrix matrix;
  std::vector<std::string> matrix_names;  ///< The matrix's column names, or empty.
  bool images = false;
  std::optional<Column> labels;  ///< Given apart from the features.
  bool has_test_part = false;    ///< It came from a folder that also holds test data.
  Warnings warnings;

  [[nodiscard]] bool is_table() const { return !columns.empty(); }
  /// A table's own column, or a matrix's copied into `spare`.
  [[nodiscard]] const Column& column(Index index, Column& spare) const;
  /// Empty if it has none.
  [[nodiscard]] std::string name_of(Index column) const;
  /// How many columns at the start are an index. A frame gains one each time that it is saved and read back.
  [[nodiscard]] Index index_columns() const;
  // For messages.
  [[nodiscard]] std::string place_of(Index row) const;
  [[nodiscard]] std::string title_of(Index column) const;
};

/// Refuses a matrix that is empty, too long or holds an infinity.
Dataset matrix_dataset(std::string name, Index rows, Index width, Matrix values);
/// Copies a caller's arrays. The labels may be empty. T is float, double or Index.
template <class T>
Dataset dataset_from(Index rows, Index width, std::span<const T> values, std::span<const Index> labels);
/// A caller's labels, which may be empty.
std::optional<Column> labels_from(std::span<const Index> labels);
/// Refuses a number of labels that differs from the number of rows. `source` names the labels in the message.
void attach_labels(Dataset& data, Column labels, const std::string& source);

}  // namespace libgpu::mlp
