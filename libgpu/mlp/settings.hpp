// What decides the course of a training run. A model keeps it, so that the run can go on.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/gemm/gemm.hpp"

namespace libgpu::mlp {

// The values are those of the C interface.
enum class Optimizer : std::uint8_t { sgd, momentum, adam };
enum class Schedule : std::uint8_t { constant, linear, cosine };
enum class Scaling : std::uint8_t { automatic, columns, shared, none };
enum class Path : std::uint8_t { automatic, fused, general };

struct Settings {
  std::vector<Index> hidden{1024};
  Index epochs = 10;
  Index batch = 32;
  Index limit = 0;  ///< Only this many first rows are used; 0 for all.
  Optimizer optimizer = Optimizer::sgd;
  Schedule schedule = Schedule::constant;
  Scaling scaling = Scaling::automatic;
  gemm::Precision precision = gemm::Precision::float32;
  std::optional<double> learning_rate;
  double momentum = 0.9;
  double weight_decay = 0;
  std::optional<double> holdout;  ///< Empty for a fifth unless there is test data.
  std::uint64_t seed = 0;
  bool shuffle = true;

  bool operator==(const Settings&) const = default;

  /// Refuses a value that makes no sense, and names it.
  void check() const;
  [[nodiscard]] float rate_in(Index epoch) const;
};

}  // namespace libgpu::mlp
