// Text as lines of fields. Every text format is read through this, so all accept the same spellings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/text.hpp"

namespace libgpu::io {

/// A cursor over the lines that hold something. Blank lines, comments (#, % and //) and empty fields at a line's end
/// are skipped. The separator (spaces, tabs, commas or semicolons) is found from the file's last lines. Copy the cursor
/// to look ahead. It borrows the text.
class Records {
 public:
  /// Lines that start with `comment_letter`, as the c of DIMACS, are comments too.
  explicit Records(const Text& text, char comment_letter = 0);

  /// From now on a # within a line starts a comment only if a space follows it, so that #f00 and 12 #4 are cells.
  void keep_tags() { keeps_tags_ = true; }

  /// From now on lines that look like comments are records too, for a reader that tells them from data by their shape.
  void keep_comments() { keeps_comments_ = true; }
  [[nodiscard]] bool looks_like_comment() const { return is_comment(whole_line_); }

  /// From now on each line is one field, as in a single column of text.
  void keep_lines_whole() { separator_ = '\n'; }

  /// Moves to the next record; false at the end.
  bool next();
  /// Whether the cursor is on a record.
  [[nodiscard]] bool valid() const { return !fields_.empty(); }
  [[nodiscard]] Index size() const { return std::ssize(fields_); }
  /// With the empty fields at the line's end.
  [[nodiscard]] Index cells() const { return cells_; }
  [[nodiscard]] std::string_view whole_line() const { return whole_line_; }
  /// Without its outer quotes.
  [[nodiscard]] std::string_view operator[](Index field) const { return fields_[field]; }
  /// The same with doubled quotes made single.
  [[nodiscard]] std::string text(Index field) const;
  [[nodiscard]] Index line() const { return line_; }
  [[nodiscard]] const std::string& name() const { return text_->name; }
  [[nodiscard]] bool all_numbers() const;
  /// How many lines of empty cells the last next() passed, and how many lines with nothing at all.
  [[nodiscard]] Index empty_rows() const { return empty_rows_; }
  [[nodiscard]] Index blank_lines() const { return blank_lines_; }
  /// The file's, where ' ' is any run of spaces and tabs.
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] bool is_quoted(Index field) const;
  /// At most this many records follow. A header's promise is checked against it before anything is allocated.
  [[nodiscard]] Index most_remaining() const;

  // These refuse a field that is not what is asked. `what` names it, as in "the weight".
  [[nodiscard]] double number(Index field, std::string_view what) const;
  [[nodiscard]] double finite(Index field, std::string_view what) const;
  [[nodiscard]] Index integer(Index field, std::string_view what) const;
  [[nodiscard]] Index count(Index field, std::string_view what) const;
  /// Empty unless the field is a whole number. For telling formats apart.
  [[nodiscard]] std::optional<Index> try_integer(Index field) const;

  /// Throws bad_file with the file and line.
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) const {
    fail(Status::bad_file, "{}:{}: {}", name(), line_, fmt::format(cause, std::forward<Args>(args)...));
  }

 private:
  /// Which decimal marks the file's unambiguous numbers use.
  struct Marks {
    bool point = false;
    bool comma = false;
  };

  [[nodiscard]] bool is_comment(std::string_view line) const;
  [[nodiscard]] char find_separator() const;
  [[nodiscard]] char separator_in(std::string_view line) const;
  [[nodiscard]] const Marks& marks() const;

  const Text* text_;
  char comment_letter_;
  char separator_;
  Index tabs_;
  bool last_line_has_spaces_;
  bool may_have_decimal_commas_;
  bool keeps_comments_ = false;
  bool keeps_tags_ = false;
  Index empty_rows_ = 0;
  Index blank_lines_ = 0;
  std::size_t position_ = 0;
  Index line_ = 0;
  Index lines_read_ = 0;
  Index cells_ = 0;
  std::string_view whole_line_;
  std::vector<std::string_view> fields_;
  mutable std::optional<Marks> marks_;
};

/// For messages: the text in quotes, cut short if it is long.
std::string quoted(std::string_view text);

}  // namespace libgpu::io
