/// @file
/// One search or training run across several processes, for C++20. ranks.h documents it.
#pragma once

#include <optional>

#include "gpu/core.hpp"

namespace gpu {

/// Returns a table of collective operations for the caller to fill in. gpu/mpi.h has the one for MPI.
inline gpu_collectives empty_collectives() { return detail::filled<gpu_collectives>(gpu_collectives_init); }

/// Every rank calls this to open a context and join the others. Rank 0 returns at once, and its context then uses all
/// ranks. The others serve that context, and return when it is destroyed. If any rank fails, all of them throw.
inline Context join_ranks(const gpu_collectives& collectives, const ContextOptions& options) {
  std::optional<Context> context;
  try {
    context.emplace(options);
  } catch (const Error&) {
    context.reset();  // Joining without a context passes this rank's error on to all the others.
  }
  check(gpu_context_join_ranks(context ? context->get() : nullptr, &collectives));
  return std::move(context).value();
}

/// Joins the ranks, and calls work(context) on rank 0. Every rank returns when the work has ended.
template <class Work>
void run_on_ranks(const gpu_collectives& collectives, const ContextOptions& options, const Work& work) {
  const Context context = join_ranks(collectives, options);
  if (collectives.rank != 0) return;
  work(context);
  check(gpu_context_release_ranks(context.get()));
}

}  // namespace gpu
