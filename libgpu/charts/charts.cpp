#include "libgpu/charts/charts.hpp"

#include "libgpu/io/plot.hpp"

namespace libgpu::charts {

void plot_search(const std::string& path, const ising::Result& result, const std::string& title) {
  io::Curve best{.name = {}, .points = {}, .stepped = true};
  for (const auto& [seconds, objective] : result.history) best.points.push_back({seconds, objective});
  best.points.push_back({result.seconds, result.history.back().objective});
  io::write_charts(path, {{title, "seconds", "best objective", {best}}});
}

}  // namespace libgpu::charts
