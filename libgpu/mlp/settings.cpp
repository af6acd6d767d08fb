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
  mlp_options::check(*this);
}

bool Settings::describes_a_network() const {
  const Settings defaults;
  bool differs = hidden != defaults.hidden;
  mlp_options::for_each_of_a_network(*this, defaults,
                                     [&](const auto& own, const auto& usual) { differs = differs || own != usual; });
  return differs;
}

float Settings::rate_in(Index epoch) const {
  const double top = learning_rate.value_or(optimizer == Optimizer::adam ? 0.001 : 0.01);
  const double done = static_cast<double>(epoch) / static_cast<double>(epochs);
  if (schedule == Schedule::constant) return static_cast<float>(top);
  return static_cast<float>(top *
                            (schedule == Schedule::linear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2));
}

}  // namespace libgpu::mlp
