#include "libgpu/io/records.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/io/amounts.hpp"
#include "libgpu/io/dates.hpp"
#include "libgpu/io/numbers.hpp"

namespace libgpu::io {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view no_break_space = "\u00a0";

/// The length of the space that `text` starts with, or 0.
std::size_t leading_space(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] == ' ' || text[0] == '\t' || text[0] == '\f' || text[0] == '\v') return 1;
  return text.starts_with(no_break_space) ? no_break_space.size() : 0;
}

std::string_view trim(std::string_view text) {
  while (const std::size_t space = leading_space(text)) text.remove_prefix(space);
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space)) {
    text.remove_suffix(text.ends_with(no_break_space) ? no_break_space.size() : 1);
  }
  return text;
}

/// Where the quote that `text` starts with is closed, or npos.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != npos && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

/// Cuts the next field off `line`, with the separator after it. A separator of ' ' is any run of spaces.
std::string_view take_field(std::string_view& line, char separator) {
  const auto field_end = [&](std::size_t from) {
    if (separator != ' ') return std::min(line.find(separator, from), line.size());
    while (from < line.size() && leading_space(line.substr(from)) == 0) ++from;
    return from;
  };
  while (leading_space(line) > 0 && (separator == ' ' || line[0] != separator)) line.remove_prefix(leading_space(line));
  const std::size_t quote = line.starts_with('"') ? closing_quote(line) : npos;
  const std::size_t end = field_end(quote == npos ? 0 : quote);
  std::string_view field = trim(line.substr(0, end));
  if (quote != npos && quote + 1 == field.size()) field = trim(field.substr(1, quote - 1));
  line.remove_prefix(separator == ' ' ? end : std::min(end + 1, line.size()));
  return field;
}

/// Returns how many cells the line has, with the empty ones at its end.
Index split(std::string_view line, char separator, std::vector<std::string_view>& fields, bool keeps_tags = false) {
  fields.clear();
  const bool open_ended = separator != ' ' && line.ends_with(separator);
  while (!line.empty()) {
    std::string_view field = take_field(line, separator);
    // A comment may follow the data. Between other separators, "room #5" is a name.
    if (separator == ' ' && (keeps_tags ? field == "#" && !trim(line).empty() : field.starts_with('#')) &&
        !fields.empty())
      break;
    const std::size_t hash = separator == ' ' ? npos : field.find(keeps_tags ? " # " : " #");
    if (hash != npos && is_number(trim(field.substr(0, hash)))) {
      field = trim(field.substr(0, hash));
      line = {};
    }
    fields.push_back(field);
  }
  const Index cells = std::ssize(fields) + (open_ended ? 1 : 0);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return separator == ' ' ? std::ssize(fields) : cells;
}

/// With a letter in place of whatever is quoted.
std::string without_quoted_text(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    const bool opens = line[0] == '"' && (plain.empty() || std::string_view(",; \t").find(plain.back()) != npos);
    const std::size_t close = opens ? closing_quote(line) : npos;
    plain += close == npos ? line[0] : 'q';
    line.remove_prefix(close == npos ? 1 : close + 1);
  }
  return plain;
}

/// Where the record that starts at `start` ends. A quoted field may hold line breaks.
std::size_t end_of_record(std::string_view content, std::size_t start, char separator) {
  constexpr std::size_t longest_field = 1 << 16;
  std::size_t end = std::min(content.find('\n', start), content.size());
  for (std::size_t at = start; (at = content.substr(0, end).find('"', at)) != npos; ++at) {
    const std::size_t close =
        at == start || content[at - 1] == separator ? closing_quote(content.substr(at, longest_field)) : npos;
    if (close == npos) continue;
    const std::size_t after = at + close + 1;
    if (after < content.size() && content[after] != separator && content[after] != '\n') continue;
    at += close;
    if (after > end) end = std::min(content.find('\n', after), content.size());
  }
  return end;
}

char separator_of(std::string_view written) {
  const std::string plain = without_quoted_text(written.substr(0, std::min(written.find(" # "), std::size_t{4096})));
  const std::string_view line = plain;
  std::vector<std::string_view> fields;
  const auto pieces = [&](char separator) {
    split(line, separator, fields);
    return fields.size();
  };
  if (pieces(';') > 1 || line.ends_with(';')) return ';';
  // Tabs differ from spaces only where a field is empty, is text with a space in it, or is such as $1,200.
  if (const std::size_t by_tabs = pieces('\t'); by_tabs > 1) {
    const bool spaced_text = std::ranges::any_of(fields, [](std::string_view field) {
      const bool is_formatted =
          field.find_first_of(" ,") != npos && !is_number(field) && (parse_amount(field) || parse_date(field));
      return is_formatted ||
             (field.find(' ') != npos && !is_number(field.substr(0, field.find(' '))) && field[1] != ' ');
    });
    if (spaced_text) return '\t';
  }
  if (pieces(',') == 1 && !line.ends_with(',')) return ' ';
  const bool decimal_commas =
      pieces(' ') > 1 && std::ranges::all_of(fields, [](std::string_view field) {
        return field.find(',') == npos || (is_number(field) && !field.ends_with(',') && field[0] != ',');
      });
  return decimal_commas ? ' ' : ',';
}

/// The number of tabs in the last line that has them between all its fields and nowhere else; 0 if there is none.
Index tabs_of_a_full_line(std::string_view content) {
  for (std::size_t tab = content.rfind('\t'); tab != npos; tab = content.rfind('\t')) {
    const std::size_t start = content.rfind('\n', tab) + 1;
    const std::string_view line = content.substr(start, content.find('\n', tab) - start);
    if (line[0] != '\t' && line[0] != '#' && line.back() != '\t' && line.find("\t\t") == npos) {
      return std::ranges::count(line, '\t');
    }
    content = content.substr(0, start);
  }
  return 0;
}

std::string_view last_line(std::string_view content) {
  content = content.substr(0, content.find_last_not_of(" \t\n") + 1);
  return content.substr(content.rfind('\n') + 1);
}

}  // namespace

Records::Records(const Text& text, char comment_letter)
    : text_(&text),
      comment_letter_(comment_letter),
      separator_(find_separator()),
      tabs_(separator_ == ' ' ? tabs_of_a_full_line(text.content) : 0),
      last_line_has_spaces_(last_line(text.content).find(' ') != npos),
      may_have_decimal_commas_(separator_ == ';' || (separator_ != ',' && text.content.find(',') != npos)) {}

bool Records::is_comment(std::string_view line) const {
  line = trim(line);
  if (line.starts_with('"')) line.remove_prefix(1);
  // A spreadsheet's error in a first cell is damaged data, which must not vanish.
  for (const char* error : {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}) {
    if (line.starts_with('#') && line.starts_with(error)) return false;
  }
  return line.starts_with('#') || line.starts_with('%') || line.starts_with("//") ||
         (comment_letter_ != 0 && line.starts_with(comment_letter_));
}

char Records::find_separator() const {
  // Titles and headers are at the top, so the last lines are data. Of equally common separators the latest wins.
  constexpr std::size_t sample = 32;
  std::string votes;
  std::string tagged_votes;  // Of lines such as #f00,1,2, in case all are like that.
  for (std::string_view rest = text_->content; !rest.empty() && votes.size() < sample;) {
    const std::size_t end = rest.rfind('\n');
    const std::string_view line = trim(rest.substr(end == npos ? 0 : end + 1));
    rest = rest.substr(0, end == npos ? 0 : end);
    if (!line.empty() && !is_comment(line)) votes += separator_of(line);
    if (votes.empty() && line.size() > 1 && line[1] != ' ' && tagged_votes.size() < sample)
      tagged_votes += separator_of(line);
  }
  if (votes.empty()) votes = tagged_votes;
  // One line with a space inside a tab-separated field shows that spaces do not separate.
  if (votes.find('\t') != npos) std::ranges::replace(votes, ' ', '\t');
  return votes.empty() ? ' '
                       : *std::ranges::max_element(votes, {}, [&](char c) { return std::ranges::count(votes, c); });
}

char Records::separator_in(std::string_view line) const {
  if (separator_ == '\n') return trim(line).empty() ? ' ' : separator_;
  // Where tabs alone separate the data, the spaces of a header are within its names.
  if (tabs_ > 0 && !last_line_has_spaces_ && line.find(' ') != npos && std::ranges::count(line, '\t') == tabs_)
    return '\t';
  // Tabs may only align. But where a line has as many as a full one, two in a row hold an empty cell.
  if (tabs_ > 0 && (line.starts_with('\t') || line.ends_with('\t') || line.find("\t\t") != npos) &&
      std::ranges::count(line, '\t') == tabs_) {
    return '\t';
  }
  // A line without the separator, such as a size line, is split at its spaces.
  return separator_ != ' ' && line.find(separator_) != npos ? separator_ : ' ';
}

bool Records::next() {
  const std::string_view content = text_->content;
  fields_.clear();
  empty_rows_ = 0;
  blank_lines_ = 0;
  while (fields_.empty() && position_ < content.size()) {
    std::string_view line = content.substr(position_, content.find('\n', position_) - position_);
    const bool comment = is_comment(line);
    if (!comment || keeps_tags_)
      line = content.substr(position_, end_of_record(content, position_, separator_) - position_);
    position_ += line.size() + 1;
    const Index first_line = lines_read_ + 1;
    lines_read_ += 1 + std::ranges::count(line, '\n');
    if (comment && !keeps_comments_) continue;
    const char separator = separator_in(line);
    cells_ = split(line, separator, fields_, keeps_tags_);
    whole_line_ = trim(line);
    if (!fields_.empty()) line_ = first_line;
    if (fields_.empty()) ++(separator == ' ' && whole_line_.empty() ? blank_lines_ : empty_rows_);
  }
  return valid();
}

std::string Records::text(Index field) const {
  const std::string_view stored = fields_[field];
  std::string plain;
  for (std::size_t at = 0; at < stored.size(); at += stored.substr(at).starts_with("\"\"") ? 2 : 1) plain += stored[at];
  return plain;
}

bool Records::is_quoted(Index field) const {
  const char* start = fields_[field].data();
  return !fields_[field].empty() && start > text_->content.data() && start[-1] == '"';
}

bool Records::all_numbers() const { return valid() && std::ranges::all_of(fields_, is_number); }

Index Records::most_remaining() const {
  const std::string_view rest = std::string_view(text_->content).substr(std::min(position_, text_->content.size()));
  return std::ranges::count(rest, '\n') + (rest.empty() || rest.ends_with('\n') ? 0 : 1);
}

const Records::Marks& Records::marks() const {
  if (!marks_) {
    marks_ = Marks{};
    for (Records all(*text_, comment_letter_); all.next();) {
      for (const std::string_view field : all.fields_) {
        const bool by_point = parse_number(field, '.').has_value();
        const bool by_comma = parse_number(field, ',').has_value();
        marks_->point = marks_->point || (by_point && !by_comma);
        marks_->comma = marks_->comma || (by_comma && !by_point);
      }
    }
  }
  return *marks_;
}

double Records::number(Index field, std::string_view what) const {
  if (field >= size() || fields_[field].empty()) refuse("{} is missing", what);
  const std::string_view written = fields_[field];
  const auto by_point = parse_number(written, '.');
  const bool has_comma = written.find(',') != npos;
  if (by_point && !has_comma && !(may_have_decimal_commas_ && written.find('.') != npos)) return *by_point;

  const auto by_comma = parse_number(written, ',');
  if (!by_point && !by_comma) refuse("{} is {}, which is not a number", what, quoted(written));
  if (!by_point || !by_comma) return by_point ? *by_point : *by_comma;
  // As 1,234 or 1.234, it has either three decimals or thousands. The rest of the file may settle which.
  const auto [point, comma] = marks();
  if (!comma && (point || (!has_comma && separator_ != ';'))) return *by_point;
  if (has_comma && !point && (comma || separator_ == ';')) return *by_comma;
  refuse(
      "{} is {}, which could have decimals or thousands; write it without a thousands separator, or with another "
      "decimal",
      what, quoted(written));
}

double Records::finite(Index field, std::string_view what) const {
  const double value = number(field, what);
  if (!std::isfinite(value))
    refuse("{} is {}; it must be a finite number, not NaN or infinity", what, quoted(fields_[field]));
  return value;
}

Index Records::integer(Index field, std::string_view what) const {
  const auto value = as_integer(number(field, what));
  if (!value) refuse("{} is {}, which is not a whole number within range", what, quoted(fields_[field]));
  return *value;
}

Index Records::count(Index field, std::string_view what) const {
  const Index value = integer(field, what);
  if (value < 0) refuse("{} is {}; it must not be negative", what, value);
  return value;
}

std::optional<Index> Records::try_integer(Index field) const {
  const std::string_view written = fields_[field];
  auto value = parse_number(written, '.');
  if (!value) value = parse_number(written, ',');
  return value ? as_integer(*value) : std::nullopt;
}

std::string quoted(std::string_view text) {
  std::size_t shown = std::min<std::size_t>(text.size(), 40);
  const auto continues_a_character = [&] { return (static_cast<unsigned char>(text[shown]) & 0xc0U) == 0x80; };
  while (shown > 0 && shown < text.size() && continues_a_character()) --shown;
  return fmt::format("'{}{}'", text.substr(0, shown), shown < text.size() ? "..." : "");
}

}  // namespace libgpu::io
