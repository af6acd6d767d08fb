#include "libgpu/mlp/settings.hpp"

#include <cmath>
#include <numbers>

#include "libgpu/core/fail.hpp"

namespace libgpu::mlp {

void Settings::check() const {
  constexpr Index most_layers = 1000;
  constexpr Index widest = Index{1} << 24;
  require(std::ssize(hidden) <= most_layers, "there are {} hidden layers; the limit is {}", hidden.size(), most_layers);
  for (const Index width : hidden)
    require(width >= 1 && width <= widest, "a hidden width is {}; it must be from 1 to {}", width, widest);
  require(epochs >= 0, "epochs is {}; it must not be negative", epochs);
  require(batch >= 1, "batch is {}; it must be positive", batch);
  require(limit >= 0, "limit is {}; it must not be negative", limit);
  for (const auto& [name, value] :
       {std::pair{"learning_rate", learning_rate.value_or(0)}, {"weight_decay", weight_decay}}) {
    require(value >= 0 && std::isfinite(static_cast<float>(value)), "{} is {}; it must be finite and not negative",
            name, value);
  }
  for (const auto& [name, value] : {std::pair{"momentum", momentum}, {"holdout", holdout.value_or(0)}}) {
    require(value >= 0 && value < 1, "{} is {}; it must be at least 0 and under 1", name, value);
  }
}

float Settings::rate_in(Index epoch) const {
  const double top = learning_rate.value_or(optimizer == Optimizer::adam ? 0.001 : 0.01);
  const double done = static_cast<double>(epoch) / static_cast<double>(epochs);
  if (schedule == Schedule::constant) return static_cast<float>(top);
  return static_cast<float>(top *
                            (schedule == Schedule::linear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2));
}

}  // namespace libgpu::mlp
