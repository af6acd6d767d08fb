#include "libgpu/cipher/cpu/family_chains.hpp"

#include "libgpu/core/parallel.hpp"

namespace libgpu::cipher {

void run_on_host(const Context& context, const FamilyChains& job) {
  parallel_for(context.threads(), job.count,
               [&](Index number) { with_simd(context.simd(), [&](auto) { job(number); }); });
}

}  // namespace libgpu::cipher
