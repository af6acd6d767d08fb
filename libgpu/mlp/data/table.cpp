// Tables of numbers and words in delimited text.
#include <algorithm>
#include <set>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/table.hpp"
#include "libgpu/mlp/data/files.hpp"
#include "libgpu/mlp/data/survey.hpp"

namespace libgpu::mlp {
namespace {

void add_cell(Column& column, const io::Records& record, Index field) {
  if (field >= record.size()) return column.add("");
  const bool has_quotes = record[field].find('"') != std::string_view::npos;
  column.add(has_quotes ? std::string_view(record.text(field)) : record[field], record.is_quoted(field));
}

[[noreturn]] void refuse_width(const io::Records& record, Index width) {
  record.refuse("this row has {} cells, but the table has {} columns",
                std::max(record.size(), std::min(record.cells(), width)), width);
}

/// Reads the lines above a table's data.
class Headings {
 public:
  /// Moves `records` to the first row of data, or to the end.
  Headings(io::Records& records, const Survey& survey, Header header, Warnings& warnings)
      : survey_(survey), header_(header), warnings_(warnings) {
    while (records.next()) {
      empty_rows_ += records.empty_rows();
      if (survey.is_comment(records)) {
        note_comment(records);
      } else if (!note_heading(records)) {
        break;
      }
    }
    if (short_row_) refuse_width(*short_row_, survey.width());
  }

  /// Between the header and the first row of data.
  [[nodiscard]] Index empty_rows() const { return found_ || !has_title_ ? empty_rows_ : 0; }

  void name(std::vector<Column>& columns) const {
    if (!found_) return;
    const Index width = std::ssize(columns);
    const Index shift = survey_.fits(*found_) ? 0 : width - found_->cells();
    for (Index field = std::max<Index>(-shift, 0); field < found_->size() && header_ != Header::skipped; ++field)
      columns[field + shift].name = found_->text(field);
    columns[0].is_index = shift > 0 || (*found_)[0].empty();
    if (columns[0].is_index && header_ != Header::skipped) columns[0].name = "index";
  }

 private:
  /// A header may start with a comment mark, as in "% fat,x,label" or "# rooms,y". A later header without one replaces
  /// it.
  void note_comment(const io::Records& record) {
    // In a space-separated table, a comment mark that stands alone is not a column name.
    const bool starts_with_a_name =
        is_delimited(record) ||
        (record.separator() == ' ' && record[0].find_first_not_of("#%/") != std::string_view::npos);
    const bool has_every_name =
        survey_.fits(record) && record.size() == survey_.width() && record.size() > 1 && starts_with_a_name;
    const bool is_header =
        survey_.is_marked_header(record) || (has_every_name && survey_.judge(record, false) == io::RowRole::header);
    if (is_header && header_ != Header::absent && (!found_ || found_->looks_like_comment())) take(record);
  }

  /// Returns false if the record is data.
  bool note_heading(const io::Records& record) {
    const bool has_plain_header = found_ && !found_->looks_like_comment();
    const bool candidate = (survey_.fits(record) && (record.size() > 1 || survey_.width() == 1)) ||
                           (!has_plain_header && survey_.heads_named_rows(record));
    io::RowRole role = survey_.judge(record, has_plain_header);
    if (candidate && header_ != Header::automatic) {
      const bool replaces_a_comment = found_ && !has_plain_header && role == io::RowRole::header;
      role = header_ != Header::absent && (!found_ || replaces_a_comment) ? io::RowRole::header : io::RowRole::data;
    }
    if (role == io::RowRole::ambiguous) record.refuse("this row could be data or a header; give --header yes or no");
    if (role == io::RowRole::data) return false;
    if (has_plain_header && candidate && is_below_the_names(record)) {
      warn(warnings_, "{}:{}: this row under the header was taken as units or notes, and skipped", record.name(),
           record.line());
      return true;
    }
    if (has_plain_header || !candidate) warnings_.push_back(io::skipped_line_warning(candidate ? *found_ : record));
    if (candidate) take(record);
    // Below the header, several cells are a damaged row and no title.
    if (!candidate && has_plain_header && record.size() > 1 && is_delimited(record) && !short_row_) short_row_ = record;
    has_title_ = has_title_ || !candidate;
    return true;
  }

  /// Of two rows of headings, the upper is the header if it names every column. A title or a row of group names does
  /// not.
  [[nodiscard]] bool is_below_the_names(const io::Records& record) const {
    const auto names_all = [&](const io::Records& row) {
      std::set<std::string_view> names;
      for (Index field = 0; field < row.size(); ++field) names.insert(row[field]);
      return std::ssize(names) == survey_.width() && !names.contains("");
    };
    return found_ && is_delimited(*found_) && names_all(*found_) && (survey_.width() > 2 || !names_all(record));
  }

  void take(const io::Records& record) {
    found_ = record;
    short_row_.reset();
    empty_rows_ = 0;
  }

  const Survey& survey_;
  Header header_;
  Warnings& warnings_;
  std::optional<io::Records> found_;
  std::optional<io::Records> short_row_;
  Index empty_rows_ = 0;
  bool has_title_ = false;
};

/// In a file of labels, #cats is one and "# cats" is a comment. Among numbers, both are comments.
bool next_label(io::Records& records, bool are_words) {
  while (records.next() && records.looks_like_comment()) {
    const std::string_view line = records.whole_line();
    if (are_words && line.find_first_of(" \t") == std::string_view::npos) break;
  }
  return records.valid();
}

}  // namespace

Dataset read_table_dataset(const io::Text& text, const ReadOptions& options) {
  io::Records records(text);
  records.keep_tags();
  if (is_one_column_of_text(records)) records.keep_lines_whole();
  records.keep_comments();
  const Survey survey(records);
  Dataset data;
  data.name = text.name;
  data.width = survey.width();
  const Headings headings(records, survey, options.header, data.warnings);
  if (!records.valid())
    fail(Status::bad_file, "{}: there is no row of data in it; if it has no header, give --header no", text.name);
  // A cell takes a byte of the file at least. It is kept as a number, and perhaps as text with its end.
  const double cells = static_cast<double>(records.most_remaining() + 1) * static_cast<double>(data.width);
  require_host_memory(3 * sizeof(double) * std::min(cells, static_cast<double>(text.content.size())),
                      "reading " + text.name);

  data.columns.resize(data.width);
  headings.name(data.columns);
  data.empty_rows.resize(headings.empty_rows());
  while (records.valid()) {
    if (!survey.is_comment(records)) {
      if (!survey.fits(records)) refuse_width(records, data.width);
      data.lines.push_back(records.line());
      for (Index field = 0; field < data.width; ++field) add_cell(data.columns[field], records, field);
    }
    records.next();
    // A spreadsheet saves an empty cell of a single column as a blank line. Those at the end of a file are no rows.
    const Index empty_rows = records.empty_rows() + (data.width == 1 && records.valid() ? records.blank_lines() : 0);
    data.empty_rows.insert(data.empty_rows.end(), empty_rows, std::ssize(data.lines));
  }
  data.rows = std::ssize(data.lines);
  finish_table(data, records.separator(), options);
  return data;
}

Column read_text_labels(const io::Text& text, Index expected) {
  io::Records records(text);
  records.keep_tags();
  bool are_words = true;
  for (io::Records all = records; all.next();) are_words = !io::is_number(all[all.size() - 1]);
  records.keep_comments();
  Index lines = 0;
  for (io::Records all = records; next_label(all, are_words);) lines += 1 + (lines > 0 ? all.empty_rows() : 0);
  // The first line is a header if it is a word above numbers. It also is if the file has one line too many and that
  // line is a word, or the 0 that pandas writes.
  if (io::Records first = records; next_label(first, are_words) && lines > 1) {
    const std::string_view last = first[first.size() - 1];
    const bool is_word = !io::is_number(last);
    if (first[0].empty() || (is_word && !are_words && !marks_a_gap(last)) ||
        ((is_word || last == "0") && lines == expected + 1))
      records = first;
  }
  Column labels;
  std::optional<Index> last_index;
  while (next_label(records, are_words)) {
    for (Index row = 0; row < records.empty_rows() && labels.size() > 0 && !last_index; ++row) labels.add("");
    const bool is_indexed = (records.size() == 2 || (last_index && records.cells() == 2)) && io::is_number(records[0]);
    if (lines == 1 && expected != 1) {
      for (Index field = 0; field < records.size(); ++field) add_cell(labels, records, field);
    } else if (is_indexed || records.size() == 1) {
      if (is_indexed && last_index >= records.integer(0, "the index"))
        records.refuse("the indices must rise, since labels go with the samples in their order");
      if (is_indexed) last_index = records.integer(0, "the index");
      add_cell(labels, records, is_indexed ? 1 : 0);
    } else if (!records.all_numbers() && records.whole_line().find_first_of(",;\t") == std::string_view::npos) {
      labels.add(records.whole_line());
    } else {
      records.refuse("this line has {} values; it must hold one label, perhaps after an index", records.size());
    }
  }
  labels.finish();
  return labels;
}

}  // namespace libgpu::mlp
