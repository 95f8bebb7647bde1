// The `--trace` flag.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <starling/io.hpp>
#include <starling/trace.hpp>

namespace starling::tools {

/// Throws what saving a trace would, so that a bad name does not cost the work.
inline void check_trace_name(const std::filesystem::path& path) {
  if (path.extension() != ".json" && path.extension() != ".svg") {
    throw ArgumentError("--trace " + path.string() + ": the name must end in .json or .svg");
  }
  check_writable(path);
}

/// Records from its construction on. Without a name it does nothing.
class TraceFile {
 public:
  TraceFile(const std::optional<std::string>& name, const std::optional<std::string>& output)
      : path_(name.value_or("")) {
    if (!name) return;
    check_trace_name(path_);
    if (output &&
        weakly_canonical(absolute(path_)) == weakly_canonical(std::filesystem::absolute(*output))) {
      throw ArgumentError("--trace and -o name the same file");
    }
    trace_.emplace();
  }

  void save() const {
    if (trace_) trace_->save(path_);
  }

 private:
  std::filesystem::path path_;
  std::optional<Trace> trace_;
};

}  // namespace starling::tools
