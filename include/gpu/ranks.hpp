/// @file
/// One search or training run across several processes, for C++20. ranks.h documents it.
#pragma once

#include <optional>

#include "gpu/core.hpp"

namespace gpu {

/// A table to fill in. gpu/mpi.h has the one for MPI.
inline gpu_collectives empty_collectives() { return detail::filled<gpu_collectives>(gpu_collectives_init); }

/// Every rank calls it and opens a context. Rank 0 calls work(context), and the others serve that until it has ended.
template <class Work>
void run_on_ranks(const gpu_collectives& collectives, const ContextOptions& options, const Work& work) {
  std::optional<Context> context;
  try {
    context.emplace(options);
  } catch (const Error&) {
    context.reset();  // Joining tells every rank why.
  }
  check(gpu_context_join_ranks(context ? context->get() : nullptr, &collectives));
  if (!context || collectives.rank != 0) return;
  work(std::as_const(*context));
  check(gpu_context_release_ranks(context->get()));
}

}  // namespace gpu
