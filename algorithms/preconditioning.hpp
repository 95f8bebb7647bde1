// z = M⁻¹·r for a Krylov solver.
#pragma once

#include "algorithms/krylov_frame.hpp"

namespace starling::algorithms {

/// Jacobi costs no pass of its own: the solver's steps multiply by `jacobi()` on their way. The
/// other preconditioners are separate, and run in `apply`.
template <Scalar T>
class Preconditioning {
 public:
  Preconditioning(KrylovFrame<T>& frame, const KrylovJob<T>& job);

  [[nodiscard]] bool is_jacobi() const { return kind_ == Preconditioner::jacobi; }
  [[nodiscard]] bool is_separate() const {
    return is_callers_ || kind_ == Preconditioner::chebyshev;
  }
  /// The inverse diagonal, which is left out for other preconditioners.
  [[nodiscard]] Operand<T> jacobi() const { return is_jacobi() ? in(d_) : Operand<T>{}; }

  void set_up();
  /// Does nothing unless the preconditioner is separate.
  void apply(Gate gate, const Blocks<T>& r, const Blocks<T>& z);

 private:
  KrylovFrame<T>& frame_;
  Preconditioner kind_;
  bool is_callers_;
  const Blocks<T>& d_;
  Blocks<T> spare_;
};

}  // namespace starling::algorithms
