// A table's column. It keeps each cell as it was typed, because only the model knows whether 0451 is a number.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::mlp {

/// The decimal mark. The values are those of gpu_mlp_decimal.
enum class Decimal : std::uint8_t { unknown, point, comma };

/// Whether `text` is one of the usual signs of a missing value, such as NA, null or ?.
bool marks_a_gap(std::string_view text);
/// Whether it is digits with a leading zero, such as 0451.
bool is_zero_padded(std::string_view text);

/// A column's name without its case, or a comment mark before it such as NumPy writes.
std::string loose_name(std::string_view name);
/// Whether a column's name says that it holds the labels, as label, Target or class_label do.
bool names_labels(std::string_view name);

class Column {
 public:
  enum class Cell : std::uint8_t {
    empty,
    number,
    word,      ///< Any other text, which includes dates.
    gap_mark,  ///< NA or the like in a column of numbers. In a column of words it is a word.
  };

  Column() = default;
  /// NaN is an empty cell.
  explicit Column(std::vector<double> values);

  /// Adds a cell of text. finish() must follow the last one.
  void add(std::string_view text, bool quoted = false);
  /// `decimal` overrides the mark that the column's own numbers show.
  void finish(Decimal decimal = Decimal::unknown);
  /// Resolves the `ambiguous` numbers with this decimal mark.
  void settle(Decimal decimal);
  /// A copy of the column without the given rows, which are in ascending order.
  [[nodiscard]] Column without(std::span<const Index> rows) const;

  [[nodiscard]] Index size() const { return std::ssize(numbers); }
  [[nodiscard]] Cell cell(Index row) const { return cells_[row]; }
  [[nodiscard]] bool is_word(Index row) const { return cells_[row] == Cell::word; }
  [[nodiscard]] bool is_missing(Index row) const { return cells_[row] == Cell::empty || cells_[row] == Cell::gap_mark; }
  [[nodiscard]] Index count(Cell kind) const;
  /// The cell as a class or category: as it was typed, but 3.0 and +3 are 3 in a column of whole numbers alone.
  [[nodiscard]] std::string key(Index row) const;
  /// The cell exactly as it was typed.
  [[nodiscard]] std::string text(Index row) const;
  /// How often each key occurs in the cells that are not missing.
  [[nodiscard]] std::map<std::string, Index> tally(std::span<const Index> rows) const;
  /// Whether it is a table's index: distinct integers, under a heading such as id, or from 0 or 1 without a gap.
  /// `among_capitals` says that another heading is such as Y, beside which X is a variable.
  [[nodiscard]] bool numbers_its_rows(bool among_capitals) const;
  /// Whether its numbers are codes, two of which only zeros tell apart: 0451 and 451, or 2.1 and 2.10.
  [[nodiscard]] bool holds_codes() const;

  std::string name;
  std::vector<double> numbers;  ///< NaN where there is none.
  /// The rows, such as 1,200, whose value depends on a decimal mark that is not settled, and their values with a
  /// decimal comma. `numbers` has their values with a point.
  std::vector<std::pair<Index, double>> ambiguous;
  bool shows_point = false;  ///< It has a number that can only be read with a decimal point.
  bool shows_comma = false;
  bool has_commas = false;             ///< Some number holds a comma, as a decimal or a thousands mark.
  bool needed_the_given_mark = false;  ///< It could not be read without the mark that the user gave.
  /// Its `ambiguous` numbers would have decimals by the table's custom, but look like thousands among its others.
  bool may_have_thousands = false;
  Decimal mark = Decimal::unknown;  ///< The decimal mark, once it is known.
  std::string unit;                 ///< The currency or "%" of its numbers.
  Index row_of_another_unit = -1;   ///< The first row whose unit differs, or -1.
  bool holds_times = false;         ///< The caller gave its numbers as seconds since 1970.
  bool is_index = false;            ///< Its heading is the empty first cell of the header.
  bool is_category = false;         ///< The user named it as a category column.
  bool is_ignored = false;

 private:
  /// Empty for a plain integer, whose text need not be kept.
  [[nodiscard]] std::string_view typed(Index row) const;
  /// Whether it spells a value as both 2.1 and 2.10, and has a few recurring values or counts as sections do.
  [[nodiscard]] bool holds_dotted_codes() const;
  void add_number_or_word(std::string_view text, bool quoted);
  void note_unit(std::string_view its_unit, double value);

  std::vector<Cell> cells_;
  std::string text_;
  std::vector<std::size_t> ends_;  ///< Where each cell ends in text_, up to the last that has text.
  std::vector<Index> bare_na_;     ///< The rows with NA outside quotes.
  Index first_without_unit_ = -1;
  bool has_bare_words_ = false;
  bool has_quoted_words_ = false;
  bool whole_numbers_only_ = false;
};

}  // namespace libgpu::mlp
