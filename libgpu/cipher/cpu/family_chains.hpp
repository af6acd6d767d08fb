// The families over a to z on the host's threads, which serve every context.
#pragma once

#include "libgpu/cipher/kernels/family_chains.hpp"
#include "libgpu/core/context.hpp"

namespace libgpu::cipher {

void run_on_host(const Context& context, const FamilyChains& job);

}  // namespace libgpu::cipher
