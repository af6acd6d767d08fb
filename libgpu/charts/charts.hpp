// Draws the engines' results as SVG.
#pragma once

#include <string>

#include "libgpu/ising/solver.hpp"

namespace libgpu::charts {

/// The best objective over time.
void plot_search(const std::string& path, const ising::Result& result, const std::string& title);

}  // namespace libgpu::charts
