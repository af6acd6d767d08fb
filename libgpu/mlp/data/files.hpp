// Reading samples and labels; docs/formats.md lists the forms.
#pragma once

#include "libgpu/io/text.hpp"
#include "libgpu/mlp/data/dataset.hpp"

namespace libgpu::mlp {

/// The values are those of gpu_mlp_header.
enum class Header : std::uint8_t { automatic, present, absent };

/// A column is a name, a number from 0 or from the end, "first" or "last". Lists of them are separated by commas.
struct ReadOptions {
  std::optional<std::string> labels_path;
  std::optional<std::string> label_column;
  std::string category_columns;
  std::string ignored_columns;
  Header header = Header::automatic;
  bool test_part = false;  ///< Of a folder, where it has one.
};

Dataset read_dataset(const std::string& path, const ReadOptions& options);

// table.cpp
Dataset read_table_dataset(const io::Text& text, const ReadOptions& options);
/// One label a line, or all on one. A line more than `expected` is a header.
Column read_text_labels(const io::Text& text, Index expected);

}  // namespace libgpu::mlp
