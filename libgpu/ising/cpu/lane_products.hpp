// Rows of J times the drive of a group of replicas, which lie along the SIMD lanes.
//
// Each product has a drive type Value, works on `band` rows at a time, and offers
//   template <int Lanes, int VectorBytes> void sum(Index first_row, const Value* drive, float* sums)
// where drive[spin * Lanes + lane] is read and sums[row_in_band * Lanes + lane] is written.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/simd.hpp"
#include "libgpu/ising/hamiltonian.hpp"

namespace libgpu::ising {

/// Couplings of +1 and -1 times signs or rounded positions: one byte addition for each coupling and replica.
class UnitProduct {
 public:
  using Value = std::int8_t;
  static constexpr int band = 1;
  static constexpr const char* name = "cpu-sparse-int8";

  static bool suits(const Hamiltonian& hamiltonian) { return hamiltonian.integral() && hamiltonian.largest() <= 1; }

  explicit UnitProduct(const Hamiltonian& hamiltonian, std::span<const std::int32_t> order = {}) {
    const SparseRows rows(hamiltonian, order);
    columns_.resize(rows.columns.size() + 1);
    Index filled = 0;
    for (Index row = 0; row < hamiltonian.spins(); ++row) {
      for (const float sign : {1.0F, -1.0F}) {
        for (Index at = rows.starts[row]; at < rows.starts[row + 1]; ++at) {
          columns_[filled] = rows.columns[at];
          filled += rows.weights[at] == sign ? 1 : 0;
        }
        bounds_.push_back(filled);
      }
    }
  }

  template <int Lanes, int VectorBytes>
  void sum(Index row, const Value* drive, float* sums) const {
    std::fill_n(sums, Lanes, 0.0F);
    for (Index at = bounds_[2 * row], end = bounds_[(2 * row) + 2]; at < end; at += most_in_a_byte) {
      const auto bytes =
          count<Lanes, VectorBytes>(at, bounds_[(2 * row) + 1], std::min(end, at + most_in_a_byte), drive);
#pragma omp simd
      for (int lane = 0; lane < Lanes; ++lane) sums[lane] += static_cast<float>(bytes[lane]);
    }
  }

  [[nodiscard]] bool is_short(Index row) const { return bounds_[(2 * row) + 2] - bounds_[2 * row] <= most_in_a_byte; }
  template <int Lanes, int VectorBytes>
  [[nodiscard]] std::array<std::int8_t, Lanes> short_sum(Index row, const Value* drive) const {
    return count<Lanes, VectorBytes>(bounds_[2 * row], bounds_[(2 * row) + 1], bounds_[(2 * row) + 2], drive);
  }

 private:
  static constexpr Index most_in_a_byte = 127;

  template <int Lanes, int VectorBytes>
  std::array<std::int8_t, Lanes> count(Index at, Index negatives, Index end, const Value* drive) const {
    constexpr int width = std::min(Lanes, VectorBytes);
    using Bytes = Pack<std::int8_t, width>;
    std::array<Bytes, Lanes / width> counts{};
#pragma GCC unroll 4
    for (const Index stop = std::min(end, negatives); at < stop; ++at) {
      const Value* from = drive + (Index{columns_[at]} * Lanes);
      for (int i = 0; i < Lanes / width; ++i) counts[i].lanes += Bytes::load(from + (i * width)).lanes;
    }
#pragma GCC unroll 4
    for (; at < end; ++at) {
      const Value* from = drive + (Index{columns_[at]} * Lanes);
      for (int i = 0; i < Lanes / width; ++i) counts[i].lanes -= Bytes::load(from + (i * width)).lanes;
    }
    std::array<std::int8_t, Lanes> bytes;
    for (int i = 0; i < Lanes / width; ++i) counts[i].store(&bytes[i * width]);
    return bytes;
  }

  std::vector<Index> bounds_{0};  ///< For each row, the end of its positive couplings and then of its negative ones.
  std::vector<std::int32_t> columns_;
};

/// Any sparse couplings. A drive of signs is kept as floats too: widening bytes would cost more than the product.
class SparseProduct {
 public:
  using Value = float;
  static constexpr int band = 1;
  static constexpr const char* name = "cpu-sparse-float";

  explicit SparseProduct(const Hamiltonian& hamiltonian, std::span<const std::int32_t> order = {})
      : rows_(hamiltonian, order) {}

  template <int Lanes, int VectorBytes>
  void sum(Index row, const Value* drive, float* sums) const {
    constexpr int width = VectorBytes / sizeof(float);
    using Floats = Pack<float, width>;
    std::array<Floats, Lanes / width> totals{};
    for (Index at = rows_.starts[row]; at < rows_.starts[row + 1]; ++at) {
      const Value* from = drive + (Index{rows_.columns[at]} * Lanes);
      for (int i = 0; i < Lanes / width; ++i)
        totals[i].lanes += rows_.weights[at] * Floats::load(from + (i * width)).lanes;
    }
    for (int i = 0; i < Lanes / width; ++i) totals[i].store(sums + (i * width));
  }

 private:
  SparseRows rows_;
};

/// Dense couplings, several rows at a time so that each load of the drive feeds several sums.
class DenseProduct {
 public:
  using Value = float;
  static constexpr int band = 6;
  static constexpr const char* name = "cpu-dense-float";

  explicit DenseProduct(const Hamiltonian& hamiltonian) : spins_(hamiltonian.spins()) {
    const Index entries = round_up(spins_, band) * spins_;
    require_host_memory(static_cast<double>(entries) * sizeof(float), "the couplings");
    bands_.resize(entries);
    for (Index row = 0; row < spins_; ++row) {
      float* first = &bands_[(row / band * band * spins_) + (row % band)];
      hamiltonian.for_each_in_row(
          row, [&](Index column, double value) { first[column * band] = static_cast<float>(value); });
    }
  }

  template <int Lanes, int VectorBytes>
  void sum(Index first_row, const Value* drive, float* sums) const {
    constexpr int width = VectorBytes / sizeof(float);
    constexpr int packs = std::min(Lanes / width, VectorBytes == 64 ? 4 : 2);  // What the registers hold.
    using Floats = Pack<float, width>;
    for (int lane = 0; lane < Lanes; lane += packs * width) {
      std::array<Floats, std::size_t{band} * packs> totals{};
      const float* couplings = &bands_[first_row * spins_];
      for (Index column = 0; column < spins_; ++column, couplings += band) {
#pragma GCC unroll 24
        for (int i = 0; i < band * packs; ++i) {
          totals[i].lanes +=
              couplings[i / packs] * Floats::load(drive + (column * Lanes) + lane + (i % packs * width)).lanes;
        }
      }
#pragma GCC unroll 24
      for (int i = 0; i < band * packs; ++i) totals[i].store(sums + (i / packs * Lanes) + lane + (i % packs * width));
    }
  }

 private:
  Index spins_;
  std::vector<float> bands_;  ///< Band by band, column by column.
};

/// Adds each lane's energy, for a drive of signs.
template <int Lanes, int VectorBytes, class Product>
void add_energies(const Product& product, std::span<const float> fields, const typename Product::Value* spins,
                  double* energies) {
  alignas(64) std::array<float, std::size_t{Product::band} * Lanes> sums;
  for (Index row = 0; row < std::ssize(fields); ++row) {
    if (row % Product::band == 0) product.template sum<Lanes, VectorBytes>(row, spins, sums.data());
    const float* own = &sums[row % Product::band * Lanes];
    const float field = fields[row];
#pragma omp simd
    for (int lane = 0; lane < Lanes; ++lane) {
      energies[lane] -= static_cast<float>(spins[(row * Lanes) + lane]) * ((0.5F * own[lane]) + field);
    }
  }
}

}  // namespace libgpu::ising
