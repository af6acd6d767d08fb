// Samples a text table's rows, in order to tell its comments, titles and header from its data.
#pragma once

#include <unordered_map>

#include "libgpu/io/header.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::mlp {

/// Whether the line has the separator of its file, or tabs. Any other line is split at its spaces.
bool is_delimited(const io::Records& record);

/// Whether a heading of one word stands above lines of text, and not as a title above a table. Text falls into uneven
/// numbers of cells, or has only spaces between them and no column of numbers.
bool is_one_column_of_text(io::Records records);

/// What the first thousand rows show. It borrows the text.
class Survey {
 public:
  /// The cursor must keep comments.
  explicit Survey(io::Records records);

  [[nodiscard]] Index width() const { return std::ssize(columns_); }
  [[nodiscard]] bool fits(const io::Records& record) const {
    return record.size() <= width() && record.cells() >= width();
  }
  /// Whether a line starts as a comment does, and lacks the shape of the rows.
  [[nodiscard]] bool is_comment(const io::Records& record) const;
  /// Whether a record above the data is a title or a header.
  [[nodiscard]] io::RowRole judge(const io::Records& record, bool below_a_header) const;
  /// Whether the header is R's, which has no heading for a first column of row names.
  [[nodiscard]] bool heads_named_rows(const io::Records& record) const;
  /// NumPy writes "# x y" above columns that spaces separate.
  [[nodiscard]] bool is_marked_header(const io::Records& record) const;

 private:
  struct Profile {
    std::vector<double> numbers;  ///< The plain ones, sorted.
    Index formatted = 0;          ///< Dates, and numbers with a unit.
    Index word_count = 0;
    std::unordered_map<std::string_view, Index> words;

    void add(std::string_view cell);
    [[nodiscard]] Index values() const { return std::ssize(numbers) + formatted; }
    [[nodiscard]] bool holds_values() const { return values() >= word_count; }
    /// Whether one of its numbers is further from all the others than they are from each other.
    [[nodiscard]] bool is_outlier(double number) const;
    /// Whether one of its words never comes again, although all its other words come many times.
    [[nodiscard]] bool is_stray(std::string_view word) const;
  };
  struct Evidence;

  [[nodiscard]] Evidence evidence_of(const io::Records& record) const;
  [[nodiscard]] io::RowRole judge_with_numbers(const io::Records& record, const Evidence& seen) const;

  Index rows_ = 0;
  std::vector<Profile> columns_;
};

}  // namespace libgpu::mlp
