// Draws the engines' results as SVG.
#pragma once

#include <string>

#include "libgpu/ising/solver.hpp"
#include "libgpu/mlp/model.hpp"

namespace libgpu::charts {

/// The best objective over time.
void plot_search(const std::string& path, const ising::Result& result, const std::string& title);

/// The loss and the test accuracy after each epoch.
void plot_epochs(const std::string& path, const mlp::Model& model);

}  // namespace libgpu::charts
