// A timeline as a Gantt chart. Lengths are in pixels.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>
#include <span>
#include <string>

#include "io/trace_formats.hpp"
#include "support/svg_text.hpp"

namespace starling::io {
namespace {

using support::label;

using runtime::Interval;
using runtime::Timeline;
using runtime::Track;

constexpr double margin = 14;
constexpr double plot_left = 116;
constexpr double plot_width = 800;
constexpr double plot_top = 28;
constexpr double chart_width = plot_left + plot_width + 60;
constexpr double bar_height = 16;
constexpr double row_pitch = 20;
constexpr double group_gap = 8;
constexpr double longest_run = 4;

// Okabe and Ito's colours, then some of Paul Tol's. Transfers are grey, to stand apart from work.
constexpr std::array task_colours = {"#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9",
                                     "#cc79a7", "#f0e442", "#332288", "#882255", "#999933",
                                     "#117733", "#ddcc77", "#aa4499", "#44aa99"};
constexpr std::array transfer_colours = {"#444444", "#8c8c8c"};
constexpr std::string_view idle_style = R"(fill="#f7f7f7" stroke="#d9d9d9" stroke-width="0.5")";

struct Unit {
  double seconds;
  const char* symbol;
};

Unit unit_for(double seconds) {
  if (seconds >= 1) return {1, "s"};
  return seconds >= 1e-3 ? Unit{1e-3, "ms"} : Unit{1e-6, "µs"};
}

std::string in_units(double seconds) {
  const Unit unit = unit_for(seconds);
  return fmt::format("{:.4g} {}", seconds / unit.seconds, unit.symbol);
}

struct Axis {
  double origin = 0;
  double span = 1;

  [[nodiscard]] double width(double seconds) const { return plot_width * seconds / span; }
  [[nodiscard]] double x(double time) const { return plot_left + width(time - origin); }
};

Axis axis_of(const Timeline& timeline) {
  if (timeline.intervals.empty()) return {};
  double first = timeline.intervals.front().start;
  double last = first;
  for (const Interval& interval : timeline.intervals) {
    first = std::min(first, interval.start);
    last = std::max(last, interval.end);
  }
  return {first, std::max(last - first, 1e-6)};
}

// 1, 2 or 5 times a power of ten, for at most ten steps.
double tick_step(double span) {
  const double decade = std::pow(10.0, std::floor(std::log10(span / 10)));
  for (const double factor : {1, 2, 5}) {
    if (span <= 10 * factor * decade) return factor * decade;
  }
  return 10 * decade;
}

using SecondsByName = std::map<std::string_view, double>;

std::vector<std::string_view> longest_first(const SecondsByName& seconds) {
  std::vector<std::string_view> names;
  for (const auto& entry : seconds) names.push_back(entry.first);
  std::stable_sort(names.begin(), names.end(),
                   [&](auto a, auto b) { return seconds.at(a) > seconds.at(b); });
  return names;
}

struct Palette {
  std::vector<std::string_view> names;  // In the order of the legend.
  std::map<std::string_view, const char*> colour;

  void add(const SecondsByName& seconds, std::span<const char* const> colours) {
    std::size_t used = 0;
    for (const std::string_view name : longest_first(seconds)) {
      if (colour.emplace(name, colours[used++ % colours.size()]).second) names.push_back(name);
    }
  }
};

// The names that take most time get the colours that differ most.
Palette palette_of(const Timeline& timeline) {
  SecondsByName tasks;
  SecondsByName transfers;
  for (const Interval& interval : timeline.intervals) {
    const bool bus = timeline.tracks.at(interval.track).kind == Track::Kind::bus;
    (bus ? transfers : tasks)[interval.name] += interval.end - interval.start;
  }
  Palette palette;
  palette.add(tasks, task_colours);
  palette.add(transfers, transfer_colours);
  return palette;
}

// One interval, or a run of neighbours that are each too thin to see.
struct Bar {
  double start = 0;
  double end = 0;
  SecondsByName seconds;
  double busy = 0;
  int count = 0;
  bool thin = false;
};

// Bars do not overlap, so that no time is busy twice. A bar is a pixel wide, or ends a run for a
// gap or a neighbour that is, so a row has at most about two for each pixel.
std::vector<Bar> bars_of(const std::vector<Interval>& intervals, const Axis& axis) {
  std::vector<Bar> bars;
  for (const Interval& interval : intervals) {
    const double start = bars.empty() ? interval.start : std::max(interval.start, bars.back().end);
    const double end = std::max(start, interval.end);
    const bool thin = axis.width(end - start) < 1;
    const bool joins = thin && !bars.empty() && bars.back().thin &&
                       axis.width(start - bars.back().end) < 1 &&
                       axis.width(end - bars.back().start) <= longest_run;
    if (!joins) bars.push_back({.start = start, .thin = thin});
    Bar& bar = bars.back();
    bar.end = end;
    bar.seconds[interval.name] += end - start;
    bar.busy += end - start;
    ++bar.count;
  }
  return bars;
}

std::string box(double x, double y, double width, double height, std::string_view style,
                std::string_view title) {
  return fmt::format(R"(<rect x="{:.2f}" y="{:.1f}" width="{:.2f}" height="{:.3g}" {}>)"
                     "<title>{}</title></rect>\n",
                     x, y, width, height, style, support::xml_text(title));
}

std::string fill(const char* colour) { return fmt::format("fill=\"{}\"", colour); }

std::string draw_bar(const Bar& bar, double top, const Axis& axis, const Palette& palette) {
  const std::string_view name = longest_first(bar.seconds).front();
  const double seconds = bar.end - bar.start;
  const double width = axis.width(seconds);
  // A run is as tall as it is busy, or merging would hide the gaps between its tasks.
  const double height = std::max(1.0, bar_height * (seconds > 0 ? bar.busy / seconds : 1));
  std::string title =
      fmt::format("{}: {} at {}", name, in_units(bar.busy), in_units(bar.start - axis.origin));
  if (bar.count > 1) {
    title =
        fmt::format("{} merged, {}{}", bar.count, bar.seconds.size() > 1 ? "mostly " : "", title);
  }
  // A dark edge parts neighbours of one colour; a light one would look like idle time.
  const char* const edge = width > longest_run ? R"( stroke="#000")" : "";
  return box(axis.x(bar.start), top + bar_height - height, std::max(width, 0.3), height,
             fill(palette.colour.at(name)) + edge, title);
}

std::string draw_row(const Track& track, const std::vector<Bar>& bars, double top, const Axis& axis,
                     const Palette& palette) {
  std::string svg = "<g class=\"row\">\n" + label(plot_left - 8, top + 12, "end", track.name);
  svg += box(plot_left, top, plot_width, bar_height, idle_style, "idle");
  svg += "<g stroke-width=\"0.5\" stroke-opacity=\"0.4\">\n";
  double busy = 0;
  for (const Bar& bar : bars) {
    svg += draw_bar(bar, top, axis, palette);
    busy += bar.busy;
  }
  svg += "</g>\n";
  svg +=
      label(chart_width - margin, top + 12, "end", fmt::format("{:.0f}%", 100 * busy / axis.span));
  return svg + "</g>\n";
}

std::string draw_axis(const Axis& axis, double y) {
  const Unit unit = unit_for(axis.span);
  const double step = tick_step(axis.span);
  std::string path = fmt::format("M{} {}h{}", plot_left, y, plot_width);
  std::string labels;
  for (int tick = 0; tick * step <= axis.span * (1 + 1e-9); ++tick) {
    const double x = plot_left + axis.width(tick * step);
    path += fmt::format("M{:.1f} {}v5", x, y);
    labels +=
        label(x, y + 18, "middle", fmt::format("{:g} {}", tick * step / unit.seconds, unit.symbol));
  }
  return fmt::format("<path d=\"{}\" stroke=\"#555\" fill=\"none\"/>\n{}", path, labels);
}

// Moves `y` down to the legend's last line.
std::string draw_legend(const Palette& palette, double& y) {
  constexpr double letter = 7;  // The viewer picks the font, so this is an estimate.
  std::string svg;
  double x = plot_left;
  const auto add = [&](std::string_view name, std::string_view style) {
    const double width = 17 + letter * static_cast<double>(name.size());
    if (x > plot_left && x + width > chart_width - margin) {
      x = plot_left;
      y += row_pitch;
    }
    svg += box(x, y - 10, 12, 12, style, name) + label(x + 17, y, "start", name);
    x += width + 16;
  };
  for (const std::string_view name : palette.names) add(name, fill(palette.colour.at(name)));
  add("idle", idle_style);
  return svg;
}

}  // namespace

void write_trace_svg(const Timeline& timeline, OutputFile& file) {
  const auto intervals = by_track(timeline);
  const Axis axis = axis_of(timeline);
  const Palette palette = palette_of(timeline);

  std::string body = label(chart_width - margin, plot_top - 8, "end", "busy");
  double y = plot_top;
  const Track* above = nullptr;
  for (std::size_t t = 0; t < intervals.size(); ++t) {
    const Track& track = timeline.tracks[t];
    if (track.name == "caller" && intervals[t].empty()) continue;
    if (above != nullptr && above->kind != track.kind) y += group_gap;
    body += draw_row(track, bars_of(intervals[t], axis), y, axis, palette);
    y += row_pitch;
    above = &track;
  }
  if (timeline.intervals.empty()) {
    body += label(plot_left, plot_top - 8, "start", "Nothing ran");
  } else {
    body += draw_axis(axis, y + 2);
    y += 48;
    body += draw_legend(palette, y);
  }

  file.write(fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222">)"
      "\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n",
      chart_width, y + margin));
  file.write(body);
  file.write("</svg>\n");
}

}  // namespace starling::io
