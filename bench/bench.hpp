// `starling bench`: times Starling beside its peers, on the same data in the same memory.
#pragma once

#include <string>
#include <vector>

#include <starling/cluster.hpp>
#include <starling/options.hpp>

namespace starling::bench {

/// An empty or zero member stands for the default.
struct Request {
  std::string operation;
  Index n = 0;
  std::string where;
  std::vector<std::string> peers;  ///< Parts of the names of the peers to run, in any letter case.
  bool single = false;
  Index tile = 0;
  int repeat = 0;
  bool json = false;
  std::string trace;        ///< A file for the trace of one more run of Starling.
  bool slow_gpu = false;    ///< As `placements` at one size, with the GPU held to the cores' rate.
  bool placements = false;  ///< The automatic choice against CPU-only and GPU-only, from n = 64 up.
  bool sweep = false;       ///< Against the peers, at every size and in every kind of memory.
  std::string plot;         ///< A file for the sweep's plot.
  Mode mode = Mode::automatic;
  Pivoting pivoting = Pivoting::partial;
  bool modes = false;  ///< LU's automatic mode against the forced ones, from n = 256 up.
  std::string matrix;
  Index columns = 0;
  std::string layout;
  std::string preconditioner;
  double condition = 0;
  const Cluster* cluster = nullptr;  ///< With one, all its ranks make the same request.
};

/// Their names, as a phrase.
std::string operations();

/// Returns the exit status: 1 if any timed result was wrong.
int run(const Request& request);

}  // namespace starling::bench
