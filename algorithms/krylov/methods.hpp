// Iterative solvers over row blocks.
#pragma once

#include <starling/krylov.hpp>

#include "algorithms/krylov/condition.hpp"
#include "algorithms/sparse/row_blocks.hpp"
#include "codelets/krylov/callers_routine.hpp"

namespace starling::algorithms {

template <Scalar T>
struct Hierarchy;

template <Scalar T>
struct KrylovJob {
  const RowBlocks<T>& a;
  const Blocks<T>& b;
  const Blocks<T>& x;
  std::string_view method;
  KnownCondition& condition;
  /// With its `restart` resolved. Its `preconditioner` is `none` if there are `routines`.
  KrylovOptions options;
  codelets::CallersRoutines<T> routines;
  /// For a system that stays on one worker: the most iterations of one task. With 0, each step of
  /// each block is a task.
  Index fused_iterations = 0;
  const Hierarchy<T>* hierarchy = nullptr;  ///< For multigrid.
  /// On several ranks: waits until no message is under way on any of them. The caller's
  /// preconditioner runs only after that, since it may call MPI.
  std::function<void()> fence;
  /// If there are any, they multiply by A, and `a` only has the sizes of its rows.
  codelets::CallersRoutines<T> product;
  /// For an A that looks singular: whether its entries leave open that it really is, and has no
  /// weak tie to hide an error behind. Empty if they cannot be read.
  std::function<bool()> may_be_singular;
};

/// Of the Chebyshev preconditioner: the products in each use, and in its set-up.
inline constexpr int chebyshev_products = 4;
inline constexpr int power_method_products = 12;
/// A cycle of multigrid moves about as much as this many products with A.
inline constexpr int cycle_products = 7;

inline constexpr Index default_restart = 30;

/// From the option `max_iterations`, for a system of order n.
constexpr Index iteration_limit(Index given, Index n) {
  return given >= 0 ? given : std::max<Index>(10 * n, 1000);
}

/// What plans and checks need to know of a method.
struct KrylovMethod {
  std::string_view name;
  // In an iteration without a preconditioner.
  double products;  ///< Each goes with one use of a preconditioner.
  double steps;
  double vector_passes;
  double vectors;  ///< That it stores, beside b and x.
  bool needs_hermitian = false;
  bool needs_adjoint = false;  ///< Of A and of the preconditioner.
  /// It stores two more vectors for each iteration up to `options.restart`, and passes over them.
  bool keeps_basis = false;
};

/// Each has a file of its own, and gives its name to public calls and to a `Method`.
#define STARLING_FOR_EACH_KRYLOV_METHOD(apply) \
  apply(cg) apply(bicgstab) apply(bicg) apply(minres) apply(gmres)

/// A solver waits for the iterations, and sends x home.
#define STARLING_DECLARE(name)             \
  extern const KrylovMethod name##_method; \
  template <Scalar T>                      \
  KrylovResult name(Graph& graph, const KrylovJob<T>& job);
STARLING_FOR_EACH_KRYLOV_METHOD(STARLING_DECLARE)
#undef STARLING_DECLARE

template <Scalar T>
using KrylovSolver = KrylovResult (*)(Graph&, const KrylovJob<T>&);

}  // namespace starling::algorithms
