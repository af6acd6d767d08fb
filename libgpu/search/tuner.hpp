// Tunes a method's parameters while it runs, by an evolution strategy with truncation selection. Each replica has its
// own parameters, and those of the next run are mutations of the ones that scored best.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "libgpu/core/random.hpp"

namespace libgpu::search {

/// Each method gives these its own meanings.
using Parameters = std::array<float, 5>;

/// A range for each parameter.
struct Box {
  Parameters low{};
  Parameters high{};
};

struct ParameterSpace {
  std::vector<Box> priors;  ///< Fresh parameters are drawn uniformly from these, in turn.
  Parameters mutation{};    ///< The most that a mutation changes each parameter by.
  Box bounds;
  Index least_parents = 12;  ///< Each score is mostly luck, so there are never very few.
};

class Tuner {
 public:
  Tuner(ParameterSpace space, Index count, std::uint64_t seed);

  [[nodiscard]] const std::vector<Parameters>& parameters() const { return parameters_; }
  /// Makes the next generation. `scores` has one for each of the present parameters, and lower is better.
  void update(std::span<const double> scores);
  /// Of each parameter, over the present generation.
  [[nodiscard]] Parameters median() const;
  /// It reads the stream's first positions.
  [[nodiscard]] Parameters mutated(Parameters parent, const RandomStream& random) const;

 private:
  [[nodiscard]] Parameters draw_fresh(Index place, Index prior) const;

  ParameterSpace space_;
  std::uint64_t seed_;
  Index generation_ = 0;
  std::vector<Parameters> parameters_;
};

}  // namespace libgpu::search
