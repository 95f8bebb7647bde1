// The factors of a scaled copy of A, which live for one call. They stay where they were made.
#pragma once

#include "api/solve/system_matrix.hpp"

namespace starling::api {

/// Every call returns when its result is there.
template <Scalar T>
class Factors {
 public:
  virtual ~Factors() = default;

  static constexpr Index given_up = -1;

  /// Of the scaled matrix plus shift·I, in place of any earlier ones. Returns LAPACK's `info`, or
  /// `given_up`.
  virtual Index factor(SystemMatrix<T>& a, const Scaling& scaling, double shift) = 0;
  /// B = op(A)⁻¹·B in host memory, for `none` or `adjoint`.
  virtual void solve(Operation operation, View<Double<T>> b) = 0;
};

}  // namespace starling::api
