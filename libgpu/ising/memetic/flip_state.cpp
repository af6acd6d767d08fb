#include "libgpu/ising/memetic/flip_state.hpp"

#include <cmath>
#include <limits>

#include "libgpu/core/host_memory.hpp"

namespace libgpu::ising {
namespace {

constexpr Index vector_entries = 16;
/// A whole row is added by SIMD faster than this share of its entries one by one.
constexpr double least_dense_share = 1.0 / 16;
/// A row's sum, with its field, stays under 2^29 + 2^24.
constexpr int row_bits = 28;

template <class T>
LineVector<T> dense_matrix(const Hamiltonian& hamiltonian, Index stride, double scale) {
  require_host_memory(static_cast<double>(hamiltonian.spins() * stride) * sizeof(T), "the couplings");
  LineVector<T> matrix(hamiltonian.spins() * stride);
  const double factor = scale / hamiltonian.divisor();
  for (Index row = 0; row < hamiltonian.spins(); ++row) {
    hamiltonian.couplings().for_each_in_row(row,
                                            [factor, weights = &matrix[row * stride]](Index column, double weight) {
                                              weights[column] = static_cast<T>(nearest_integer(weight * factor));
                                            });
  }
  return matrix;
}

}  // namespace

IntegerModel::IntegerModel(const Problem& problem, const Hamiltonian& hamiltonian, bool dense)
    : size_(hamiltonian.spins()), fields_(round_up(size_, vector_entries)) {
  const double row_sum = hamiltonian.largest_row_sum();
  const double whole_scale = std::ldexp(1.0, row_bits - 1 - std::ilogb(row_sum));
  if (hamiltonian.integral() && whole_scale >= 1) unit_ = static_cast<std::int32_t>(whole_scale);
  const double scale = whole_scale / unit_;
  energy_unit_ = 1 / whole_scale;

  // The Hamiltonian's own fields are float32, which is too coarse beside a penalty. One beyond its row decides its
  // spin.
  const std::vector<double> fields = problem.spin_form().fields;
  constexpr double cap = (1 << row_bits) + (1 << (row_bits - 4));
  for (Index i = 0; i < size_; ++i) {
    fields_[i] =
        static_cast<std::int32_t>(std::lround(std::clamp(hamiltonian.in_energy(fields[i]) * whole_scale, -cap, cap)));
  }

  const Couplings& couplings = hamiltonian.couplings();
  const double largest = hamiltonian.largest() * scale;
  const auto spins = static_cast<double>(size_);
  move_cost_ = 0.03 + (1.2e-4 * spins) + (1e-3 * spins * std::min(couplings.density(), least_dense_share));
  if (!dense && couplings.density() < least_dense_share) {
    Rows& rows = matrix_.emplace<Rows>(size_);
    for (Index row = 0; row < size_; ++row) {
      rows[row].reserve(couplings.summary().rows[row].entries);
      hamiltonian.for_each_in_row(row, [&](Index column, double coupling) {
        rows[row].emplace_back(column, nearest_integer(coupling * scale));
      });
    }
  } else if (largest <= std::numeric_limits<std::int8_t>::max()) {
    matrix_ = dense_matrix<std::int8_t>(hamiltonian, padded(), scale);
  } else if (largest <= std::numeric_limits<std::int16_t>::max()) {
    matrix_ = dense_matrix<std::int16_t>(hamiltonian, padded(), scale);
  } else {
    matrix_ = dense_matrix<std::int32_t>(hamiltonian, padded(), scale);
  }
}

std::span<const std::byte> IntegerModel::dense_bytes() const {
  return std::visit([](const auto& matrix) { return std::as_bytes(std::span(matrix)); }, matrix_);
}

}  // namespace libgpu::ising
