// Reading samples and labels; docs/formats.md lists the forms.
#pragma once

#include "libgpu/io/text.hpp"
#include "libgpu/mlp/data/dataset.hpp"

namespace libgpu::mlp {

/// The values are those of gpu_mlp_header.
enum class Header : std::uint8_t { automatic, present, absent, skipped };

/// A column is a name, a number from 0 or from the end, "first" or "last". Lists of them are separated by commas.
struct ReadOptions {
  std::optional<std::string> labels_path;
  std::optional<std::string> label_column;
  std::string category_columns;
  std::string ignored_columns;
  std::optional<std::string> weight_column;
  std::string kept_columns;
  Header header = Header::automatic;
  bool test_part = false;  ///< Read a folder's test files, if it has them.
  Decimal decimal = Decimal::unknown;
  io::DateOrder date_order = io::DateOrder::unknown;
};

Dataset read_dataset(const std::string& path, const ReadOptions& options);

// table.cpp
Dataset read_table_dataset(const io::Text& text, const ReadOptions& options);
/// One label a line, or all on one. A line more than `expected` is a header.
Column read_text_labels(const io::Text& text, Index expected);

// table_columns.cpp

/// Completes a table whose columns have all their cells: settles its decimal marks, and applies the options. The
/// separator is that of its file, or a comma if it has none.
void finish_table(Dataset& data, char separator, const ReadOptions& options);

/// The values are those of gpu_mlp_column_kind.
enum class ColumnKind : std::uint8_t { number, time, text, category };

/// Copies a caller's table. In a column of text or categories, a value is a place in `words`.
Dataset table_from(Index rows, std::span<const double> values, std::span<const ColumnKind> kinds,
                   std::span<const std::string> words, std::span<const std::string> names, const ReadOptions& options);

}  // namespace libgpu::mlp
