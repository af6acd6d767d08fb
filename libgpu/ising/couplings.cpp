#include "libgpu/ising/couplings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"

namespace libgpu::ising {
namespace {

bool fits_byte(double weight) { return std::abs(weight) <= 127 && weight == static_cast<std::int8_t>(weight); }

/// Leaves one term for each pair, with row < column. Sorting by weight too makes sums independent of the input's order.
void merge(std::vector<Term>& terms) {
  for (Term& term : terms) {
    if (term.row > term.column) std::swap(term.row, term.column);
  }
  std::ranges::sort(terms, [](const Term& a, const Term& b) {
    return std::tie(a.row, a.column, a.weight) < std::tie(b.row, b.column, b.weight);
  });
  std::size_t kept = 0;
  for (const Term& term : terms) {
    if (kept > 0 && terms[kept - 1].row == term.row && terms[kept - 1].column == term.column) {
      terms[kept - 1].weight += term.weight;
    } else {
      terms[kept++] = term;
    }
  }
  terms.resize(kept);
  std::erase_if(terms, [](const Term& term) { return term.weight == 0; });
}

template <class T>
std::vector<T> spread(Index size, const std::vector<Term>& terms) {
  require_host_memory(static_cast<double>(size * size) * sizeof(T), "the couplings");
  std::vector<T> matrix(size * size);
  for (const auto& [row, column, weight] : terms) {
    matrix[(row * size) + column] = matrix[(column * size) + row] = static_cast<T>(weight);
  }
  return matrix;
}

/// Keeps a fixed number of partial sums, which any vector width can hold.
template <class T>
double dot(const T* row, std::span<const double> vector) {
  constexpr std::size_t ways = 64;
  std::array<double, ways> sums{};
  std::size_t at = 0;
  for (; at + ways <= vector.size(); at += ways) {
#pragma omp simd
    for (std::size_t way = 0; way < ways; ++way) sums[way] += static_cast<double>(row[at + way]) * vector[at + way];
  }
  for (; at < vector.size(); ++at) sums[at % ways] += static_cast<double>(row[at]) * vector[at];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

Couplings::Couplings(Index size, std::vector<Term> terms) : size_(size) {
  merge(terms);
  pairs_ = std::ssize(terms);
  store(terms);
}

Couplings::Couplings(Index size, std::vector<double> symmetric)
    : size_(size), pairs_(std::ranges::count_if(symmetric, [](double weight) { return weight != 0; }) / 2) {
  if (!prefers_dense()) {
    std::vector<Term> terms;
    for (std::int32_t row = 0; row < size; ++row) {
      for (std::int32_t column = row + 1; column < size; ++column) {
        const double weight = symmetric[(row * size) + column];
        if (weight != 0) terms.push_back({row, column, weight});
      }
    }
    store(terms);
  } else if (std::ranges::all_of(symmetric, fits_byte)) {
    storage_ = Dense<std::int8_t>(symmetric.begin(), symmetric.end());
  } else {
    storage_ = std::move(symmetric);
  }
}

double Couplings::density() const {
  return size_ == 0 ? 0 : 2 * static_cast<double>(pairs_) / static_cast<double>(size_ * size_);
}

bool Couplings::prefers_dense() const { return density() > 0.4; }

void Couplings::store(const std::vector<Term>& merged) {
  if (prefers_dense()) {
    if (std::ranges::all_of(merged, fits_byte, &Term::weight)) {
      storage_ = spread<std::int8_t>(size_, merged);
    } else {
      storage_ = spread<double>(size_, merged);
    }
    return;
  }
  require_host_memory(static_cast<double>((16 * size_) + (24 * pairs_)), "the couplings");
  Sparse sparse{.starts = std::vector<Index>(size_ + 1),
                .columns = std::vector<std::int32_t>(2 * pairs_),
                .weights = std::vector<double>(2 * pairs_)};
  for (const Term& term : merged) {
    ++sparse.starts[term.row + 1];
    ++sparse.starts[term.column + 1];
  }
  std::partial_sum(sparse.starts.begin(), sparse.starts.end(), sparse.starts.begin());
  std::vector<Index> next = sparse.starts;
  for (const auto& [row, column, weight] : merged) {
    for (const auto& [from, to] : {std::pair{row, column}, std::pair{column, row}}) {
      sparse.columns[next[from]] = to;
      sparse.weights[next[from]++] = weight;
    }
  }
  storage_ = std::move(sparse);
}

void Couplings::multiply(std::span<const double> vector, std::span<double> product, SimdLevel level,
                         int threads) const {
  constexpr Index weights_per_task = 1 << 18;
  const Index grain = std::max<Index>(1, weights_per_task * size_ / std::max<Index>(1, 2 * pairs_));
  parallel_ranges(threads, size_, grain, [&](Index begin, Index end) {
    const auto dense_rows = [&](const auto& matrix) {
      with_simd(level, [&](auto /*bytes*/) {
        for (Index row = begin; row < end; ++row) product[row] = dot(matrix.data() + (row * size_), vector);
      });
    };
    if (const auto* bytes = std::get_if<Dense<std::int8_t>>(&storage_)) return dense_rows(*bytes);
    if (const auto* reals = std::get_if<Dense<double>>(&storage_)) return dense_rows(*reals);
    for (Index row = begin; row < end; ++row) {
      double sum = 0;
      for_each_in_row(row, [&](Index column, double weight) { sum += weight * vector[column]; });
      product[row] = sum;
    }
  });
}

}  // namespace libgpu::ising
