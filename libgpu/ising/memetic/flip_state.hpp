// Spins with the cost of each flip in 32-bit integers, which never drift and which SIMD scans quickly.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <variant>
#include <vector>

#include "libgpu/ising/memetic/spin_graph.hpp"
#include "libgpu/ising/memetic/walker.hpp"

namespace libgpu::ising {

/// Starts arrays on a cache line, so that no SIMD load straddles two.
template <class T>
struct LineAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard names it.
  static constexpr std::align_val_t line{64};

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), line)); }
  void deallocate(T* values, std::size_t /*count*/) { ::operator delete(values, line); }
  bool operator==(const LineAllocator&) const = default;
};
template <class T>
using LineVector = std::vector<T, LineAllocator<T>>;

/// A Hamiltonian scaled until its largest sum nearly fills the integers. Only weights that are not integers are
/// rounded.
class IntegerModel {
 public:
  /// With `dense`, even a sparse matrix is stored whole.
  IntegerModel(const Problem& problem, const Hamiltonian& hamiltonian, bool dense = false);

  [[nodiscard]] Index size() const { return size_; }
  /// The size with room to fill the last vectors.
  [[nodiscard]] Index padded() const { return std::ssize(fields_); }
  [[nodiscard]] const std::vector<std::int32_t>& fields() const { return fields_; }
  /// Of adding a row and scanning all spins, in the microseconds of costs.hpp.
  [[nodiscard]] double move_cost() const { return move_cost_; }

  /// What 1 stands for in the Hamiltonian's units.
  [[nodiscard]] double energy_unit() const { return energy_unit_; }
  /// What a stored weight is multiplied by.
  [[nodiscard]] std::int32_t unit() const { return unit_; }
  /// The stored weights of a dense model, in rows of padded().
  [[nodiscard]] std::span<const std::byte> dense_bytes() const;

  /// sums[j] += factor * signs[j] * J[row][j].
  void add_row(Index row, std::int32_t factor, const std::int32_t* __restrict signs,
               std::int32_t* __restrict sums) const {
    factor *= unit_;
    const auto dense = [&](const auto* matrix) {
      if (matrix == nullptr) return false;
      const Index count = padded();
      const auto* __restrict weights = matrix->data() + (row * count);
#pragma omp simd
      for (Index j = 0; j < count; ++j) sums[j] += factor * signs[j] * weights[j];
      return true;
    };
    if (dense(std::get_if<0>(&matrix_)) || dense(std::get_if<1>(&matrix_)) || dense(std::get_if<2>(&matrix_))) return;
    for (const auto& [j, weight] : std::get<Rows>(matrix_)[row]) sums[j] += factor * signs[j] * weight;
  }

 private:
  using Rows = std::vector<std::vector<std::pair<std::int32_t, std::int32_t>>>;

  Index size_;
  std::int32_t unit_ = 1;
  double energy_unit_ = 1;
  double move_cost_ = 0;
  std::vector<std::int32_t> fields_;
  std::variant<LineVector<std::int8_t>, LineVector<std::int16_t>, LineVector<std::int32_t>, Rows> matrix_;
};

/// A spin can be locked until a given time. Call the members within with_simd.
class FlipState {
 public:
  // A sweep of reheating takes as long as so many moves, and so many of its flips as one more.
  static constexpr std::int32_t moves_per_sweep = 4;
  static constexpr std::int32_t flips_per_move = 3;

  /// It starts at `spins`, and keep() writes to them.
  FlipState(const IntegerModel& model, Spins& spins)
      : model_(model), kept_(spins), signs_(model.padded()), costs_(model.padded()), locks_(model.padded(), never) {
    std::ranges::copy(spins, signs_.begin());
    for (Index i = 0; i < model.size(); ++i) {
      costs_[i] += signs_[i] * model.fields()[i];
      model.add_row(i, signs_[i], signs_.data(), costs_.data());
    }
    unlock_all();
  }

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(model_.size()); }
  [[nodiscard]] std::int32_t cost(Index spin) const { return costs_[spin]; }
  void keep() { std::copy_n(signs_.data(), kept_.size(), kept_.data()); }

  /// Of the costs.
  [[nodiscard]] Index sum_of_magnitudes() const {
    Index sum = 0;
    for (const std::int32_t cost : costs_) sum += std::abs(cost);
    return sum;
  }
  /// The first spin from `spin` on that costs no more than the temperature times its draw, or else size().
  [[nodiscard]] std::int32_t first_allowed(std::int32_t spin, float temperature, const float* draws) const {
    const std::int32_t end = size();
    while (spin<end&& static_cast<float>(costs_[spin])> temperature * draws[spin]) ++spin;
    return spin;
  }

  void flip(Index spin) {
    costs_[spin] = -costs_[spin];
    signs_[spin] = -signs_[spin];
    model_.add_row(spin, 2 * signs_[spin], signs_.data(), costs_.data());
  }
  void lock(Index spin, std::int32_t until) { locks_[spin] = until; }
  void unlock_all() { std::fill_n(locks_.begin(), model_.size(), 0); }

  /// The cheapest flip of a spin that is free at `now`, or that costs less than `aspiration`, which is not positive.
  /// Among equals, it is the one whose number differs from `tie_breaker` in the lowest bits.
  [[nodiscard]] Flip cheapest(std::int32_t now, std::int32_t aspiration, std::uint32_t tie_breaker) const {
    const auto count = static_cast<std::uint32_t>(model_.padded());
    const std::int32_t* costs = costs_.data();
    const std::int32_t* locks = locks_.data();
    const auto key = [&](std::size_t i) {
      // In bit masks, since GCC does not vectorise the minimum of a choice.
      const std::int32_t barred = ((now - locks[i]) & ~(costs[i] - aspiration)) >> 31;
      return (costs[i] & ~barred) | (never & barred);
    };
    std::int32_t lowest = never;
    for (std::size_t i = 0; i < count; ++i) lowest = std::min(lowest, key(i));
    constexpr std::uint32_t none = ~0U;
    std::uint32_t nearest = none;
    std::uint32_t number = 0;
    for (std::size_t i = 0; i < count; ++i, ++number) {
      nearest = std::min(nearest, (number ^ tie_breaker) | static_cast<std::uint32_t>((lowest - key(i)) >> 31));
    }
    return {.spin = static_cast<std::int32_t>(nearest ^ tie_breaker), .cost = lowest};
  }

 private:
  static constexpr std::int32_t never = Flip::never;

  const IntegerModel& model_;
  Spins& kept_;
  LineVector<std::int32_t> signs_;
  LineVector<std::int32_t> costs_;
  LineVector<std::int32_t> locks_;
};

}  // namespace libgpu::ising
