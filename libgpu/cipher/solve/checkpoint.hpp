// A solve's state as JSON; docs/formats.md describes it.
#pragma once

#include "libgpu/cipher/solve/portfolio.hpp"

namespace libgpu::cipher {

/// Gives the arms their rounds, and the best of them their keys. A file that is absent or empty changes nothing.
void resume(const Job& job, Portfolio& portfolio);
/// A failure to write becomes one of `warnings`.
void write_checkpoint(const Job& job, const Plan& plan, std::vector<std::string>& warnings);

}  // namespace libgpu::cipher
