// Times contenders alike: one warm-up, then the median of several runs, each of them checked.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <starling/starling.hpp>

#include "bench/buffer.hpp"
#include "examples/common.hpp"

namespace starling::bench {

/// What Starling's automatic choice runs against.
enum class Rivals { peers, placements, placements_with_slow_gpu };

struct Setting {
  Index n;
  Where where;
  Index tile;
  int repeat;
  bool has_gpu;
  Rivals rivals;
  std::string trace;
};

/// One way to do the job. `run` returns when the result is in the caller's memory.
struct Contender {
  std::string name;
  std::function<void()> run;
};

struct Timing {
  std::string name;
  double seconds = 0;
  std::vector<double> runs;  ///< In order, with the warm-up first.
  double error = 0;          ///< The largest of all runs.
  bool right = true;
  std::string note;
};

struct Race {
  std::string title;
  std::string unit = "call";
  double flops = 0;             ///< In one unit.
  std::vector<Timing> timings;  ///< Starling's first.
};

/// The untimed parts of a run.
struct Referee {
  std::function<void()> reset;
  std::function<double()> error;
  double bound;
  int repeat;
  /// How many units the last run did.
  std::function<double()> units = [] { return 1.0; };

  [[nodiscard]] Timing time(const Contender& contender) const;
  /// For a peer with settings to try, in order, until one is clearly worse than the best.
  [[nodiscard]] Timing time_best(const std::vector<Contender>& contenders) const;
};

std::string title(const std::string& operation, const Setting& setting, std::size_t element_bytes);

/// Enters Starling in the race, and its own placements if they are the rivals. Returns whether the
/// peers should follow.
bool enter_starling(Race& race, const Referee& referee, const Setting& setting,
                    const std::function<Report(Placement)>& call);

using example::distance;

enum class Part { all, upper, unit_lower };

/// That part of a square matrix times x, by plain loops in double precision.
template <class T>
std::vector<double> times(const Buffer<T>& a, const std::vector<double>& x, Part part = Part::all);

template <class T, class Single, class Double>
constexpr auto by_precision(Single single, Double twice) {
  if constexpr (std::is_same_v<T, float>) {
    return single;
  } else {
    return twice;
  }
}

template <class T>
struct SparseSystem {
  Buffer<std::int32_t> row_start;
  Buffer<std::int32_t> columns;
  Buffer<T> values;
  Buffer<T> b;
  Buffer<T> x;
};

template <class T>
Race race_gemm(const Setting& setting);
template <class T>
Race race_lu(const Setting& setting);
template <class T>
Race race_cg(const Setting& setting);

}  // namespace starling::bench
