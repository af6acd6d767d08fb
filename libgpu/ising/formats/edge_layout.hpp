// The layout of an edge list: which lines are edges, and which columns hold their ends and weights.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "libgpu/io/records.hpp"
#include "libgpu/ising/formats/problem_file.hpp"

namespace libgpu::ising {

struct EdgeColumns {
  Index from = 0;
  Index to = 1;
  std::optional<Index> weight = 2;
  std::string weight_attribute = "weight";  ///< Its key among NetworkX's attributes; empty for none.
  Index count = 3;                          ///< The most that a line may have.
  bool heads_terms = false;                 ///< The weight has a heading such as Q or J, so the list may be no graph.
  bool chosen = false;                      ///< By the caller, so other columns and attributes are left out on purpose.
};

/// The cells of a line in lower case, without a comment's marker.
std::vector<std::string> headings_of(const io::Records& record);

/// The two ends, if the headings have the usual names for them. `ambiguous` is set if those could be vertices too.
std::optional<EdgeColumns> named_ends(const std::vector<std::string>& headings, bool& ambiguous);
/// Whether both words are common nouns of the kind that head a column of vertices.
bool are_generic_nouns(std::string_view first, std::string_view second);
/// Whether a heading of a column that counts its rows shows that it holds nothing else, as R's X does.
bool names_row_numbers(const std::vector<std::string>& headings, Index column);

/// Whether a file's first column could hold row numbers. Those of a table that was filtered only rise.
enum class RowNumbers : std::uint8_t { none, rising, counting };

/// `headings` may be empty, and `edge` is any one edge. `chosen` is the option `columns`.
EdgeColumns find_columns(std::vector<std::string> headings, const io::Records& edge, RowNumbers row_numbers,
                         std::string_view chosen);

/// NetworkX writes attributes as a Python dictionary, such as {} or {'weight': 2}.
inline bool has_attributes(const io::Records& record) { return record.size() > 2 && record[2].starts_with('{'); }

/// After the two ends, a field that starts with # starts a comment. `first` is the first field that may be one.
inline Index fields_before_comment(const io::Records& record, Index first = 2) {
  while (first < record.size() && !record[first].starts_with('#')) ++first;
  return std::min(first, record.size());
}

/// A cursor over the edges of a list, past its titles, header and comments. It borrows the text.
class EdgeLines {
 public:
  EdgeLines(const io::Text& text, const ReadOptions& options, std::vector<std::string>& warnings);

  [[nodiscard]] const io::Records& record() const { return records_; }
  [[nodiscard]] const EdgeColumns& columns() const { return columns_; }
  void next();

 private:
  /// Whether a line that starts like a comment is an edge, as that of the vertex #cats is.
  [[nodiscard]] bool is_edge_in_disguise() const;

  const io::Text& text_;
  bool as_typed_;  ///< The caller has named the format, which settles what would otherwise be in doubt.
  std::string_view header_;
  io::Records records_;
  EdgeColumns columns_;
  std::optional<io::Records> typical_;  ///< A line that is certainly an edge, unless all start like comments.
};

/// Whether the top of the file shows that it is an edge list. It refuses one that could also be a labelled matrix.
bool has_edge_header(const io::Text& text, const ReadOptions& options);

}  // namespace libgpu::ising
