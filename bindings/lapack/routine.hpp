// What all of the drop-in's routines do with a call: refuse it, offload it or pass it through.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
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

inline bool is_either(char letter, char one, char other) {
  return (letter | 0x20) == one || (letter | 0x20) == other;
}
inline bool is_triangle(char letter) { return is_either(letter, 'l', 'u'); }
inline bool is_side(char letter) { return is_either(letter, 'l', 'r'); }
inline bool is_diagonal(char letter) { return is_either(letter, 'n', 'u'); }
inline bool is_left(char side) { return (side | 0x20) == 'l'; }
inline bool is_plain(char op) { return (op | 0x20) == 'n'; }

template <class T>
starling_scalar as_scalar(T value) {
  return starling_scalar{std::real(value), std::imag(value)};
}

inline const starling_options* offload_options(bool keep_on_gpu = false) {
  static const starling_options plain{.size = sizeof plain, .tile = settings().tile};
  static const starling_options keeping{.size = plain.size, .tile = plain.tile, .keep_on_gpu = 1};
  return keep_on_gpu ? &keeping : &plain;
}

/// An underlying routine may call others of ours, which are then part of the same call.
inline thread_local bool is_passing_through = false;

template <class T>
inline constexpr Index type_of = std::is_same_v<Real<T>, float>
                                     ? (is_complex<T> ? STARLING_COMPLEX_FLOAT : STARLING_FLOAT)
                                     : (is_complex<T> ? STARLING_COMPLEX_DOUBLE : STARLING_DOUBLE);

template <class T>
starling_matrix matrix_of(const T* data, Index rows, Index columns, Index ld) {
  return starling_view(type_of<T>, data, rows, columns, ld);
}

/// One routine in one precision, under one family's name.
class Routine {
 public:
  /// `name` is without the precision's letter.
  Routine(const char* name, Index scalar_type, Family family);

  /// Calls the underlying routine. The lengths of Fortran's strings follow; one that has fewer
  /// strings ignores them.
  template <class... Arguments>
  void pass(Arguments... arguments) const {
    reinterpret_cast<void (*)(Arguments..., std::size_t, std::size_t, std::size_t, std::size_t)>(
        underlying_)(arguments..., 1, 1, 1, 1);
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
    const auto pass_through = [&] { pass(arguments...); };
    // A reference spares `std::function` its allocation.
    offload_or_pass(job, std::ref(offload), std::ref(pass_through));
  }

  const Index type;

 private:
  void offload_or_pass(const Job& job,
                       const std::function<starling_status(const Library&)>& offload,
                       const std::function<void()>& pass_through);
  [[noreturn]] void fail(const char* cause) const;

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
