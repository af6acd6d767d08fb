// The entry point that gpucli and gpucli-mpi share. They differ only in how they open a context.
#pragma once

#include "gpu/core.hpp"

namespace gpucli {

/// Returns the exit status.
int run_program(const char* name, int argc, char** argv);

/// Each program defines this beside its main(). It is called at most once.
gpu::Context open_context(const gpu::ContextOptions& options);

}  // namespace gpucli
