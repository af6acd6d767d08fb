#include "libgpu/ising/tuning.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "libgpu/core/fail.hpp"

namespace libgpu::ising {
namespace {

struct Recipe {
  double xi;    ///< Times 1 / lambda_max.
  double dt;    ///< Times the stability limit.
  double heat;  ///< gamma.
};

constexpr Recipe plain{.xi = 1, .dt = 0.8, .heat = 0};
constexpr Recipe heated{.xi = 1.2, .dt = 0.8, .heat = 0.06};

/// No recipe wins everywhere, so the automatic algorithm's replicas take these in turn.
constexpr std::array<Recipe, 8> portfolio{{heated,
                                           plain,
                                           {1.4, 0.85, 0.06},
                                           {1.4, 0.8, 0},
                                           {1, 0.88, 0},
                                           {1, 0.8, 0.06},
                                           {0.8, 0.8, 0.06},
                                           {1.3, 0.6, 0.06}}};

/// Without much heat, every replica that is driven by positions ends in the same valley.
constexpr std::array<Recipe, 8> stiff_portfolio{{{1.4, 0.88, 0.5},
                                                 {1.4, 0.8, 0.25},
                                                 {1, 0.88, 0.25},
                                                 {1.4, 0.88, 0.06},
                                                 {1.4, 0.7, 0.5},
                                                 plain,
                                                 {1.4, 0.88, 0.35},
                                                 {1, 0.88, 0.5}}};

/// A drive of signs pushes with full force however small the positions are. Where -lambda_min / lambda_max is above
/// this, as in a dense graph of positive weights, that locks all spins into one swing at any dt. Positions do not.
constexpr double stiffest_for_signs = 4;

constexpr double largest_setting = 1e6;

}  // namespace

void Settings::check() const {
  require(replicas >= 0, "replicas is {}; it must be positive", replicas);
  require(steps >= 0 && steps <= Index{1} << 40, "steps is {}; it must be from 1 to 2^40", steps);
  for (const auto& [name, value] : {std::pair{"dt", dt}, {"delta", delta}, {"heat", heat}}) {
    require(value >= 0 && value <= largest_setting, "{} is {}; it must be positive and at most {}", name, value,
            largest_setting);
  }
  require(xi >= 0 && std::isfinite(xi), "xi is {}; it must be positive and finite", xi);
  require(heat == 0 || algorithm == Algorithm::heated, "heat is set, but the algorithm is not the heated one");
}

Tuning::Tuning(const Model& model, const Settings& settings, const Context& context)
    : settings_(settings),
      spectrum_(estimate_spectrum(model, context)),
      delta_(settings.delta > 0 ? settings.delta : 1),
      // The cap keeps every force within float32. A push that strong already takes a spin to the wall in one step.
      given_xi_(std::min(settings.xi * model.unit(), largest_setting)) {
  if (spectrum_.highest == 0) spectrum_.highest = 1;  // There are only fields, and the largest is about 1.
  const double limit = stability_limit(given_xi_ > 0 ? given_xi_ : 1 / spectrum_.highest);
  if (settings.dt > limit) {
    warnings_.push_back(fmt::format(
        "dt {} is past this problem's stability limit of {:.3g}, so the spins may swing together and give a poor "
        "result; lower dt or leave it unset",
        settings.dt, limit));
  }
  const bool stiff = -spectrum_.lowest > stiffest_for_signs * spectrum_.highest;
  if (settings.algorithm == Algorithm::ballistic || (settings.algorithm == Algorithm::automatic && stiff)) {
    drive_ = Drive::positions;
  } else if (stiff) {
    warnings_.emplace_back(
        "this problem has one very stiff mode, in which the discrete and heated rules may swing all "
        "spins together; the auto and ballistic algorithms do not");
  }
  if (settings.heat * settings.dt >= 1) warnings_.emplace_back("heat times dt is 1 or more, so it was lowered");
}

std::vector<Gains> Tuning::gains(Index count) const {
  std::span<const Recipe> recipes = drive_ == Drive::signs ? portfolio : stiff_portfolio;
  if (settings_.algorithm != Algorithm::automatic) {
    recipes = {settings_.algorithm == Algorithm::heated ? &heated : &plain, 1};
  }
  std::vector<Gains> gains(count);
  for (std::size_t replica = 0; replica < gains.size(); ++replica) {
    const Recipe& recipe = recipes[replica % recipes.size()];
    const double xi = given_xi_ > 0 ? given_xi_ : recipe.xi / spectrum_.highest;
    const double dt = settings_.dt > 0 ? settings_.dt : recipe.dt * stability_limit(xi);
    // At 1 or more, heat would grow a momentum at the wall without bound.
    const double heat = std::min(dt * (settings_.heat > 0 ? settings_.heat : recipe.heat), 0.99);
    gains[replica] = {.dt = static_cast<float>(dt),
                      .push = static_cast<float>(dt * xi),
                      .drift = static_cast<float>(dt * delta_),
                      .heat = static_cast<float>(heat)};
  }
  return gains;
}

double Tuning::stability_limit(double xi) const { return 2 / std::sqrt(delta_ * (delta_ - (xi * spectrum_.lowest))); }

double step_work(const Model& model, Drive drive) {
  const auto spins = static_cast<double>(model.spins());
  const auto entries = 2 * static_cast<double>(model.couplings().pairs());
  if (drive == Drive::positions) return (30 * spins) + std::min(4 * entries, 1.6 * spins * spins);
  return (30 * spins) + (std::min(entries, 0.06 * spins * spins) * (model.largest() <= 1 && model.integral() ? 1 : 4));
}

double default_work(Backend backend) { return backend == Backend::cpu ? 3e11 : 3e13; }

Index default_replicas(const Model& model, Drive drive, Backend backend) {
  // A large problem gains more from longer runs than from more of them.
  constexpr double wanted_steps = 4000;
  const double affordable = default_work(backend) / (wanted_steps * step_work(model, drive));
  const double replicas =
      backend == Backend::cpu ? std::clamp(affordable, 16.0, 256.0) : std::clamp(affordable, 32.0, 1024.0);
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(replicas)));
}

}  // namespace libgpu::ising
