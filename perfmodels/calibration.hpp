// What the models have learnt, as plain data that can be stored.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "perfmodels/prior.hpp"

namespace starling::perfmodels {

/// What timings depend on. A host's name is no part of it.
struct Identity {
  std::string cpu;
  std::string blas;
  std::string gpu;             ///< Empty where none is in use.
  std::string cuda_libraries;  ///< Their versions; empty where no GPU is in use.

  friend bool operator==(const Identity&, const Identity&) = default;
};

struct Sample {
  double ratio = 1;  ///< Of the measured time to the prior's. Positive.
  double seconds = 0;
  double flops = 0;
  double bytes = 0;

  friend bool operator==(const Sample&, const Sample&) = default;
};

struct CurveData {
  static constexpr std::size_t most_samples = 5;
  static constexpr std::size_t most_errors = 9;

  /// By the base-2 logarithm of the work, from 0 to 100; oldest first, and none empty.
  std::map<int, std::vector<Sample>> bins;
  /// The latest relative errors of prediction, oldest first.
  std::vector<double> errors;

  friend bool operator==(const CurveData&, const CurveData&) = default;
};

struct Calibration {
  Identity identity;
  /// The probed peak of a core, which the ratios of the "cpu/" curves are relative to.
  Peak cpu_peak;
  /// Whether a calibration has been run, as against learning from ordinary calls alone.
  bool complete = false;
  /// Named "cpu/d_gemm", "cuda/z_factor_panel", "bus/pinned_to_gpu" or "call/…".
  std::map<std::string, CurveData> curves;
};

}  // namespace starling::perfmodels
