// The user's settings, and the automatic values of those left unset.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "libgpu/ising/ensemble.hpp"
#include "libgpu/ising/spectrum.hpp"

namespace libgpu::ising {

enum class Algorithm : std::uint8_t { automatic, discrete, ballistic, heated, generalized, annealing };

/// Zero leaves a setting automatic.
struct Settings {
  Algorithm algorithm = Algorithm::automatic;
  Index replicas = 0;
  Index steps = 0;
  double dt = 0;
  double xi = 0;  ///< Multiplies the problem's own weights.
  double delta = 0;
  double heat = 0;
  double control = 0;
  std::uint64_t seed = 0;

  void check() const;
};

class Tuning {
 public:
  Tuning(const Model& model, const Settings& settings, const Context& context);

  [[nodiscard]] Drive drive() const { return drive_; }
  [[nodiscard]] float delta() const { return static_cast<float>(delta_); }
  /// How far from zero a fresh replica starts.
  [[nodiscard]] float spread() const { return drive_ == Drive::signs ? 0.1F : 1; }
  /// For replicas 0 to count - 1. The automatic algorithm gives them a mix of rules and step sizes.
  [[nodiscard]] std::vector<Gains> gains(Index count) const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  /// Above this dt the stiffest mode of the linearised motion grows at every step.
  [[nodiscard]] double stability_limit(double xi) const;

  Settings settings_;
  Spectrum spectrum_;
  Drive drive_ = Drive::signs;
  double delta_;
  double given_xi_;  ///< In the model's units; 0 if unset.
  std::vector<std::string> warnings_;
};

/// What a step of one replica costs, in units that grow like time on either backend.
double step_work(const Model& model, Drive drive);
/// The work of a search that was given no limit: a second or two of the backend.
double default_work(Backend backend);
/// The same for any number of threads, so that a seed gives one answer.
Index default_replicas(const Model& model, Drive drive, Backend backend);

}  // namespace libgpu::ising
