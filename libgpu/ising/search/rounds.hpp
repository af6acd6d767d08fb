// The heuristic search: rounds in which one method of the portfolio makes a run, and its best replicas are polished.
#pragma once

#include "libgpu/ising/search/incumbent.hpp"

namespace libgpu::ising {

/// Searches the incumbent's core problem until the budget ends, and notes the work in `result`.
void run_rounds(Context& context, const Problem& problem, const Settings& settings, const Goal& goal,
                search::Budget& budget, Incumbent& incumbent, Result& result);

}  // namespace libgpu::ising
