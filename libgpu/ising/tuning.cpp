#include "libgpu/ising/tuning.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"

namespace libgpu::ising {
namespace {

// The parameters are xi times lambda_max, dt over the stability limit, gamma, the control and the threshold.
constexpr search::Parameters plain{1, 0.8, 0, 0, 0};
constexpr search::Parameters heated{1.2, 0.8, 0.06, 0, 0};
constexpr search::Box generalized{.low = {1, 0.88, 0, 0.1, 0.5}, .high = {1, 0.88, 0, 0.6, 0.5}};
constexpr search::Box generalized_mix{.low = {1, 0.84, 0, 0.15, 0.3}, .high = {1.25, 0.92, 0, 0.55, 0.5}};
constexpr search::Box discrete_mix{.low = {0.8, 0.6, 0, 0, 0}, .high = {1.4, 0.88, 0.07, 0, 0}};
/// Without much heat, all ballistic replicas end in the same local minimum.
constexpr search::Box ballistic_mix{.low = {1, 0.7, 0, 0, 0}, .high = {1.4, 0.88, 0.5, 0, 0}};
constexpr search::Box bounds{.low = {0.3, 0.2, 0, 0, 0}, .high = {3, 0.98, 0.6, 1, 0.7}};

/// A drive of signs pushes with full force however small the positions are. Where -lambda_min / lambda_max is above
/// this, as in a dense graph of positive weights, all spins then oscillate together at any dt. A drive of positions
/// does not do that.
constexpr double stiffest_for_signs = 4;

}  // namespace

Tuning::Tuning(const Hamiltonian& hamiltonian, const Settings& settings, Context& context, double seconds)
    : settings_(settings),
      spectrum_(estimate_spectrum(hamiltonian, context, seconds)),
      delta_(settings.delta > 0 ? settings.delta : 1),
      // The cap keeps every force within float32. A push that strong already takes a spin to the wall in one step.
      given_xi_(std::min(settings.xi * hamiltonian.unit(), Settings::largest)) {
  if (spectrum_.highest == 0) spectrum_.highest = 1;  // There are only fields, and the largest is about 1.
  const double limit = stability_limit(given_xi_ > 0 ? given_xi_ : 1 / spectrum_.highest);
  if (settings.dt > limit) {
    warnings_.push_back(fmt::format(
        "dt {} is past this problem's stability limit of {:.3g}, so the spins may swing together and give a poor "
        "result; lower dt or leave it unset",
        settings.dt, limit));
  }
  const bool stiff = -spectrum_.lowest > stiffest_for_signs * spectrum_.highest;
  const bool automatic = settings.algorithm == Algorithm::automatic;
  if (settings.algorithm == Algorithm::ballistic || (automatic && stiff)) {
    drive_ = Drive::positions;
  } else if (automatic || settings.algorithm == Algorithm::generalized) {
    drive_ = Drive::rounded;
  } else if (stiff) {
    warnings_.emplace_back(
        "this problem has one very stiff mode, in which the discrete and heated rules may swing all "
        "spins together; the auto and ballistic algorithms do not");
  }
  if (settings.heat * settings.dt >= 1) warnings_.emplace_back("heat times dt is 1 or more, so it was lowered");
}

search::ParameterSpace Tuning::parameter_space() const {
  switch (settings_.algorithm) {
    case Algorithm::automatic:
      if (drive_ == Drive::positions) return {{ballistic_mix}, {0.1, 0.04, 0.06, 0, 0}, bounds};
      return {{generalized_mix, discrete_mix, generalized_mix}, {0.05, 0.02, 0.005, 0.05, 0.04}, bounds};
    case Algorithm::generalized: return {{generalized}, {0, 0, 0, 0.05, 0}, bounds};
    case Algorithm::heated: return {{{heated, heated}}, {}, bounds};
    default: return {{{plain, plain}}, {}, bounds};
  }
}

std::vector<Gains> Tuning::gains(std::span<const search::Parameters> parameters) const {
  std::vector<Gains> gains;
  gains.reserve(parameters.size());
  for (const auto& [strength, stride, gamma, control, threshold] : parameters) {
    const double xi = given_xi_ > 0 ? given_xi_ : strength / spectrum_.highest;
    const double dt = settings_.dt > 0 ? settings_.dt : stride * stability_limit(xi);
    // At 1 or more, heat would grow a momentum at the wall without bound.
    const double heat = std::min(dt * (settings_.heat > 0 ? settings_.heat : gamma), 0.99);
    gains.push_back({.dt = static_cast<float>(dt),
                     .push = static_cast<float>(dt * xi),
                     .drift = static_cast<float>(dt * delta_),
                     .heat = static_cast<float>(heat),
                     .control = settings_.control > 0 ? static_cast<float>(settings_.control) : control,
                     .threshold = threshold});
  }
  return gains;
}

std::string Tuning::describe(const search::Parameters& parameters) const {
  const Gains own = gains({&parameters, 1})[0];
  if (drive_ == Drive::positions) return "ballistic rule";
  if (own.threshold > 0.25) return fmt::format("generalized rule, control {:.2f}", own.control);
  return own.heat > 0.02 || settings_.algorithm == Algorithm::heated ? "heated rule" : "discrete rule";
}

double Tuning::stability_limit(double xi) const { return 2 / std::sqrt(delta_ * (delta_ - (xi * spectrum_.lowest))); }

}  // namespace libgpu::ising
