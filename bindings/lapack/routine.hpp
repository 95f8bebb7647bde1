// What all of the drop-in's routines do with a call: refuse it, offload it or pass it through.
#pragma once

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>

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

template <class T>
inline constexpr Index type_of = std::is_same_v<Real<T>, float>
                                     ? (is_complex<T> ? STARLING_COMPLEX_FLOAT : STARLING_FLOAT)
                                     : (is_complex<T> ? STARLING_COMPLEX_DOUBLE : STARLING_DOUBLE);

/// One routine in one precision.
class Routine {
 public:
  /// `name` is without the precision's letter.
  Routine(const char* name, Index scalar_type)
      : type(scalar_type), name_("sdcz"[scalar_type - STARLING_FLOAT] + std::string(name)) {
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
  /// Whether the program's integers have 64 bits. Its calls then pass through unread.
  [[nodiscard]] bool has_ilp64() const { return has_ilp64_; }

  void refuse(int position) const {
    skip();
    report_bad_argument(label_.data(), position);
  }
  /// Refuses the first bad argument, if there is one, and sets LAPACK's `info`.
  bool accepts(std::initializer_list<Check> checks, int* info) const {
    *info = -first_bad(checks);
    if (*info != 0) refuse(-*info);
    return *info == 0;
  }

  /// For a call with nothing to do.
  static void skip() {
    if (!is_passing_through) count(Fate::empty_or_invalid);
  }

  /// `offload(library)` returns a status, which is STARLING_BAD_ARGUMENT if the call can still be
  /// passed through, with these arguments.
  template <class Offload, class... Arguments>
  void run(const Job& job, Offload offload, Arguments... arguments) {
    if (is_passing_through && underlying_ != nullptr) return pass(arguments...);
    if (const Library* starling = threshold_.is_exceeded_by(job) ? library() : nullptr) {
      const starling_status status = offload(*starling);
      if (status >= 0) return count(Fate::offloaded);
      if (status != STARLING_BAD_ARGUMENT || underlying_ == nullptr) fail(starling->last_error());
    }
    if (underlying_ == nullptr) fail("Starling cannot start, and no other library has the routine");
    count(Fate::passed_through);
    const PassingThrough passing;
    if (Threshold::is_tiny(job)) return pass(arguments...);
    const auto start = std::chrono::steady_clock::now();
    pass(arguments...);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    threshold_.note_passed_through(job, taken.count());
  }

  const Index type;

 private:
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
  std::array<char, 7> label_{"      "};  // For `xerbla_`.
  void* underlying_ = find_underlying((name_ + '_').c_str());
  bool has_ilp64_ = is_ilp64(underlying_);
  Threshold threshold_{underlying_};
};

/// `Call` is a struct with the routine's `name`, and a `run` that takes its Fortran arguments.
template <template <class> class Call, class T>
Routine& routine_of() {
  // Never freed, since the destructors of static objects may still call it.
  static Routine& routine = *new Routine(Call<T>::name, type_of<T>);
  return routine;
}

}  // namespace starling::lapack
