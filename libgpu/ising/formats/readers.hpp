// The reader of each text format, and how they are told apart.
#pragma once

#include <cstdint>
#include <optional>

#include "libgpu/io/array.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/ising/formats/problem_file.hpp"

namespace libgpu::ising {

constexpr Index most_title_lines = 16;

enum class Format : std::uint8_t { sized, gset, biqmac, orlib, qbsolv, coo, mtx, dimacs, edges, table, npy };

/// Format::sized is G-set or Biq Mac, which only their entries tell apart.
Format detect_format(const io::Text& text, const ReadOptions& options);

/// The kind that a `# vartype=` comment declares.
std::optional<Kind> declared_vartype(const io::Text& text);

/// A cursor on the first record that is all numbers, or at the end. Warns of each line before it.
io::Records first_numbers(const io::Text& text, std::vector<std::string>& warnings);

struct EdgeColumns {
  Index from = 0;
  Index to = 1;
  Index weight = 2;  ///< Past the last column if there is none.
  Index count = 3;
};

/// Whether the headings of an edge list stand near the top. The cursor is a new one.
bool has_edge_header(io::Records records);
/// Moves a new cursor to the first edge of a list, past any title and header, which may put the columns in any order.
EdgeColumns move_to_first_edge(io::Records& records, std::vector<std::string>& warnings);

Problem read_sized(const io::Text& text, const ReadOptions& options, Format format);
Problem read_qbsolv(const io::Text& text, const ReadOptions& options);
Problem read_dimacs(const io::Text& text, const ReadOptions& options);
Problem read_coo(const io::Text& text, const ReadOptions& options);
Problem read_edge_list(const io::Text& text, const ReadOptions& options);
Problem read_matrix_market(const io::Text& text, const ReadOptions& options);
Problem read_table(const io::Text& text, const ReadOptions& options);
Problem read_npy_matrix(const io::Input& input, const ReadOptions& options);

}  // namespace libgpu::ising
