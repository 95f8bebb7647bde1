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

struct Race;

struct Setting {
  Index n;
  Where where;
  Index tile;
  int repeat;
  bool has_gpu;
  Rivals rivals;
  std::string trace;
  std::vector<std::string> peers;
  /// Called whenever a race has gained a timing, unless null.
  void (*show)(const Race&);
  Mode mode;
  Pivoting pivoting;

  /// Ask before the peer is made, so that one that is left out takes no memory.
  [[nodiscard]] bool wants(const std::string& peer) const;
};

/// Does the job, and returns when the result is in the caller's memory.
using Run = std::function<void()>;

struct Contender {
  std::string name;
  Run run;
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

  void enter(const Timing& timing, const Setting& setting);
};

/// The untimed parts of a run.
struct Referee {
  std::function<void()> reset;
  std::function<double()> error;
  double bound;
  int repeat;
  /// How many units the last run did.
  std::function<double()> units = [] { return 1.0; };
  /// What else there is to say about the last run.
  std::function<std::string()> note = [] { return std::string(); };

  [[nodiscard]] Timing time(const Contender& contender) const;
  /// For a peer with settings to try, in order, until one is clearly worse than the best.
  [[nodiscard]] Timing time_best(const std::vector<Contender>& contenders) const;
};

std::string title(const std::string& operation, const Setting& setting, std::size_t element_bytes);

/// Enters Starling in the race, and its own placements if they are the rivals. Returns whether the
/// peers should follow. `call` returns a report for each of its calls.
bool enter_starling(Race& race, const Referee& referee, const Setting& setting,
                    const std::function<std::vector<Report>(Placement)>& call);

using example::distance;

enum class Part { all, upper, unit_lower };

/// That part of a matrix without gaps, times x. By plain loops in double precision, except that a
/// matrix on a GPU is left there, to cuBLAS.
template <class T>
std::vector<double> times(const Buffer<T>& a, const std::vector<double>& x, Part part = Part::all);
/// The same for the transpose of a whole matrix.
template <class T>
std::vector<double> transpose_times(const Buffer<T>& a, const std::vector<double>& x);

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
Race race_projection(const Setting& setting);
template <class T>
Race race_lu(const Setting& setting);
template <class T>
Race race_cg(const Setting& setting);

}  // namespace starling::bench
