// The matrices that a Krylov solver multiplies by.
#pragma once

#include "algorithms/krylov/methods.hpp"
#include "codelets/krylov/product_step.hpp"

namespace starling::algorithms {

template <Scalar T>
class Operator {
 public:
  virtual ~Operator() = default;

  /// For each row block, what the task of the next step needs to get its part of the product. The
  /// operator may submit tasks of its own first, which need not act unless that step's gate is
  /// open.
  virtual std::vector<codelets::RowsOfProduct<T>> times(codelets::Gate gate,
                                                        const Blocks<T>& v) = 0;
};

template <Scalar T>
class KrylovFrame;

/// A itself: by the job's routines if it has any, and otherwise from its sparse or dense rows. The
/// step's task multiplies those, so no product goes to memory and back.
template <Scalar T>
std::unique_ptr<Operator<T>> operator_for(KrylovFrame<T>& frame, const KrylovJob<T>& job);

/// Aᴴ, from the same rows.
template <Scalar T>
std::unique_ptr<Operator<T>> adjoint_operator(Graph& graph, const RowBlocks<T>& a);

}  // namespace starling::algorithms
