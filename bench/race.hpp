// Times contenders alike: one warm-up, then the median of several runs, each of them checked.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include <starling/starling.hpp>

#include "bench/buffer.hpp"
#include "examples/common.hpp"

namespace starling::bench {

/// What Starling's automatic choice runs against.
enum class Rivals { peers, placements, placements_with_slow_gpu };

/// The matrices of the sparse products.
enum class Pattern { banded, random, power_law };
/// How the dense matrices of a sparse product are stored.
enum class Layout { column, row };

inline constexpr std::array pattern_names{"banded", "random", "power-law"};
inline constexpr std::array layout_names{"column", "row"};
inline constexpr std::array preconditioner_names{"none", "jacobi", "chebyshev", "amg"};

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
  Pattern pattern;
  Index columns;  ///< 0 stands for the pattern's default.
  Layout layout;
  Preconditioner preconditioner;
  double fill_seconds;  ///< For `Referee`.
  const Cluster* cluster;
  double condition;  ///< 0 for a random matrix.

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
  double whole_seconds = 0;  ///< Of a run, however many units it did.
  std::vector<double> runs;  ///< In order, with the warm-up first.
  double error = 0;          ///< The largest of all runs.
  bool right = true;
  std::string note;
};

struct Race {
  std::string title;
  std::string unit = "call";
  std::string whole;            ///< What a run is called, if it does many units.
  double flops = 0;             ///< In one unit.
  std::vector<Timing> timings;  ///< Starling's first.

  void enter(const Timing& timing, const Setting& setting);
};

double median_after_first(std::vector<double> seconds);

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
  /// Short runs go on beyond `repeat` until they and their checks have taken this long.
  double fill_seconds = 0;

  [[nodiscard]] Timing time(const Contender& contender) const;
  /// For a peer that is named after the settings that it chose. They go into the note.
  [[nodiscard]] Timing time_as(const std::string& name, const Contender& chosen) const;
  /// For a peer with settings to try, in order, until one is clearly worse than the best.
  [[nodiscard]] Timing time_best(const std::vector<Contender>& contenders) const;
};

/// Which of a peer's `count` settings does `trial(setting)` in the least time. For settings whose
/// ranking a small part of the job shows, which is cheaper than a race.
std::size_t quickest(std::size_t count, const std::function<void(std::size_t)>& trial);

std::string title(const std::string& operation, const Setting& setting, std::size_t element_bytes);

/// Adds the tasks and transfers of the last run to the note. `call` returns a report for each of
/// its calls.
Timing time_starling(const std::string& name, const Referee& referee,
                     const std::function<std::vector<Report>()>& call);

/// Enters Starling in the race, and its own placements if they are the rivals. Returns whether the
/// peers should follow.
bool enter_starling(Race& race, const Referee& referee, const Setting& setting,
                    const std::function<std::vector<Report>(Placement)>& call);

using example::distance;

enum class Part { all, upper, unit_lower, lower, lower_transposed };

/// That part of a matrix without gaps, times x. By plain loops in double precision, except that a
/// matrix on a GPU is left there, to cuBLAS.
template <class T>
std::vector<double> times(const Buffer<T>& a, const std::vector<double>& x, Part part = Part::all);
/// The same for the transpose of a whole matrix.
template <class T>
std::vector<double> transpose_times(const Buffer<T>& a, const std::vector<double>& x);

/// The same for the symmetric matrix whose lower triangle this is.
template <class T>
std::vector<double> symmetric_times(const Buffer<T>& a, const std::vector<double>& x) {
  std::vector<double> y = times(a, x, Part::lower_transposed);
  const std::vector<double> below = times(a, x, Part::unit_lower);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += below[i] - x[i];
  return y;
}

template <class T, class Single, class Double>
constexpr auto by_precision(Single single, Double twice) {
  if constexpr (std::is_same_v<T, float>) {
    return single;
  } else {
    return twice;
  }
}

template <class T>
Race race_gemm(const Setting& setting);
template <class T>
Race race_complex_gemm(const Setting& setting);
template <class T>
Race race_graded_gemm(const Setting& setting);
template <class T>
Race race_projection(const Setting& setting);
template <class T>
Race race_lu(const Setting& setting);
template <class T>
Race race_cg(const Setting& setting);
template <class T>
Race race_rough_cg(const Setting& setting);
template <class T>
Race race_gmres(const Setting& setting);
template <class T>
Race race_short_cg(const Setting& setting);
template <class T>
Race race_bicgstab(const Setting& setting);
template <class T>
Race race_spmm(const Setting& setting);
template <class T>
Race race_spmv(const Setting& setting);
/// For gemm, lu, cg and bicgstab, on all ranks of the setting's cluster.
template <class T>
Race race_on_ranks(std::string_view operation, const Setting& setting);
template <class T>
Race race_cholesky(const Setting& setting);
template <class T>
Race race_qr(const Setting& setting);
template <class T>
Race race_least_squares(const Setting& setting);
template <class T>
Race race_trsm(const Setting& setting);
template <class T>
Race race_syrk(const Setting& setting);
Race race_complex_lu(const Setting& setting);
Race race_mixed(const Setting& setting);
Race race_solve(const Setting& setting);
Race race_dgemm(const Setting& setting);
Race race_dgesv(const Setting& setting);

}  // namespace starling::bench
