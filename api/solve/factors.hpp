// The factors of a scaled copy of A, which live for one call. They stay where they were made.
#pragma once

#include "api/solve/ranks.hpp"
#include "api/solve/sparse_factorization.hpp"
#include "planning/cholesky_plan.hpp"
#include "planning/lu_plan.hpp"

namespace starling::api {

/// Every call returns when its result is there.
template <Scalar T>
class Factors {
 public:
  virtual ~Factors() = default;

  /// Of the scaled matrix plus shift·I, in place of any earlier ones. Returns LAPACK's `info`.
  virtual Index factor(SystemMatrix<T>& a, const Scaling& scaling, double shift) = 0;
  /// B = op(A)⁻¹·B in host memory, for `none` or `adjoint`.
  virtual void solve(Operation operation, View<Double<T>> b) = 0;
};

// The factors keep references to the arguments, all but `n`.

/// In the precision of `U`.
template <Scalar T, Scalar U = T>
std::unique_ptr<Factors<T>> factors_by_lu(runtime::Graph& graph, const Planner& planner, Index n,
                                          const LuPlan& plan);
template <Scalar T>
std::unique_ptr<Factors<T>> factors_by_cholesky(runtime::Graph& graph, Index n,
                                                const TiledPlan& plan);
template <Scalar T>
std::unique_ptr<Factors<T>> factors_on_ranks(Ranks<T>& ranks, Index n, const LuOptions& options);
/// It must have its ordering.
template <Scalar T>
std::unique_ptr<Factors<T>> factors_by_sparse_lu(SparseFactorization<T>& lu,
                                                 runtime::Ledger& ledger);

}  // namespace starling::api
