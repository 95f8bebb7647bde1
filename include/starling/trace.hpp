// A picture of the schedule.
#pragma once

#include <filesystem>
#include <memory>

#include <starling/types.hpp>

namespace starling {

namespace runtime {
class Recording;
}

/// Records every task and transfer of this process for as long as it lives. Starts the runtime.
class STARLING_API Trace {
 public:
  Trace();

  /// Waits for the submitted tasks, and writes all that has been recorded: for Perfetto if the name
  /// ends in ".json", and as a Gantt chart if it ends in ".svg".
  void save(const std::filesystem::path& path) const;

 private:
  std::shared_ptr<runtime::Recording> recording_;
};

}  // namespace starling
