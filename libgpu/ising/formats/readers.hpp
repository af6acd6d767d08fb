// The reader of each text format, and how they are told apart.
#pragma once

#include <cstdint>
#include <optional>

#include "libgpu/io/array.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/ising/formats/declarations.hpp"
#include "libgpu/ising/formats/problem_file.hpp"

namespace libgpu::ising {

constexpr Index most_title_lines = 16;

/// Format::sized is a size line and triples, of a kind that the format does not settle.
enum class Format : std::uint8_t { sized, gset, biqmac, mqlib, qs, orlib, qbsolv, coo, mtx, dimacs, edges, table, npy };

Format detect_format(const io::Text& text, const ReadOptions& options, const Declarations& declared);
/// For the extensions that belong to one format, such as .qubo.
std::optional<Format> format_of_extension(std::string_view path);

/// A cursor on the first record that is all numbers, or at the end. Warns of each line before it.
io::Records first_numbers(const io::Text& text, std::vector<std::string>& warnings);

Problem read_sized(const io::Text& text, const ReadOptions& options, Format format);
Problem read_qbsolv(const io::Text& text, const ReadOptions& options);
Problem read_dimacs(const io::Text& text, const ReadOptions& options);
Problem read_coo(const io::Text& text, const ReadOptions& options);
Problem read_edge_list(const io::Text& text, const ReadOptions& options);
Problem read_matrix_market(const io::Text& text, const ReadOptions& options);
Problem read_table(const io::Text& text, const ReadOptions& options);
Problem read_npy_matrix(const io::Input& input, const ReadOptions& options);

}  // namespace libgpu::ising
