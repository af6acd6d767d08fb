// Line charts as SVG.
#pragma once

#include <string>
#include <vector>

namespace libgpu::io {

struct Point {
  double x = 0;
  double y = 0;
};

struct Curve {
  std::string name;           ///< For the legend; empty for none.
  std::vector<Point> points;  ///< By rising x.
  bool stepped = false;       ///< Each y holds until the next point.
};

struct Chart {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Curve> curves;
};

/// One above another.
void write_charts(const std::string& path, const std::vector<Chart>& charts);

}  // namespace libgpu::io
