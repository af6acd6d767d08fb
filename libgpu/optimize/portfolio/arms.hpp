// Which methods suit an instance, and the share of the time that each gets before it has shown anything.
#pragma once

#include <string>

#include "libgpu/optimize/portfolio/method.hpp"
#include "libgpu/optimize/portfolio/prepared.hpp"

namespace libgpu::optimize {

struct MethodSettings {
  std::uint64_t seed = 0;
  Index gpu_walkers = 0;      ///< 0 for as many as fill the GPU.
  bool by_clock = false;      ///< Whether turns are measured in seconds, and not in work.
  double seconds = HUGE_VAL;  ///< Left of the time limit when the methods begin.
};

struct Arm {
  std::string name;
  MethodMaker make;
  double prior = 1;
  int most_at_once = 1;
  bool needs_lp = false;
  double head_start = 1;  ///< Multiplies the prior, and fades. It ends once a solution is near the LP's bound.
};

std::vector<Arm> cpu_arms(const Context& context, const Prepared& prepared, const MethodSettings& settings);
/// Empty unless the context has a GPU.
std::vector<Arm> gpu_arms(Context& context, const Prepared& prepared, const MethodSettings& settings);

}  // namespace libgpu::optimize
