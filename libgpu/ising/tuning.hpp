// From the user's settings and a replica's parameters to the gains of bifurcation.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "libgpu/ising/ensemble.hpp"
#include "libgpu/ising/settings.hpp"
#include "libgpu/ising/spectrum.hpp"
#include "libgpu/search/tuner.hpp"

namespace libgpu::ising {

class Tuning {
 public:
  /// It measures the Hamiltonian for no longer than about `seconds`.
  Tuning(const Hamiltonian& hamiltonian, const Settings& settings, Context& context,
         double seconds = std::numeric_limits<double>::infinity());

  [[nodiscard]] Drive drive() const { return drive_; }
  [[nodiscard]] float delta() const { return static_cast<float>(delta_); }
  /// How far from zero a fresh replica starts. Near it, a rounded drive would feel no coupling.
  [[nodiscard]] float spread() const { return drive_ == Drive::signs ? 0.1F : 1; }
  /// The ranges of the parameters that the chosen algorithm leaves to the tuner.
  [[nodiscard]] search::ParameterSpace parameter_space() const;
  [[nodiscard]] std::vector<Gains> gains(std::span<const search::Parameters> parameters) const;
  /// Such as "heated rule".
  [[nodiscard]] std::string describe(const search::Parameters& parameters) const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  /// Above this dt the stiffest mode of the linearised motion grows at every step.
  [[nodiscard]] double stability_limit(double xi) const;

  Settings settings_;
  Spectrum spectrum_;
  Drive drive_ = Drive::signs;
  double delta_;
  double given_xi_;  ///< In the Hamiltonian's units; 0 if unset.
  std::vector<std::string> warnings_;
};

}  // namespace libgpu::ising
