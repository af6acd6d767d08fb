// The one place that starts OpenMP threads for a loop.
#pragma once

#include <algorithm>
#include <exception>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu {

/// Calls region(context, team) where it is safe to start `team` OpenMP threads, and waits for it. `team` is `threads`,
/// or fewer if the system has no more to give.
void with_team(int threads, void (*region)(const void* context, int team), const void* context);

template <class Region>
void with_team(int threads, const Region& region) {
  with_team(threads, [](const void* context, int team) { (*static_cast<const Region*>(context))(team); }, &region);
}

/// Calls body(task) for each task in [0, tasks), in any order. An exception from a task reaches the caller; leaving
/// an OpenMP region, it would end the process.
template <class Body>
void parallel_for(int threads, Index tasks, const Body& body) {
  if (threads <= 1 || tasks <= 1) {
    for (Index task = 0; task < tasks; ++task) body(task);
    return;
  }
  std::exception_ptr failure;
  with_team(threads, [&](int team) {
#pragma omp parallel for num_threads(team) schedule(dynamic)
    for (Index task = 0; task < tasks; ++task) {
      try {
        body(task);
      } catch (...) {
#pragma omp critical(libgpu_failure)
        failure = std::current_exception();
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

/// Calls body(begin, end) on consecutive ranges of `grain` items that cover [0, count).
template <class Body>
void parallel_ranges(int threads, Index count, Index grain, const Body& body) {
  parallel_for(threads, ceil_div(count, grain),
               [&](Index task) { body(task * grain, std::min(count, (task + 1) * grain)); });
}

/// Calls body(begin, end) once on each thread, which gets the same range of [0, count) each time and so keeps its data
/// in its own cache. `body` must not throw.
template <class Body>
void parallel_shares(int threads, Index count, const Body& body) {
  const int shares = static_cast<int>(std::min<Index>(threads, count));
  if (shares <= 1) return body(0, count);
  with_team(threads, [&](int team) {
#pragma omp parallel for num_threads(team) schedule(static, 1)
    for (int share = 0; share < shares; ++share) body(count * share / shares, count * (share + 1) / shares);
  });
}

}  // namespace libgpu
