// Lengths are in pixels.
#include "bench/sweep_plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "support/svg_text.hpp"

namespace starling::bench {
namespace {

using support::label;

constexpr int panels_across = 4;
constexpr int panel_width = 220;
constexpr int panel_height = 190;
constexpr int heading_height = 50;
constexpr double axes_left = 38;
constexpr double axes_top = 22;
constexpr double axes_width = 166;
constexpr double axes_height = 140;
// In powers of two. Factors beyond these lie on the edge.
constexpr int lowest = -2;
constexpr int highest = 4;

// Okabe and Ito's.
const char* colour_of(Where where) {
  return where == Where::device ? "#0072b2" : where == Where::pinned ? "#009e73" : "#d55e00";
}

double height_of(double factor) {
  const double power = std::clamp<double>(std::log2(factor), lowest, highest);
  return axes_top + axes_height * (highest - power) / (highest - lowest);
}

std::string factor_axis() {
  std::string svg =
      fmt::format(R"(<rect x="{}" y="{:.1f}" width="{}" height="{:.1f}" fill="#fbe9e7"/>)",
                  axes_left, height_of(1), axes_width, height_of(0) - height_of(1));
  for (int power = lowest; power <= highest; ++power) {
    const double y = height_of(std::exp2(power));
    svg += fmt::format(R"(<path d="M{} {:.1f}h{}" stroke="{}"/>)", axes_left, y, axes_width,
                       power == 0 ? "#444" : "#ddd");
    svg += label(axes_left - 4, y + 4, "end", fmt::format("{}×", std::exp2(power)));
  }
  return svg;
}

}  // namespace

void SweepPlot::add(std::string_view operation, Where where, Index n, double factor) {
  if (panels_.empty() || panels_.back().operation != operation) panels_.push_back({operation});
  panels_.back().lines[where][n] = factor;
}

std::string SweepPlot::draw(const Panel& panel) {
  double first = HUGE_VAL;
  double last = 0;
  for (const auto& line : panel.lines) {
    first = std::min(first, static_cast<double>(line.second.begin()->first));
    last = std::max(last, static_cast<double>(line.second.rbegin()->first));
  }
  const double octaves = std::max(std::log2(last / first), 1.0);
  const auto place_of = [&](double n) {
    return axes_left + axes_width * std::log2(n / first) / octaves;
  };

  std::string svg = R"(<g font-weight="bold">)" + label(axes_left, 14, "start", panel.operation) +
                    "</g>" + factor_axis();
  const int step = static_cast<int>(std::ceil(octaves / 4));
  for (int octave = 0; octave <= octaves; octave += step) {
    const double n = std::ldexp(first, octave);
    svg += label(place_of(n), axes_top + axes_height + 14, "middle", fmt::format("{:.0f}", n));
  }
  for (const auto& [where, factors] : panel.lines) {
    std::string points;
    for (const auto& [n, factor] : factors) {
      const double x = place_of(static_cast<double>(n));
      points += fmt::format("{:.1f},{:.1f} ", x, height_of(factor));
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}">)", x,
                         height_of(factor), colour_of(where));
      svg +=
          fmt::format("<title>{}, n = {}: {:.2f}×</title></circle>\n", name_of(where), n, factor);
    }
    svg += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="1.5"/>)",
                       points, colour_of(where));
  }
  return svg;
}

void SweepPlot::save(const std::string& path) const {
  const int count = static_cast<int>(panels_.size());
  std::ofstream file(path);
  file << fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" )"
      R"(font-size="11"><rect width="100%" height="100%" fill="white"/>)",
      panels_across * panel_width,
      heading_height + (count + panels_across - 1) / panels_across * panel_height);
  file << label(axes_left, 18, "start", machine_)
       << label(axes_left, 36, "start",
                "How many times as fast Starling is as its best peer, against n. Shaded: slower.");
  double x = 560;
  for (const Where where : {Where::device, Where::pinned, Where::pageable}) {
    file << fmt::format(R"(<path d="M{} 32h18" stroke="{}" stroke-width="3"/>)", x,
                        colour_of(where))
         << label(x + 22, 36, "start", name_of(where));
    x += 90;
  }
  for (int i = 0; i < count; ++i) {
    file << fmt::format(R"svg(<g transform="translate({} {})">{}</g>)svg",
                        i % panels_across * panel_width,
                        heading_height + i / panels_across * panel_height, draw(panels_[i]));
  }
  if (!(file << "</svg>\n" << std::flush)) throw ArgumentError("--plot: cannot write " + path);
}

}  // namespace starling::bench
