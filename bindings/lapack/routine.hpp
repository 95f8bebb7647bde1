// What all of the drop-in's routines do with a call: refuse it, offload it or pass it through.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "bindings/lapack/library.hpp"
#include "bindings/lapack/settings.hpp"
#include "bindings/lapack/threshold.hpp"
#include "bindings/lapack/underlying.hpp"

namespace starling::lapack {

struct Check {
  int position;
  bool holds;
};

/// The position of the first argument that fails its check, or 0.
inline int first_bad(std::initializer_list<Check> checks) {
  for (const Check& check : checks) {
    if (!check.holds) return check.position;
  }
  return 0;
}

inline bool is_operation(char letter) {
  const int lower = letter | 0x20;
  return lower == 'n' || lower == 't' || lower == 'c';
}

inline starling_options offload_options(bool keep_on_gpu = false) {
  return {.size = sizeof(starling_options),
          .tile = settings().tile,
          .keep_on_gpu = keep_on_gpu ? 1 : 0};
}

/// An underlying routine may call others of ours, which are then part of the same call.
inline thread_local bool is_passing_through = false;

/// One routine in one precision. `Function` is its type.
template <class Function>
class Routine {
 public:
  /// `label` is its name for `xerbla_`.
  Routine(const char* symbol, const char* label, Index scalar_type)
      : Routine(find_underlying(symbol), label, scalar_type) {}

  /// Passes the call through unread, and returns true, if the program's integers have 64 bits.
  template <class... Arguments>
  bool passes_ilp64(Arguments... arguments) const {
    if (!has_ilp64) return false;
    count(Fate::passed_through);
    underlying_(arguments...);
    return true;
  }

  /// Returns LAPACK's `info` for that argument.
  int refuse(int position) const {
    skip();
    report_bad_argument(label_, position);
    return -position;
  }

  /// For a call that the reference refuses, and others take. False if there is no other.
  template <class Pass>
  bool leave_to_underlying(Pass pass) const {
    if (underlying_ == nullptr) return false;
    skip();
    pass(underlying_);
    return true;
  }

  /// For a call with nothing to do.
  static void skip() {
    if (!is_passing_through) count(Fate::empty_or_invalid);
  }

  /// `offload(library)` returns a status, which is STARLING_BAD_ARGUMENT if the call can still be
  /// passed through. `pass(function)` does that.
  template <class Offload, class Pass>
  void run(const Job& job, Offload offload, Pass pass) {
    if (is_passing_through && underlying_ != nullptr) return pass(underlying_);
    if (const Library* starling = threshold_.is_exceeded_by(job) ? library() : nullptr) {
      const starling_status status = offload(*starling);
      if (status >= 0) return count(Fate::offloaded);
      if (status != STARLING_BAD_ARGUMENT || underlying_ == nullptr) fail(starling->last_error());
    }
    if (underlying_ == nullptr) fail("Starling cannot start, and no other library has the routine");
    count(Fate::passed_through);
    const PassingThrough passing;
    if (Threshold::is_tiny(job)) return pass(underlying_);
    const auto start = std::chrono::steady_clock::now();
    pass(underlying_);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    threshold_.note_passed_through(job, taken.count());
  }

  /// Null if no other library has the routine.
  [[nodiscard]] Function* underlying() const { return underlying_; }

  const Index type;
  const bool has_ilp64;

 private:
  Routine(void* underlying, const char* label, Index scalar_type)
      : type(scalar_type),
        has_ilp64(is_ilp64(underlying)),
        label_(label),
        underlying_(reinterpret_cast<Function*>(underlying)) {}

  struct PassingThrough {
    PassingThrough() { is_passing_through = true; }
    ~PassingThrough() { is_passing_through = false; }
  };

  // BLAS has no way to say that the output is half written.
  [[noreturn]] void fail(const char* cause) const {
    std::fprintf(stderr, "starling: %s failed: %s\n", label_, cause);
    std::abort();
  }

  const char* label_;
  Function* underlying_;
  Threshold threshold_{reinterpret_cast<void*>(underlying_)};
};

/// `apply(letter, LETTER, scalar type, its code)`
#define STARLING_FOR_EACH_PRECISION(apply)                                \
  apply(s, S, float, STARLING_FLOAT) apply(d, D, double, STARLING_DOUBLE) \
      apply(c, C, std::complex<float>, STARLING_COMPLEX_FLOAT)            \
          apply(z, Z, std::complex<double>, STARLING_COMPLEX_DOUBLE)

}  // namespace starling::lapack
