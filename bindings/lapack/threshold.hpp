// Decides whether a call is worth offloading: by the time that Starling's models expect for it,
// against the time that the underlying routine has shown.
#pragma once

#include <atomic>

#include <starling/types.hpp>

namespace starling::lapack {

/// As the first thread to ask had them.
Index allowed_cpus();

/// A valid call, as the models see it.
struct Job {
  Index routine;  ///< STARLING_ROUTINE_GEMM and so on; the sizes are `starling_expected_seconds`'s.
  Index type;
  Index m;
  Index n;
  Index k = 0;
  Index right_sides = 0;  ///< Of a solve that follows the factorization.

  /// The cube of what `STARLING_OFFLOAD_MIN` is compared with.
  [[nodiscard]] double volume() const;
  [[nodiscard]] double flops() const;
};

/// For one routine in one precision.
class Threshold {
 public:
  /// `underlying` is null if no other library has the routine.
  explicit Threshold(void* underlying);

  /// Even the reference BLAS is done with such a call before a sleeping worker would be awake.
  static bool is_tiny(const Job& job) { return job.volume() < 64 * 64 * 64; }

  /// Loads Starling only once the answer may be yes.
  bool is_exceeded_by(const Job& job);
  void note_passed_through(const Job& job, double seconds);

 private:
  [[nodiscard]] double underlying_seconds(const Job& job) const;

  bool is_missing_;
  bool is_tuned_;
  std::atomic<double> best_rate_ = 0;
};

}  // namespace starling::lapack
