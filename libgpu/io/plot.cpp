#include "libgpu/io/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "libgpu/io/output.hpp"
#include "libgpu/io/text.hpp"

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
  for (const char c : printable(text)) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      default: escaped += c;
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

void draw_curve(Output& svg, const Curve& curve, const Axis& x, const Axis& y, const char* colour) {
  svg.print(R"(<path fill="none" stroke="{}" stroke-width="2" d="M{:.1f} {:.1f})", colour, x.place(curve.points[0].x),
            y.place(curve.points[0].y));
  for (const Point& point : curve.points) {
    svg.print("{}{:.1f}{}{:.1f}", curve.stepped ? 'H' : 'L', x.place(point.x), curve.stepped ? 'V' : ' ',
              y.place(point.y));
  }
  svg.print("\"/>\n");
  for (const Point& point : curve.points) {
    svg.print("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3\" fill=\"{}\"/>\n", x.place(point.x), y.place(point.y),
              colour);
  }
}

void draw_chart(Output& svg, const Chart& chart) {
  std::vector<Point> points;
  for (const Curve& curve : chart.curves) points.insert(points.end(), curve.points.begin(), curve.points.end());
  if (points.empty()) points.resize(1);
  const auto [first, last] = std::ranges::minmax(points, {}, &Point::x);
  const auto [lowest, highest] = std::ranges::minmax(points, {}, &Point::y);
  const Axis x(std::min(0.0, first.x), last.x, left, right);
  const Axis y(lowest.y, highest.y, bottom, top);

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

  constexpr std::array colours{"#1f6fb2", "#d1601a"};
  for (std::size_t i = 0; i < chart.curves.size(); ++i) {
    const Curve& curve = chart.curves[i];
    const char* colour = colours[i % colours.size()];
    if (curve.points.empty()) continue;
    draw_curve(svg, curve, x, y, colour);
    if (!curve.name.empty())
      label(right - 8, top + (18 * static_cast<double>(i + 1)), fmt::format(R"( text-anchor="end" fill="{}")", colour),
            curve.name);
  }
}

}  // namespace

void write_charts(const std::string& path, const std::vector<Chart>& charts) {
  Output svg(path);
  svg.print(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
            R"(font-family="sans-serif" font-size="12" text-anchor="middle">)"
            "\n"
            R"(<rect width="{0}" height="{1}" fill="white"/>)"
            "\n",
            width, height * static_cast<double>(charts.size()));
  for (std::size_t i = 0; i < charts.size(); ++i) {
    svg.print("<g transform=\"translate(0 {})\">\n", height * static_cast<double>(i));
    draw_chart(svg, charts[i]);
    svg.print("</g>\n");
  }
  svg.print("</svg>\n");
  svg.commit();
}

}  // namespace libgpu::io
