#include <fmt/format.h>

#include <starling/trace.hpp>

#include "api/call.hpp"
#include "io/trace_formats.hpp"
#include "runtime/recording.hpp"

namespace starling {

Trace::Trace() : recording_(std::make_shared<runtime::Recording>(api::current_engine())) {}

void Trace::save(const std::filesystem::path& path) const {
  const bool json = path.extension() == ".json";
  if (!json && path.extension() != ".svg") {
    throw ArgumentError(
        fmt::format("{}: the name of a trace must end in .json or .svg", path.string()));
  }
  const runtime::Timeline timeline = recording_->timeline();
  io::OutputFile file(path);
  if (json) {
    io::write_trace_json(timeline, file);
  } else {
    io::write_trace_svg(timeline, file);
  }
  file.commit();
}

}  // namespace starling
