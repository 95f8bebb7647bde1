// One call of the checked solver, as its parts see it: the choice of a method, and the two kinds of
// attempt.
#pragma once

#include <starling/solve.hpp>

#include "api/call.hpp"
#include "api/solve/host_matrix.hpp"
#include "api/solve/methods.hpp"
#include "api/solve/ranks.hpp"
#include "api/solve/sparse_factorization.hpp"
#include "codelets/krylov/stopping_test.hpp"

namespace starling::api {

using codelets::default_tolerance;

/// An error in x above this, or a residual, means that there is no solution to speak of.
inline constexpr double useless = 0.01;

struct Choice {
  Method method;
  std::string reason;
  Preconditioner preconditioner = Preconditioner::none;
};

template <Scalar T>
struct System {
  Call& call;
  const SolveOptions& options;
  std::variant<algorithms::DenseSource<T>, algorithms::CsrSource<T>> a;
  View<const T> b;  ///< In host memory, as is X, which is the solver's own.
  View<T> x;
  runtime::Ledger& ledger;    ///< Takes the work of every attempt.
  Ranks<T>* ranks = nullptr;  ///< Null unless there is a cluster.
  std::optional<HostMatrix<T>> entries;
  std::optional<SparseFactorization<T>> factorization;
  /// What the last iteration was stopped for. Its reason only names it.
  std::optional<Choice> quicker;
  bool has_tried_multigrid = false;
  /// Sparse LU or multigrid has run out of memory, and neither is tried again.
  bool only_iterates = false;
  Index gmres_corrections = 0;  ///< Those of the direct attempts' corrections that GMRES has made.

  [[nodiscard]] Index n() const { return b.rows; }
  [[nodiscard]] const algorithms::DenseSource<T>* dense() const { return std::get_if<0>(&a); }
  [[nodiscard]] bool has_tolerance() const {
    return options.tolerance > 0 || options.absolute_tolerance > 0;
  }

  HostMatrix<T>& on_host() {
    if (entries) return *entries;
    return dense() ? entries.emplace(*dense(), options.stream) : entries.emplace(std::get<1>(a));
  }

  [[nodiscard]] double memory() const { return real_of(call.engine()->info().memory_bytes); }
  /// For the vectors of a direct method's refinement.
  [[nodiscard]] double bytes_for_vectors() const {
    return 6 * bytes_of(shape<Double<T>>(n(), b.columns));
  }

  SparseFactorization<T>& sparse_lu() {
    if (factorization) return *factorization;
    // The caller's matrix, and our copy of its entries.
    const double held = 2 * (sizeof(T) + 8) * real_of(on_host().stored_entries());
    const double room = call.host_room() - held;
    return factorization.emplace(on_host(), call.planner(), room - bytes_for_vectors());
  }

  /// False if the caller cancels.
  [[nodiscard]] bool report(const SolveProgress& progress) const {
    return options.progress == nullptr || options.progress(progress, options.context);
  }
};

inline SolveResult failed(Status status, std::string cause, SolveResult result = {}) {
  result.status = status;
  result.failure = std::move(cause);
  return result;
}

/// Throws `ArgumentError` if the method that the caller has named does not apply.
template <Scalar T>
Choice choose_method(System<T>& system);
/// What takes over from an iteration that has failed. Without one, it may add to the failure why.
template <Scalar T>
std::optional<Choice> choose_fallback(System<T>& system, SolveResult& attempt);
/// For an iteration that has taken `seconds`, and is likely to take `seconds_left` more. Finding
/// out costs a share of the first.
template <Scalar T>
std::optional<Choice> choose_quicker(System<T>& system, Method iteration, double seconds,
                                     double seconds_left);
/// Nothing unless LU should take under `seconds`, or is quick anyway.
template <Scalar T>
std::optional<Choice> factoring_within(System<T>& system, double seconds);

/// These throw `ArgumentError`: unless A is Hermitian to a few digits, and unless memory holds a
/// direct method's copy of it.
template <Scalar T>
void require_symmetry(System<T>& system, Method method);
template <Scalar T>
void require_room(System<T>& system, Method method);

/// What `solve_mixed` does without.
struct DirectChecks {
  bool estimates_condition = true;
  bool solves_singular = true;  ///< After a pivot that is exactly zero, if B allows it.
};

// These leave the method, its reason and the report for the caller to fill in.

template <Scalar T>
SolveResult solve_directly(System<T>& system, Method method, DirectChecks checks = {});
/// Stops at the first column that fails. Unless the caller has named the method, it also stops once
/// another is likely to be quicker.
template <Scalar T>
SolveResult solve_by_iteration(System<T>& system, const Choice& choice);

}  // namespace starling::api
