// What ising.cpp and ising_model.cpp share.
#pragma once

#include "capi/guard.hpp"
#include "gpu/ising.h"
#include "libgpu/ising/solver.hpp"

struct gpu_ising_problem {
  explicit gpu_ising_problem(libgpu::ising::Problem made)
      : problem(std::make_shared<const libgpu::ising::Problem>(std::move(made))) {}

  std::shared_ptr<const libgpu::ising::Problem> problem;
  std::string warnings = libgpu::capi::join_lines(problem->warnings);
  std::vector<const char*> names = libgpu::capi::pointers_to(problem->names);
};

namespace libgpu::capi {

std::optional<ising::Sense> sense_of(gpu_ising_sense sense);
gpu_ising_options ising_options_of(const gpu_ising_options* options);
ising::Settings settings_of(const gpu_ising_options& options);
ising::Goal goal_of(const gpu_ising_options& options);

}  // namespace libgpu::capi
