// z = M⁻¹·r for a Krylov solver.
#pragma once

#include "algorithms/krylov/frame.hpp"

namespace starling::algorithms {

/// A diagonal M costs no pass of its own: the solver's steps multiply by `diagonal()` on their way.
/// Any other runs in `apply`. This class itself is M = I.
template <Scalar T>
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// Whether `apply` does nothing.
  [[nodiscard]] virtual bool is_diagonal() const { return true; }
  /// Of M⁻¹. Left out for M = I, and unless M is diagonal.
  [[nodiscard]] virtual Operand<T> diagonal() const { return {}; }

  /// These only submit steps.
  virtual void set_up() {}
  virtual void apply(Gate /*gate*/, const Blocks<T>& /*r*/, const Blocks<T>& /*z*/) {}
};

/// The one that the job asks for. With `adjoint`, which is Aᴴ, its `apply` gives M⁻ᴴ·r; it must
/// then be set up after M, and its `diagonal()` is still M's.
template <Scalar T>
std::unique_ptr<Preconditioner<T>> preconditioner_for(KrylovFrame<T>& frame,
                                                      const KrylovJob<T>& job,
                                                      Operator<T>* adjoint = nullptr);

}  // namespace starling::algorithms
