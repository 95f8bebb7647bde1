// The time, the work and the traffic of a subcommand, summed over its calls.
#pragma once

#include <starling/report.hpp>

namespace starling::tools {

struct Cost {
  double seconds = 0;
  Work cpu;
  Work cuda;
  Index bytes_to_gpu = 0;
  Index bytes_from_gpu = 0;
  Index bytes_sent = 0;
  double emulated_flops = 0;

  void add(const Report& report) {
    seconds += report.seconds();
    add_beside({0, report.cpu(), report.cuda(), report.bytes_to_gpu(), report.bytes_from_gpu(),
                report.bytes_sent(), report.emulated_flops()});
  }

  /// Of another rank, in the same seconds.
  void add_beside(const Cost& other) {
    add(cpu, other.cpu);
    add(cuda, other.cuda);
    bytes_to_gpu += other.bytes_to_gpu;
    bytes_from_gpu += other.bytes_from_gpu;
    bytes_sent += other.bytes_sent;
    emulated_flops += other.emulated_flops;
  }

 private:
  static void add(Work& total, const Work& work) {
    total.tasks += work.tasks;
    total.flops += work.flops;
    total.busy_seconds += work.busy_seconds;
  }
};

}  // namespace starling::tools
