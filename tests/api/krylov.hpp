// Calls each Krylov solver in a scenario.
#pragma once

#include "tests/api/placed_sparse.hpp"

namespace starling::tests {

enum class Solver { cg, minres, gmres, bicgstab, bicg };

inline constexpr std::array all_preconditioners{Preconditioner::none, Preconditioner::jacobi,
                                                Preconditioner::chebyshev};

template <class Body>
void for_each_solver(Body body, Solver last = Solver::bicg) {
  for (const Solver solver :
       {Solver::cg, Solver::minres, Solver::gmres, Solver::bicgstab, Solver::bicg}) {
    if (solver > last) break;
    SCOPED_TRACE(
        (std::array{"cg", "minres", "gmres", "bicgstab", "bicg"}.at(static_cast<int>(solver))));
    body(solver);
  }
}

/// Those that take a preconditioner of the caller's, and whose sums on a GPU have a fixed order.
template <class Body>
void for_each_transpose_free_solver(Body body) {
  for_each_solver(body, Solver::bicgstab);
}

/// Of the kind that the solver is for.
template <class T>
Dense<T> system_for(Solver solver, Index n, Random& random) {
  return solver <= Solver::minres ? positive_definite<T>(n, random) : unsymmetric<T>(n, random);
}

template <class T = double>
Sparse<T> mesh_for(Solver solver, int side) {
  return mesh<T>(side, solver <= Solver::minres ? 0 : 0.5);
}

template <class T>
LinearOperator<T> operator_of(const Sparse<T>& a) {
  return {a.rows, [&a](const T* v, T* y) {
            for (Index i = 0; i < a.rows; ++i) {
              y[i] = 0;
              for (Index at = a.starts[i]; at < a.starts[i + 1]; ++at)
                y[i] += a.values[at] * v[a.columns[at]];
            }
          }};
}

class KrylovTest : public ScenarioTest {
 protected:
  /// `a` is already in its memory.
  template <class A, class T>
  static KrylovResult solve_placed(Solver solver, const A& a, Dense<T>& b, Dense<T>& x,
                                   KrylovOptions options = {}) {
    options.placement = placement();
    const PlacedDense placed_b(b, memory());
    const PlacedDense placed_x(x, memory());
    if (solver == Solver::minres) return minres(a, placed_b.view, placed_x.view, options);
    if (solver == Solver::gmres) return gmres(a, placed_b.view, placed_x.view, options);
    if (solver == Solver::bicg) return bicg(a, placed_b.view, placed_x.view, options);
    return solver == Solver::cg ? cg(a, placed_b.view, placed_x.view, options)
                                : bicgstab(a, placed_b.view, placed_x.view, options);
  }

  template <class T, class Start>
  static KrylovResult solve(Solver solver, Sparse<T, Start>& a, Dense<T>& b, Dense<T>& x,
                            const KrylovOptions& options = {}, int base = 0) {
    return solve_placed(solver, PlacedSparse(a, memory(), base).view, b, x, options);
  }

  /// As CSR.
  template <class T>
  static KrylovResult solve(Solver solver, const Dense<T>& a, Dense<T>& b, Dense<T>& x,
                            const KrylovOptions& options = {}) {
    Random same(1);
    Sparse<T> sparse(a, same);
    return solve(solver, sparse, b, x, options);
  }
};

}  // namespace starling::tests
