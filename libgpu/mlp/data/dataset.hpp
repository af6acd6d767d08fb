// Samples as they were given, before anything is learnt from them.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/fail.hpp"

namespace libgpu::mlp {

using Rows = std::vector<Index>;
using Warnings = std::vector<std::string>;

/// Adds a warning unless it is there already.
void add_warning(Warnings& warnings, std::string text);

template <class... Args>
void warn(Warnings& warnings, fmt::format_string<Args...> text, Args&&... args) {
  add_warning(warnings, fmt::format(text, std::forward<Args>(args)...));
}

/// Each cell is a number, a word or missing.
struct Column {
  std::string name;
  std::vector<double> numbers;      ///< NaN where there is none.
  std::vector<std::int32_t> codes;  ///< Places in `words`, or -1. Empty if there are no words.
  std::vector<std::string> words;
  std::map<double, std::string> spellings;  ///< Of numbers with leading zeros.
  bool is_category = false;                 ///< The user has said so.
  bool is_ignored = false;

  [[nodiscard]] bool is_word(Index row) const { return !codes.empty() && codes[row] >= 0; }
  [[nodiscard]] bool is_missing(Index row) const { return std::isnan(numbers[row]) && !is_word(row); }
  /// The cell as a category, so that 3 and 3.0 are one; empty if it is missing.
  [[nodiscard]] std::string key(Index row) const;
  /// Whether it is a table's index: distinct integers, from 0 or 1 without a gap unless it is headed as one.
  [[nodiscard]] bool numbers_its_rows() const;
  /// How often each key occurs.
  [[nodiscard]] std::map<std::string, Index> tally(std::span<const Index> rows) const;
};

/// A table, or else a matrix of numbers.
struct Dataset {
  std::string name;
  Index rows = 0;
  Index width = 0;
  std::vector<Column> columns;
  std::vector<Index> lines;               ///< Of a table's rows.
  std::optional<Index> label_column;      ///< As the user gave it.
  std::vector<float> matrix;              ///< Row-major; NaN is missing.
  std::vector<std::string> matrix_names;  ///< Of its columns, or none.
  bool images = false;
  std::optional<Column> labels;  ///< Given apart from the features.
  bool has_test_part = false;    ///< It came from a folder that also holds test data.
  Warnings warnings;

  [[nodiscard]] bool is_table() const { return !columns.empty(); }
  [[nodiscard]] double number(Index row, Index column) const {
    return is_table() ? columns[column].numbers[row] : matrix[(row * width) + column];
  }
  /// Empty if it has none.
  [[nodiscard]] std::string name_of(Index column) const;
  // For messages.
  [[nodiscard]] std::string place_of(Index row) const;
  [[nodiscard]] std::string title_of(Index column) const;
};

/// Refuses a matrix that is empty, too long or holds an infinity.
Dataset matrix_dataset(std::string name, Index rows, Index width, std::vector<float> values);
/// Copies a caller's arrays. The labels may be empty.
Dataset dataset_from(Index rows, Index width, std::span<const float> values, std::span<const Index> labels);
/// Refuses another count than that of the rows. `source` names them.
void attach_labels(Dataset& data, Column labels, const std::string& source);

}  // namespace libgpu::mlp
