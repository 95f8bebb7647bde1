// The time and the tasks of a subcommand, summed over its calls.
#pragma once

#include <starling/report.hpp>

namespace starling::tools {

struct Cost {
  double seconds = 0;
  Index cpu_tasks = 0;
  Index cuda_tasks = 0;

  void add(const Report& report) {
    seconds += report.seconds();
    cpu_tasks += report.cpu().tasks;
    cuda_tasks += report.cuda().tasks;
  }
};

}  // namespace starling::tools
