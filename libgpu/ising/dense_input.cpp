#include "libgpu/ising/dense_input.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu::ising {
namespace {

/// Calls visit(i, j, entry (i, j), entry (j, i)) for each i < j, in tiles that fit the cache.
template <class T, class Visit>
void for_each_pair(std::span<const T> matrix, Index size, const Visit& visit) {
  constexpr Index tile = 128;
  for (Index top = 0; top < size; top += tile) {
    for (Index left = top; left < size; left += tile) {
      for (Index i = top; i < std::min(size, top + tile); ++i) {
        for (Index j = std::max(left, i + 1); j < std::min(size, left + tile); ++j) {
          visit(i, j, static_cast<double>(matrix[(i * size) + j]), static_cast<double>(matrix[(j * size) + i]));
        }
      }
    }
  }
}

struct Form {
  bool empty_above = true;
  bool empty_below = true;
  bool symmetric = true;

  [[nodiscard]] bool triangular() const { return empty_above || empty_below; }
};

template <class T>
Form form_of(std::span<const T> matrix, Index size) {
  Form form;
  for_each_pair(matrix, size, [&](Index /*i*/, Index /*j*/, double above, double below) {
    form.empty_above &= above == 0;
    form.empty_below &= below == 0;
    // Loose enough for a matrix that was computed or stored in float32.
    form.symmetric &= std::abs(above - below) <= 1e-6 * std::min(std::abs(above), std::abs(below));
  });
  return form;
}

/// (matrix + its transpose) * share, in bytes if every entry fits one.
template <class T>
Couplings couplings_of(std::span<const T> matrix, Index size, double share) {
  bool bytes = true;
  for_each_pair(matrix, size, [&](Index /*i*/, Index /*j*/, double above, double below) {
    bytes &= fits_byte((above + below) * share);
  });
  const auto stored_as = [&]<class Stored>(Stored /*type*/) {
    require_host_memory(static_cast<double>(matrix.size()) * sizeof(Stored), "the couplings");
    std::vector<Stored> symmetric(matrix.size());
    for_each_pair(matrix, size, [&](Index i, Index j, double above, double below) {
      symmetric[(i * size) + j] = symmetric[(j * size) + i] = static_cast<Stored>((above + below) * share);
    });
    return Couplings(size, std::move(symmetric));
  };
  return bytes ? stored_as(std::int8_t{}) : stored_as(double{});
}

}  // namespace

template <class T>
bool is_adjacency(std::span<const T> matrix, Index size) {
  const Form form = form_of(matrix, size);
  return form.triangular() || form.symmetric;
}

template <class T>
Problem problem_from_matrix(Kind kind, Sense sense, Index size, std::span<const T> matrix, std::vector<double> linear,
                            double offset) {
  check_variable_count(size);
  if constexpr (std::is_floating_point_v<T>) {
    for (Index at = 0; at < size * size; ++at) {
      require(std::isfinite(matrix[at]), "the matrix holds {} at row {}, column {} (from 0); it must be finite",
              matrix[at], at / size, at % size);
    }
  }
  bool each_entry_counts = kind == Kind::qubo;
  if (kind == Kind::maxcut) {
    const Form form = form_of(matrix, size);
    require(form.triangular() || form.symmetric,
            "a Max-Cut matrix must be symmetric or triangular, and this one is neither");
    each_entry_counts = form.triangular();
  }

  if (linear.empty()) linear.resize(size);
  for (Index i = 0; i < size; ++i) {
    const auto diagonal = static_cast<double>(matrix[i * (size + 1)]);
    if (kind == Kind::qubo) linear[i] += diagonal;
    if (kind == Kind::ising) offset -= diagonal / 2;
  }
  return make_problem(kind, sense, couplings_of(matrix, size, each_entry_counts ? 1 : 0.5), std::move(linear), offset);
}

template bool is_adjacency(std::span<const double>, Index);
template bool is_adjacency(std::span<const std::int8_t>, Index);
template Problem problem_from_matrix(Kind, Sense, Index, std::span<const double>, std::vector<double>, double);
template Problem problem_from_matrix(Kind, Sense, Index, std::span<const std::int8_t>, std::vector<double>, double);

}  // namespace libgpu::ising
