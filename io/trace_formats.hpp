// The forms in which a timeline is saved.
#pragma once

#include <algorithm>
#include <vector>

#include "io/output_file.hpp"
#include "runtime/timeline.hpp"

namespace starling::io {

/// Chrome's trace events, which Perfetto opens.
void write_trace_json(const runtime::Timeline& timeline, OutputFile& file);

/// A Gantt chart, whose size is bounded by its rows and not by its intervals.
void write_trace_svg(const runtime::Timeline& timeline, OutputFile& file);

/// The intervals of each track, in the order of their starts.
inline std::vector<std::vector<runtime::Interval>> by_track(const runtime::Timeline& timeline) {
  std::vector<std::vector<runtime::Interval>> tracks(timeline.tracks.size());
  for (const runtime::Interval& interval : timeline.intervals) {
    tracks.at(interval.track).push_back(interval);
  }
  for (auto& track : tracks) {
    std::sort(track.begin(), track.end(),
              [](const auto& a, const auto& b) { return a.start < b.start; });
  }
  return tracks;
}

}  // namespace starling::io
