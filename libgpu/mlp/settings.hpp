// The settings of a training run, which gpu_mlp_options documents. A model stores them, so that training can resume.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/gemm/gemm.hpp"
#include "libgpu/mlp/options.g.hpp"

namespace libgpu::mlp {

// The values are those of the C interface.
enum class Optimizer : std::uint8_t { sgd, momentum, adam };
enum class Schedule : std::uint8_t { constant, linear, cosine };
enum class Scaling : std::uint8_t { automatic, columns, shared, none };
enum class Path : std::uint8_t { automatic, fused, general };
enum class Recipe : std::uint8_t { automatic, original };
enum class Problem : std::uint8_t { automatic, classification, regression };

struct Settings {
  std::vector<Index> hidden{1024};
  Index epochs = mlp_options::default_epochs;
  Index batch = mlp_options::default_batch;
  Index limit = 0;  ///< Only this many first rows are used; 0 for all.
  Optimizer optimizer = Optimizer::sgd;
  Schedule schedule = Schedule::constant;
  Scaling scaling = Scaling::automatic;
  gemm::Precision precision = gemm::Precision::float32;
  std::optional<double> learning_rate;
  double momentum = mlp_options::default_momentum;
  double weight_decay = mlp_options::default_weight_decay;
  std::optional<double> holdout;  ///< Empty for a fifth, unless there is test data or an ensemble.
  std::uint64_t seed = 0;
  bool shuffle = mlp_options::default_shuffle;
  Recipe recipe = Recipe::automatic;
  Problem problem = Problem::automatic;
  std::string class_weights;

  bool operator==(const Settings&) const = default;

  /// Refuses a value outside its range. Settings from a model's file need this as well as a caller's.
  void check() const;
  /// Whether any setting that only a single network has differs from its default.
  [[nodiscard]] bool describes_a_network() const;
  [[nodiscard]] float rate_in(Index epoch) const;
};

}  // namespace libgpu::mlp
