// The matrices that a Krylov solver multiplies by.
#pragma once

#include "algorithms/sparse/row_blocks.hpp"
#include "codelets/krylov/callers_routine.hpp"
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

/// A itself, sparse or dense. The step's task multiplies the rows, so no product goes to memory
/// and back.
template <Scalar T>
std::unique_ptr<Operator<T>> matrix_operator(const RowBlocks<T>& a);

/// Aᴴ, from the same rows.
template <Scalar T>
std::unique_ptr<Operator<T>> adjoint_operator(Graph& graph, const RowBlocks<T>& a);

template <Scalar T>
class KrylovFrame;

/// A, by the caller's routines.
template <Scalar T>
std::unique_ptr<Operator<T>> callers_operator(KrylovFrame<T>& frame,
                                              const codelets::CallersRoutines<T>& routines);

}  // namespace starling::algorithms
