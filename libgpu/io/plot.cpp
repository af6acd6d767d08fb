#include "libgpu/io/plot.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "libgpu/io/output.hpp"

namespace libgpu::io {
namespace {

constexpr double width = 720;
constexpr double height = 420;
constexpr double left = 100;
constexpr double right = width - 30;
constexpr double top = 50;
constexpr double bottom = height - 55;

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      default: escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

/// Covers a range with ticks at multiples of 1, 2 or 5 times a power of ten.
class Axis {
 public:
  Axis(double low, double high, double from, double to) : from_(from), to_(to) {
    const double least_span = low == 0 && high == 0 ? 1 : std::max(1e-9 * std::abs(low), 1e-300);
    const double rough = std::max(high - low, low == high ? std::abs(low) / 100 + least_span : least_span) / 5;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    step_ = 10 * decade;
    for (const double multiple : {5, 2, 1}) {
      if (multiple * decade >= rough) step_ = multiple * decade;
    }
    first_ = std::floor(low / step_);
    steps_ = std::max(1, static_cast<int>(std::ceil(high / step_) - first_));
  }

  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] double tick(int index) const { return (first_ + index) * step_; }
  [[nodiscard]] double place(double value) const {
    return from_ + (((value / step_) - first_) / steps_ * (to_ - from_));
  }

 private:
  double from_;
  double to_;
  double step_ = 1;
  double first_ = 0;
  int steps_ = 1;
};

}  // namespace

void write_chart(const std::string& path, const Chart& chart) {
  const std::vector<Point> points = chart.points.empty() ? std::vector<Point>(1) : chart.points;
  const auto [lowest, highest] = std::ranges::minmax(points, {}, &Point::y);
  const Axis x(std::min(0.0, points.front().x), points.back().x, left, right);
  const Axis y(lowest.y, highest.y, bottom, top);

  Output svg(path);
  svg.print(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
            R"(font-family="sans-serif" font-size="12" text-anchor="middle">)"
            "\n"
            R"(<rect width="{0}" height="{1}" fill="white"/>)"
            "\n",
            width, height);
  const auto label = [&](double at_x, double at_y, std::string_view attributes, std::string_view text) {
    svg.print("<text x=\"{:.1f}\" y=\"{:.1f}\"{}>{}</text>\n", at_x, at_y, attributes, escape_xml(text));
  };
  for (int i = 0; i <= x.steps(); ++i) {
    svg.print("<path d=\"M{:.1f} {}V{}\" stroke=\"#ddd\"/>\n", x.place(x.tick(i)), top, bottom);
    label(x.place(x.tick(i)), bottom + 18, "", fmt::format("{:.10g}", x.tick(i)));
  }
  for (int i = 0; i <= y.steps(); ++i) {
    svg.print("<path d=\"M{} {:.1f}H{}\" stroke=\"#ddd\"/>\n", left, y.place(y.tick(i)), right);
    label(left - 8, y.place(y.tick(i)) + 4, R"( text-anchor="end")", fmt::format("{:.10g}", y.tick(i)));
  }
  label(width / 2, 28, R"( font-size="16")", chart.title);
  label((left + right) / 2, height - 14, "", chart.x_label);
  label(-(top + bottom) / 2, 18, " transform=\"rotate(-90)\"", chart.y_label);

  svg.print(R"(<path fill="none" stroke="#1f6fb2" stroke-width="2" d="M{:.1f} {:.1f})", x.place(points[0].x),
            y.place(points[0].y));
  for (const Point& point : points) svg.print("H{:.1f}V{:.1f}", x.place(point.x), y.place(point.y));
  svg.print("\"/>\n");
  for (const Point& point : chart.points) {
    svg.print("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3\" fill=\"#1f6fb2\"/>\n", x.place(point.x), y.place(point.y));
  }
  svg.print("</svg>\n");
  svg.commit();
}

}  // namespace libgpu::io
