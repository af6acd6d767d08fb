// What gpucli and gpucli-mpi share, and the one thing that each brings.
#pragma once

#include <string>

#include "gpu/core.h"
#include "handle.hpp"

namespace gpucli {

/// Returns the exit status.
int run_program(const char* name, int argc, char** argv);

inline Handle<gpu_context> open_own_context(const std::string& device, int threads) {
  auto options = filled<gpu_context_options>(gpu_context_options_init);
  options.device = device.c_str();
  options.threads = threads;
  return create<gpu_context>(gpu_context_create, &options);
}

/// Defined beside each program's main, and called once at most.
Handle<gpu_context> open_context(const std::string& device, int threads);

}  // namespace gpucli
