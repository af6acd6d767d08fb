// A line chart as SVG.
#pragma once

#include <string>
#include <vector>

namespace libgpu::io {

struct Point {
  double x = 0;
  double y = 0;
};

struct Chart {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Point> points;  ///< By rising x. Each y holds until the next point.
};

void write_chart(const std::string& path, const Chart& chart);

}  // namespace libgpu::io
