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
#include "libgpu/ising/model.hpp"

namespace libgpu::ising {

/// Couplings of +1 and -1 times signs: one byte addition for each coupling and replica.
class UnitProduct {
 public:
  using Value = std::int8_t;
  static constexpr int band = 1;
  static constexpr const char* name = "cpu-sparse-int8";

  explicit UnitProduct(const Model& model) {
    columns_.reserve(2 * model.couplings().pairs());
    for (Index row = 0; row < model.spins(); ++row) {
      for (const double sign : {1, -1}) {
        model.for_each_in_row(row, [&](Index column, double coupling) {
          if (coupling == sign) columns_.push_back(static_cast<std::int32_t>(column));
        });
        bounds_.push_back(std::ssize(columns_));
      }
    }
  }

  template <int Lanes, int VectorBytes>
  void sum(Index row, const Value* drive, float* sums) const {
    constexpr int width = std::min(Lanes, VectorBytes);
    using Bytes = Pack<std::int8_t, width>;
    constexpr Index most_in_a_byte = 127;
    const Index negatives = bounds_[(2 * row) + 1];
    const Index end = bounds_[(2 * row) + 2];
    std::fill_n(sums, Lanes, 0.0F);
    for (Index at = bounds_[2 * row]; at < end;) {
      std::array<Bytes, Lanes / width> counts{};
      const Index stop = std::min(end, at + most_in_a_byte);
      for (; at < std::min(stop, negatives); ++at) {
        const Value* from = drive + (Index{columns_[at]} * Lanes);
        for (int i = 0; i < Lanes / width; ++i) counts[i].lanes += Bytes::load(from + (i * width)).lanes;
      }
      for (; at < stop; ++at) {
        const Value* from = drive + (Index{columns_[at]} * Lanes);
        for (int i = 0; i < Lanes / width; ++i) counts[i].lanes -= Bytes::load(from + (i * width)).lanes;
      }
      std::array<std::int8_t, Lanes> bytes;
      for (int i = 0; i < Lanes / width; ++i) counts[i].store(&bytes[i * width]);
#pragma omp simd
      for (int lane = 0; lane < Lanes; ++lane) sums[lane] += static_cast<float>(bytes[lane]);
    }
  }

 private:
  std::vector<Index> bounds_{0};  ///< For each row, the end of its positive couplings and then of its negative ones.
  std::vector<std::int32_t> columns_;
};

/// Any sparse couplings. A drive of signs is kept as floats too: widening bytes would cost more than the product.
class SparseProduct {
 public:
  using Value = float;
  static constexpr int band = 1;
  static constexpr const char* name = "cpu-sparse-float";

  explicit SparseProduct(const Model& model) : rows_(model) {}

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

  explicit DenseProduct(const Model& model) : spins_(model.spins()) {
    const Index entries = round_up(spins_, band) * spins_;
    require_host_memory(static_cast<double>(entries) * sizeof(float), "the couplings");
    bands_.resize(entries);
    for (Index row = 0; row < spins_; ++row) {
      float* first = &bands_[(row / band * band * spins_) + (row % band)];
      model.for_each_in_row(row, [&](Index column, double value) { first[column * band] = static_cast<float>(value); });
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

}  // namespace libgpu::ising
