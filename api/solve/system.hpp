// One call of the checked solver, as its parts see it: the choice of a method, and the two kinds of
// attempt.
#pragma once

#include <starling/solve.hpp>

#include "api/call.hpp"
#include "api/solve/host_matrix.hpp"
#include "api/solve/methods.hpp"
#include "api/solve/ranks.hpp"
#include "codelets/krylov/stopping_test.hpp"

namespace starling::api {

using codelets::default_tolerance;

/// An error in x above this, or a residual, means that there is no solution to speak of.
inline constexpr double useless = 0.01;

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

  [[nodiscard]] Index n() const { return b.rows; }
  [[nodiscard]] const algorithms::DenseSource<T>* dense() const { return std::get_if<0>(&a); }
  [[nodiscard]] bool has_tolerance() const {
    return options.tolerance > 0 || options.absolute_tolerance > 0;
  }

  HostMatrix<T>& on_host() {
    if (entries) return *entries;
    return dense() ? entries.emplace(*dense(), options.stream) : entries.emplace(std::get<1>(a));
  }

  /// False if the caller cancels.
  [[nodiscard]] bool report(const SolveProgress& progress) const {
    return options.progress == nullptr || options.progress(progress, options.context);
  }
};

struct Choice {
  Method method;
  std::string reason;
  Preconditioner preconditioner = Preconditioner::none;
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
std::optional<Choice> choose_fallback(const System<T>& system, SolveResult& attempt);
/// For an iteration that LU could replace: as long as that would take. A hopeless one then about
/// doubles the time at worst.
template <Scalar T>
double seconds_allowed(const System<T>& system);

/// These throw `ArgumentError`: unless A is Hermitian to a few digits, and unless memory holds a
/// direct method's copy of it.
template <Scalar T>
void require_symmetry(System<T>& system, Method method);
template <Scalar T>
void require_room(const System<T>& system, Method method);

/// What `solve_mixed` does without.
struct DirectChecks {
  bool estimates_condition = true;
  bool solves_singular = true;  ///< After a pivot that is exactly zero, if B allows it.
};

// These leave the method, its reason and the report for the caller to fill in.

template <Scalar T>
SolveResult solve_directly(System<T>& system, Method method, DirectChecks checks = {},
                           Index* gmres_iterations = nullptr);
/// Stops at the first column that fails.
template <Scalar T>
SolveResult solve_by_iteration(System<T>& system, const Choice& choice, double seconds);

}  // namespace starling::api
