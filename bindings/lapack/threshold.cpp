#include "bindings/lapack/threshold.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "bindings/lapack/library.hpp"
#include "bindings/lapack/settings.hpp"
#include "bindings/lapack/underlying.hpp"

namespace starling::lapack {
namespace {

double real(Index value) { return static_cast<double>(value); }

// Asking CUDA would load it. The second file is WSL's.
bool may_have_gpu() {
  static const bool has_driver =
      STARLING_CUDA && (access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0);
  return has_driver;
}

// Starling's workers round to nearest. This sees the vector unit's mode, and fegetround the x87's.
bool rounds_to_nearest() {
  const volatile double tiny = 0x1p-60;
  return 1 + tiny == 1 - tiny;
}

// Under `ulimit -v` or `-d`, Starling's libraries and threads must leave the underlying BLAS its
// buffers: OpenBLAS would wait for them for ever. Judged once, before Starling has taken any.
bool has_room_to_start() {
  static const bool has_room = [] {
    constexpr double for_libraries = STARLING_CUDA ? 2e9 : 0.2e9;
    constexpr double for_a_core = 0.5e9;  // A buffer for each BLAS, a stack and a heap.
    double held = 0;
    std::ifstream("/proc/self/statm") >> held;
    const double needed =
        held * real(getpagesize()) + for_libraries + for_a_core * real(allowed_cpus() + 1);
    return std::ranges::all_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [&](auto resource) {
      rlimit limit{};
      return getrlimit(resource, &limit) != 0 || static_cast<double>(limit.rlim_cur) >= needed;
    });
  }();
  return has_room;
}

// Starting pays once the calls that it might have shortened have taken as long as it does. A
// program then never loses more than that time, whatever its later calls are.
bool has_earned_start(double seconds) {
  static std::atomic<double> spent = 0;
  return (spent += seconds) >= (may_have_gpu() ? 0.7 : 0.1);
}

/// Infinite if Starling cannot take the call.
double starlings_seconds(const Job& job) {
  const auto of = [&](Index routine, Index n, Index k) {
    double seconds = std::numeric_limits<double>::infinity();
    if (const Library* starling = library())
      starling->expected_seconds(routine, job.type, job.m, n, k, &seconds);
    return seconds;
  };
  const Index solve = job.routine == STARLING_ROUTINE_LU   ? STARLING_ROUTINE_LU_SOLVE
                      : job.routine == STARLING_ROUTINE_QR ? STARLING_ROUTINE_APPLY_Q
                                                           : STARLING_ROUTINE_CHOLESKY_SOLVE;
  return of(job.routine, job.n, job.k) +
         (job.right_sides > 0 ? of(solve, job.right_sides, job.n) : 0);
}

bool is_factorization(Index routine) {
  return routine == STARLING_ROUTINE_LU || routine == STARLING_ROUTINE_CHOLESKY ||
         routine == STARLING_ROUTINE_QR;
}

}  // namespace

Index allowed_cpus() {
  static const int count = [] {
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : CPU_SETSIZE;
  }();
  return count;
}

double Job::volume() const {
  if (routine == STARLING_ROUTINE_GEMM || routine == STARLING_ROUTINE_APPLY_Q)
    return real(m) * real(n) * real(k);
  if (!is_factorization(routine)) return real(m) * real(m) * real(n);
  return real(m) * real(n) * real(std::max(std::min(m, n), right_sides));
}

double Job::flops() const {
  const double per_product = type >= STARLING_COMPLEX_FLOAT ? 8 : 2;
  if (routine == STARLING_ROUTINE_TRSM || routine == STARLING_ROUTINE_HERK)
    return per_product * volume() / 2;
  if (routine == STARLING_ROUTINE_APPLY_Q)
    return per_product * real(n) * real(k) * (2 * real(m) - real(k));
  if (!is_factorization(routine)) return per_product * volume();
  const double order = real(std::min(m, n));
  const double longer = real(std::max(m, n));
  if (routine == STARLING_ROUTINE_QR)
    return per_product * order * (order * (longer - order / 3) + 2 * longer * real(right_sides));
  const double depth = routine == STARLING_ROUTINE_LU ? (longer - order / 3) / 2 : order / 6;
  return per_product * order * order * (depth + real(right_sides));
}

Threshold::Threshold(void* underlying)
    : is_missing_(underlying == nullptr), is_tuned_(is_tuned(underlying)) {}

bool Threshold::is_exceeded_by(const Job& job) {
  if (is_missing_) return true;
  if (!rounds_to_nearest()) return false;
  if (const double least = real(settings().offload_min); least >= 0) {
    return job.volume() >= least * least * least && has_room_to_start();
  }
  // On the cores alone, Starling is OpenBLAS.
  if (is_tiny(job) || (is_tuned_ && !may_have_gpu())) return false;
  constexpr double waking_workers = 300e-6;
  constexpr double clear_gain = 0.8;
  const double seconds = underlying_seconds(job);
  return seconds > waking_workers && has_earned_start(seconds) && has_room_to_start() &&
         starlings_seconds(job) < clear_gain * seconds;
}

// Hopeful, so that a doubtful call passes through and is measured.
double Threshold::underlying_seconds(const Job& job) const {
  if (const double rate = best_rate_; rate > 0) return job.flops() / rate;
  const bool single = job.type == STARLING_FLOAT || job.type == STARLING_COMPLEX_FLOAT;
  return job.flops() / ((single ? 2 : 1) * (is_tuned_ ? 60e9 * real(allowed_cpus()) : 10e9));
}

void Threshold::note_passed_through(const Job& job, double seconds) {
  if (const double rate = job.flops() / seconds; rate > best_rate_) best_rate_ = rate;
}

}  // namespace starling::lapack
