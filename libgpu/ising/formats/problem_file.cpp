#include "libgpu/ising/formats/problem_file.hpp"

#include <algorithm>
#include <array>

#include "libgpu/io/npy.hpp"
#include "libgpu/ising/formats/readers.hpp"

namespace libgpu::ising {
namespace {

using NamedFormat = std::pair<std::string_view, Format>;

/// The first name of each format is the one reported.
constexpr std::array<NamedFormat, 18> formats{{{"gset", Format::gset},
                                               {"biqmac", Format::biqmac},
                                               {"orlib", Format::orlib},
                                               {"qbsolv", Format::qbsolv},
                                               {"coo", Format::coo},
                                               {"mtx", Format::mtx},
                                               {"dimacs", Format::dimacs},
                                               {"edges", Format::edges},
                                               {"table", Format::table},
                                               {"npy", Format::npy},
                                               {"rudy", Format::gset},
                                               {"mqlib", Format::sized},
                                               {"sparse", Format::biqmac},
                                               {"qubo", Format::qbsolv},
                                               {"dimod", Format::coo},
                                               {"edgelist", Format::edges},
                                               {"dense", Format::table},
                                               {"csv", Format::table}}};

std::optional<Format> format_named(std::string_view name) {
  if (name.empty() || name == "auto") return std::nullopt;
  const auto* found = std::ranges::find(formats, name, &NamedFormat::first);
  require(found != formats.end(),
          "format is '{}'; it must be gset, biqmac, orlib, qbsolv, coo, mtx, dimacs, edges, table or npy", name);
  return found->second;
}

Problem read_text(const io::Text& text, const ReadOptions& options, Format format) {
  switch (format) {
    case Format::qbsolv: return read_qbsolv(text, options);
    case Format::dimacs: return read_dimacs(text, options);
    case Format::coo: return read_coo(text, options);
    case Format::edges: return read_edge_list(text, options);
    case Format::mtx: return read_matrix_market(text, options);
    case Format::table: return read_table(text, options);
    default: return read_sized(text, options, format);
  }
}

Problem read_any(io::Input input, const ReadOptions& options, std::optional<Format>& format) {
  if (format == Format::npy || (io::is_npy(input) && format.value_or(Format::table) == Format::table)) {
    format = Format::npy;
    return read_npy_matrix(input, options);
  }
  const io::Text text = io::decode_text(std::move(input));
  if (!format) format = detect_format(text, options);
  return read_text(text, options, *format);
}

}  // namespace

Problem read_problem(io::Input input, const ReadOptions& options) {
  std::optional<Format> format = format_named(options.format);
  require(options.instance >= 0, "instance is {}; it must be 1 or more", options.instance);
  const std::string name = input.name;
  try {
    Problem problem = read_any(std::move(input), options, format);
    if (options.instance > 1 && format != Format::orlib) {
      fail(Status::bad_file, "{}: there is no instance {}: this file holds one", name, options.instance);
    }
    if (problem.format.empty()) problem.format = std::ranges::find(formats, format, &NamedFormat::second)->first;
    return problem;
  } catch (const Error& error) {
    // The checks that arrays share do not know of the file.
    if (std::string_view(error.what()).starts_with(name + ":")) throw;
    fail(error.status() == Status::bad_argument ? Status::bad_file : error.status(), "{}: {}", name, error.what());
  }
}

}  // namespace libgpu::ising
