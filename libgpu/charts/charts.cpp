#include "libgpu/charts/charts.hpp"

#include <cmath>

#include "libgpu/io/plot.hpp"

namespace libgpu::charts {

void plot_search(const std::string& path, std::span<const ising::Improvement> history, double seconds,
                 const std::string& title) {
  io::Curve best{.name = {}, .points = {}, .stepped = true};
  for (const auto& [when, objective] : history) best.points.push_back({when, objective});
  if (!history.empty()) best.points.push_back({seconds, history.back().objective});
  io::write_charts(path, {{title, "seconds", "best objective", {best}}});
}

void plot_epochs(const std::string& path, const mlp::Model& model) {
  using mlp::Epoch;
  const auto curve = [&](const char* name, double Epoch::* figure, double factor) {
    io::Curve line{.name = name, .points = {}};
    for (std::size_t i = 0; i < model.epochs.size(); ++i) {
      const double value = model.epochs[i].*figure;
      if (std::isfinite(value)) line.points.push_back({static_cast<double>(i + 1), factor * value});
    }
    return line;
  };
  const bool is_regression = model.encoding.is_regression();
  std::vector<io::Chart> charts{{"Loss",
                                 "epoch",
                                 is_regression ? "half the squared error, in deviations" : "mean cross-entropy",
                                 {curve("training", &Epoch::loss, 1), curve("test", &Epoch::test_loss, 1)}},
                                {is_regression ? "Test R²" : "Test accuracy",
                                 "epoch",
                                 "percent",
                                 {curve("", is_regression ? &Epoch::test_r2 : &Epoch::test_accuracy, 100)}}};
  if (charts[1].curves[0].points.empty()) charts.pop_back();
  io::write_charts(path, charts);
}

}  // namespace libgpu::charts
