// What ran where and when.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace starling::runtime {

struct Track {
  enum class Kind { cpu, cuda, bus };

  std::string name;  ///< Such as "CPU 3", "GPU 0 urgent" or "to GPU 0".
  Kind kind = Kind::cpu;
};

/// A task or a transfer. Those on one track of the bus may overlap.
struct Interval {
  std::string_view name;  ///< A codelet's, such as "gemm", or "upload" or "download". Static.
  int track = 0;
  double start = 0;  ///< In seconds from the start of the recording.
  double end = 0;
  double flops = 0;
  double bytes = 0;
};

struct Timeline {
  std::vector<Track> tracks;
  std::vector<Interval> intervals;  ///< In no order.
};

}  // namespace starling::runtime
