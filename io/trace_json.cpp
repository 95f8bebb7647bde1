// A timeline as Chrome's trace events: a thread for each track, and a slice for each interval.
#include <fmt/format.h>

#include <cmath>
#include <string>

#include "io/trace_formats.hpp"

namespace starling::io {
namespace {

using runtime::Interval;
using runtime::Track;

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
      result += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      result += c;
    }
  }
  return result + '"';
}

// The format counts microseconds and Perfetto keeps nanoseconds. Rounding both ends, and not the
// duration, keeps slices that touch from overlapping.
double nanoseconds(double seconds) { return std::round(1e9 * seconds); }

// Slices of one thread must nest, so those that overlap are dealt into lanes, a thread each.
std::vector<std::vector<Interval>> into_lanes(const std::vector<Interval>& intervals) {
  std::vector<std::vector<Interval>> lanes(1);
  for (const Interval& interval : intervals) {
    const auto vacant = std::find_if(lanes.begin(), lanes.end(), [&](const auto& lane) {
      return lane.empty() || nanoseconds(lane.back().end) <= nanoseconds(interval.start);
    });
    (vacant != lanes.end() ? *vacant : lanes.emplace_back()).push_back(interval);
  }
  return lanes;
}

void write_thread(OutputFile& file, int thread, std::string_view name) {
  file.write(fmt::format(R"(,
{{"ph":"M","pid":1,"tid":{0},"name":"thread_name","args":{{"name":{1}}}}},
{{"ph":"M","pid":1,"tid":{0},"name":"thread_sort_index","args":{{"sort_index":{0}}}}})",
                         thread, json_string(name)));
}

void write_slice(OutputFile& file, int thread, Track::Kind kind, const Interval& interval) {
  const double start = nanoseconds(interval.start);
  const double duration = std::max(0.0, nanoseconds(interval.end) - start);
  file.write(fmt::format(
      ",\n"
      R"({{"ph":"X","pid":1,"tid":{},"cat":"{}","name":{},"ts":{:.3f},"dur":{:.3f},)"
      R"("args":{{"flops":{:.0f},"bytes":{:.0f}}}}})",
      thread, kind == Track::Kind::bus ? "transfer" : "task", json_string(interval.name),
      start / 1000, duration / 1000, interval.flops, interval.bytes));
}

}  // namespace

void write_trace_json(const runtime::Timeline& timeline, OutputFile& file) {
  file.write(R"({"traceEvents":[
{"ph":"M","pid":1,"name":"process_name","args":{"name":"Starling"}})");
  const auto intervals = by_track(timeline);
  int thread = 1;  // The process's own number would mark a track as its main thread.
  for (std::size_t t = 0; t < intervals.size(); ++t) {
    const Track& track = timeline.tracks[t];
    const auto lanes = into_lanes(intervals[t]);
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      write_thread(file, ++thread,
                   lane == 0 ? track.name : fmt::format("{} ({})", track.name, lane + 1));
      for (const Interval& interval : lanes[lane]) write_slice(file, thread, track.kind, interval);
    }
  }
  file.write("\n]}\n");
}

}  // namespace starling::io
