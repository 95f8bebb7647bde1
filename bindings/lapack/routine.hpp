// What all of the drop-in's routines do with a call: refuse it, offload it or pass it through.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>

#include "bindings/lapack/family.hpp"
#include "bindings/lapack/library.hpp"
#include "bindings/lapack/settings.hpp"
#include "bindings/lapack/tally.hpp"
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

/// The same, which also sets LAPACK's `info`.
template <class Int>
int first_bad(std::initializer_list<Check> checks, Int* info) {
  const int position = first_bad(checks);
  *info = -position;
  return position;
}

inline bool holds_rows(Index ld, Index rows) { return ld >= std::max<Index>(1, rows); }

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

template <class T>
inline constexpr Index type_of = std::is_same_v<Real<T>, float>
                                     ? (is_complex<T> ? STARLING_COMPLEX_FLOAT : STARLING_FLOAT)
                                     : (is_complex<T> ? STARLING_COMPLEX_DOUBLE : STARLING_DOUBLE);

/// One routine in one precision, under one family's name.
class Routine {
 public:
  /// `name` is without the precision's letter.
  Routine(const char* name, Index scalar_type, Family family)
      : type(scalar_type),
        name_("sdcz"[scalar_type - STARLING_FLOAT] + std::string(name)),
        family_(family) {
    for (std::size_t i = 0; i < name_.size(); ++i) label_[i] = static_cast<char>(name_[i] & ~0x20);
  }

  /// Calls the underlying routine. The lengths of Fortran's strings follow; one that has fewer
  /// strings ignores them.
  template <class... Arguments>
  void pass(Arguments... arguments) const {
    reinterpret_cast<void (*)(Arguments..., std::size_t, std::size_t)>(underlying_)(arguments..., 1,
                                                                                    1);
  }
  [[nodiscard]] bool has_underlying() const { return underlying_ != nullptr; }
  /// Whether a plain name hides 64-bit integers. Its calls then pass through unread.
  [[nodiscard]] bool has_ilp64() const { return has_ilp64_; }
  template <class... Arguments>
  void pass_unread(Arguments... arguments) {
    tally_.count(Fate::passed_through);
    pass(arguments...);
  }

  void report(int position) {
    skip();
    report_bad_argument(label_.data(), position);
  }
  /// Reports a bad argument. A renamed library does that itself, since only it finds its handler.
  template <class... Arguments>
  void refuse(int position, Arguments... arguments) {
    if (family_ == Family::plain || !has_underlying()) return report(position);
    skip();
    pass(arguments...);
  }

  /// For a call with nothing to do. Returns 0, since no argument is bad.
  int skip() {
    if (!is_passing_through) tally_.count(Fate::empty_or_invalid);
    return 0;
  }

  /// `offload(library)` returns a status, which is STARLING_BAD_ARGUMENT if the call can still be
  /// passed through, with these arguments.
  template <class Offload, class... Arguments>
  void run(const Job& job, Offload offload, Arguments... arguments) {
    if (is_passing_through && underlying_ != nullptr) return pass(arguments...);
    if (const Library* starling = threshold_.is_exceeded_by(job) ? library() : nullptr) {
      const Stopwatch watch;
      const starling_status status = offload(*starling);
      if (status >= 0) return tally_.count(Fate::offloaded, watch.seconds());
      if (status != STARLING_BAD_ARGUMENT || underlying_ == nullptr) fail(starling->last_error());
    }
    if (underlying_ == nullptr) fail("Starling cannot start, and no other library has the routine");
    const PassingThrough passing;
    const bool is_tiny = Threshold::is_tiny(job);
    if (is_tiny && !settings().summary) return pass_unread(arguments...);
    const Stopwatch watch;
    pass(arguments...);
    const double seconds = watch.seconds();
    tally_.count(Fate::passed_through, seconds);
    if (!is_tiny) threshold_.note_passed_through(job, seconds);
  }

  const Index type;

 private:
  struct Stopwatch {
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    [[nodiscard]] double seconds() const {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
  };

  struct PassingThrough {
    PassingThrough() { is_passing_through = true; }
    ~PassingThrough() { is_passing_through = false; }
  };

  // BLAS has no way to say that the output is half written.
  [[noreturn]] void fail(const char* cause) const {
    std::fprintf(stderr, "starling: %s failed: %s\n", label_.data(), cause);
    std::abort();
  }

  std::string name_;
  Family family_;
  std::array<char, 7> label_{"      "};  // For `xerbla_`.
  void* underlying_ = find_underlying(symbol_in(family_, name_ + '_').c_str());
  bool has_ilp64_ = family_ == Family::plain && is_ilp64(underlying_);
  Threshold threshold_{underlying_};
  Tally tally_{name_};
};

/// `Call` is a struct with the routine's `name`, and a `run` that takes its Fortran arguments and
/// returns the position of a bad one, or 0.
template <template <class, Family> class Call, class T, Family F>
Routine& routine_of() {
  // Never freed, since the destructors of static objects may still call it.
  static Routine& routine = *new Routine(Call<T, F>::name, type_of<T>, F);
  return routine;
}

}  // namespace starling::lapack
