// What a Krylov solve will cost, for the planner.
#pragma once

#include <cmath>

#include "algorithms/krylov/methods.hpp"
#include "codelets/krylov/frame_steps.hpp"
#include "codelets/krylov/product_step.hpp"
#include "planning/sparse_plan.hpp"

namespace starling::planning {

/// Set-up and the true residual, in iterations.
inline constexpr double extra_krylov_passes = 3;

/// Its `passes` are the guessed iterations and `extra_krylov_passes`.
template <Scalar T>
SparseProblem krylov_problem(const algorithms::KrylovMethod& method, const MatrixFacts& a,
                             const KrylovOptions& options) {
  const bool on_host_only = options.precondition.index() != 0 &&  //
                            options.precondition_on_gpu.index() == 0;
  const bool is_multigrid = options.preconditioner == Preconditioner::amg;
  const double terms = options.preconditioner == Preconditioner::chebyshev
                           ? algorithms::chebyshev_products
                       : is_multigrid ? algorithms::cycle_products
                                      : 0;
  const bool preconditioned =
      options.preconditioner != Preconditioner::none ||
      options.precondition.index() + options.precondition_on_gpu.index() > 0;
  const double products = method.products * (1 + terms);
  const double vector = real_of(a.rows) * sizeof(T);
  const double basis = method.keeps_basis ? real_of(options.restart) : 0;
  const double passes =
      method.vector_passes + basis + method.products * ((preconditioned ? 2 : 0) + 5 * terms);
  // With the row starts, the diagonal, the rows' sizes and weights, and the preconditioner's
  // results.
  const bool confirms =
      options.confirm && options.tolerance == 0 && options.absolute_tolerance == 0;
  const double stored =
      method.vectors + 2 * basis + 4 + (preconditioned ? method.products : 0) + (confirms ? 2 : 0);

  // Multigrid's set-up holds about three times A, in double precision.
  const double levels = is_multigrid ? 3 * a.bytes * (std::is_same_v<Real<T>, float> ? 1.5 : 1) : 0;

  // A 3-D mesh takes a few times its side, in products. Multigrid's set-up is worth some cycles.
  double iterations = is_multigrid ? 30 : (20 + 2 * std::cbrt(real_of(a.rows))) / (1 + terms);
  if (options.max_iterations >= 0) {
    iterations = std::min(iterations, real_of(options.max_iterations));
  }
  return {.kernel = codelets::ProductStep<codelets::KeepProduct, T>::kernel,
          // What was learnt of whole calls with other preconditioners says nothing of multigrid.
          .name = is_multigrid ? "amg" : method.name,
          .matrix = a,
          .pass = {perfmodels::flops_per_product<T> *
                       (products * real_of(a.entries) + passes / 2 * real_of(a.rows)),
                   products * a.bytes + passes * vector},
          .steps = method.steps + method.products * terms,
          .passes = iterations + extra_krylov_passes,
          .input_bytes = a.bytes + 2 * vector,
          .scratch_bytes = stored * vector + levels,
          .memory = a.memory,
          .residence = a.residence,
          .tile = options.tile,
          .round_trip_bytes = on_host_only ? method.products * vector : 0,
          .sets_up_multigrid = is_multigrid};
}

/// For rows that many solves will use, of which BiCGSTAB with Jacobi needs nearly the most memory.
template <Scalar T>
SparsePlan plan_prepared(const Planner& planner, const MatrixFacts& a, Index tile) {
  SparseProblem problem = krylov_problem<T>(algorithms::bicgstab_method, a, {.tile = tile});
  problem.name = "prepare";
  problem.passes = 1000;
  return plan_sparse(planner, problem);
}

}  // namespace starling::planning
