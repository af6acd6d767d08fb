// Joins the contexts of several processes, and runs the loop in which the other ranks serve rank 0.
#pragma once

#include <string>

#include "libgpu/core/context.hpp"

namespace libgpu::ranks {

/// Rank 0 returns once all have joined, and the others once it has released them. A rank without a context gives the
/// reason as `excuse`, and all then fail with that.
void join(Context* context, Collectives collectives, const std::string& excuse);
/// The context is then alone again. Does nothing if it is.
void release(Context& context);

}  // namespace libgpu::ranks
