// Writes a problem so that reading it back gives the same objective.
#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/ising/formats/problem_file.hpp"

namespace libgpu::ising {
namespace {

template <class T>
void write_matrix(const std::string& path, const Problem& problem) {
  const Index size = problem.variables();
  require_host_memory(static_cast<double>(size * size) * sizeof(T), "a full matrix");
  std::vector<T> matrix(size * size);
  const double share = problem.kind == Kind::qubo ? 0.5 : 1;
  for (Index row = 0; row < size; ++row) {
    matrix[row * (size + 1)] = static_cast<T>(problem.linear[row]);
    problem.couplings.for_each_in_row(
        row, [&](Index column, double weight) { matrix[(row * size) + column] = static_cast<T>(share * weight); });
  }
  io::write_array<T>(path, std::vector{size, size}, matrix);
}

/// Sums of bytes overflow in NumPy, so only a matrix that would take gigabytes is written in them.
bool is_written_in_bytes(const Problem& problem) {
  constexpr Index least_variables = 16'384;
  const Couplings::Summary& weights = problem.couplings.summary();
  return problem.variables() >= least_variables && problem.kind != Kind::qubo && weights.integers &&
         fits_byte(weights.largest);
}

void write_pairs(io::Output& output, const Problem& problem, Index base, double sign) {
  for (Index row = 0; row < problem.variables(); ++row) {
    problem.couplings.for_each_in_row(row, [&](Index column, double weight) {
      if (column > row) output.print("{} {} {}\n", row + base, column + base, sign * weight);
    });
  }
}

}  // namespace

void write_problem(const std::string& path, const Problem& problem) {
  const bool as_matrix = io::extension_of(path) == ".npy";
  require(problem.offset == 0, "{}: no problem format holds an offset", path);
  require(problem.kind == Kind::qubo || problem.mirror_symmetric() || (problem.kind == Kind::ising && !as_matrix),
          "{}: this format holds no linear terms for a problem of kind {}", path, name_of(problem.kind));
  if (as_matrix)
    return (is_written_in_bytes(problem) ? write_matrix<std::int8_t> : write_matrix<double>)(path, problem);

  io::Output output(path);
  const Index size = problem.variables();
  if (problem.kind == Kind::maxcut) {
    output.print("{} {}\n", size, problem.couplings.pairs());
    write_pairs(output, problem, 1, 1);
  } else {
    const double sign = problem.kind == Kind::qubo ? 1 : -1;
    if (problem.kind == Kind::qubo) {
      output.print("p qubo 0 {} {} {}\n", size, size, problem.couplings.pairs());
    } else {
      output.print("# vartype=SPIN\n");
    }
    for (Index i = 0; i < size; ++i) output.print("{} {} {}\n", i, i, (sign * problem.linear[i]) + 0.0);
    write_pairs(output, problem, 0, sign);
  }
  output.commit();
}

}  // namespace libgpu::ising
