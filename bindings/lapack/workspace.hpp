// LAPACK's work arrays, which Starling does not use, and the copies that it needs in their place.
#pragma once

#include <cstdlib>

#include "bindings/lapack/routine.hpp"

namespace starling::lapack {

template <class T, class Int>
struct Workspace {
  T* work;
  Int given;
  Index needed;

  [[nodiscard]] bool is_query() const { return given == -1; }
  [[nodiscard]] bool is_valid() const { return is_query() || given >= std::max<Index>(needed, 1); }
  /// LAPACK's routines leave a good size in its first entry.
  void report_size() const { work[0] = static_cast<Real<T>>(std::max<Index>(needed, 1)); }

  /// The call itself may pass through, so the underlying routine knows best. Returns 0.
  template <class... Arguments>
  int answer(Routine& routine, Arguments... arguments) const {
    routine.has_underlying() ? routine.pass(arguments...) : report_size();
    return routine.skip();
  }
};

/// Zeros without gaps. Its `data` is null if memory is short, and the call should then pass
/// through.
template <class T>
struct Temporary : View<T> {
  Temporary(Index height, Index width)
      : View<T>{static_cast<T*>(std::calloc(std::max<Index>(height * width, 1), sizeof(T))), height,
                width, height} {}
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() { std::free(this->data); }

  [[nodiscard]] starling_matrix matrix() const {
    return matrix_of(this->data, this->rows, this->columns, this->ld);
  }
  void copy_column(Index j, T* to) const { std::copy_n(&(*this)(0, j), this->rows, to); }
};

}  // namespace starling::lapack
