// What a Krylov solve will cost, for the planner.
#pragma once

#include <cmath>

#include "algorithms/krylov.hpp"
#include "api/sparse_plan.hpp"
#include "codelets/product_step.hpp"

namespace starling::api {

struct KrylovMethod {
  std::string_view name;
  // In an iteration without a preconditioner.
  double products;  ///< Each goes with one use of a preconditioner.
  double steps;
  double vector_passes;
  double vectors;  ///< That it stores, beside b and x.
};

inline constexpr KrylovMethod cg_method{"cg", 1, 3, 10, 3};
inline constexpr KrylovMethod bicgstab_method{"bicgstab", 2, 5, 19, 5};

/// Set-up and the true residual, in iterations.
inline constexpr double extra_krylov_passes = 3;

/// Its `passes` are the guessed iterations and `extra_krylov_passes`.
template <Scalar T>
SparseProblem krylov_problem(const KrylovMethod& method, const MatrixFacts& a,
                             const KrylovOptions& options) {
  const bool on_host_only = options.precondition.index() != 0 &&  //
                            options.precondition_on_gpu.index() == 0;
  const double terms =
      options.preconditioner == Preconditioner::chebyshev ? algorithms::chebyshev_products : 0;
  const bool preconditioned =
      options.preconditioner != Preconditioner::none ||
      options.precondition.index() + options.precondition_on_gpu.index() > 0;
  const double products = method.products * (1 + terms);
  const double vector = real_of(a.rows) * sizeof(T);
  const double passes =
      method.vector_passes + method.products * ((preconditioned ? 2 : 0) + 5 * terms);
  // With the row starts, the diagonal, the rows' sizes and weights, and the preconditioner's
  // results.
  const double stored = method.vectors + 4 + (preconditioned ? method.products : 0);

  // A 3-D mesh takes a few times its side, in products.
  double iterations = (20 + 2 * std::cbrt(real_of(a.rows))) / (1 + terms);
  if (options.max_iterations >= 0) {
    iterations = std::min(iterations, real_of(options.max_iterations));
  }
  return {.kernel = codelets::ProductStep<codelets::Project, T>::kernel,
          .name = method.name,
          .matrix = a,
          .pass = {perfmodels::flops_per_product<T> *
                       (products * real_of(a.entries) + passes / 2 * real_of(a.rows)),
                   products * a.bytes + passes * vector},
          .steps = method.steps + method.products * terms,
          .passes = iterations + extra_krylov_passes,
          .input_bytes = a.bytes + 2 * vector,
          .scratch_bytes = stored * vector,
          .memory = a.memory,
          .residence = a.residence,
          .tile = options.tile,
          .round_trip_bytes = on_host_only ? method.products * vector : 0};
}

}  // namespace starling::api
