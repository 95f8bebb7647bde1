// The checked solver: it chooses a method for A·X = B, and succeeds only if X solves the system.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <starling/csr.hpp>
#include <starling/mixed.hpp>

namespace starling {

/// Later releases may add values.
enum class Method : std::int64_t {
  automatic,
  lu,
  lu_without_pivoting,
  cholesky,
  mixed,  ///< LU in single precision, refined to double.
  cg,
  bicgstab,
  bicg,
  minres,
  sparse_direct,  ///< Sparse LU, on the calling thread.
  gmres,
};

/// As the command spells them: "auto", "lu", "lu-nopivot" and so on. A value past the last is
/// "unknown".
STARLING_API const char* to_string(Method method) noexcept;
STARLING_API const char* to_string(Preconditioner preconditioner) noexcept;
/// Whether it is a Krylov method.
STARLING_API bool is_iteration(Method method) noexcept;

struct SolveProgress {
  Method method;
  // For an iteration, which takes one column of B after the other.
  Index column = 0;
  Index iterations = 0;
  double relative_residual = 1;
};

/// Grows only at its end, as the structs of options.hpp do.
struct SolveOptions {
  std::size_t size = sizeof(SolveOptions);
  Index tile = 0;
  Placement placement = Placement::automatic;
  void* stream = nullptr;
  /// A method that is named here is never replaced by another.
  Method method = Method::automatic;
  /// For LU. Any other than `automatic` also chooses that method.
  Mode mode = Mode::automatic;
  /// Bounds on ‖b − Ax‖₂ / ‖b‖₂ and on ‖b − Ax‖₂. If either is set, each column must meet one that
  /// is. Otherwise an iteration goes by `KrylovOptions`' default.
  double tolerance = 0;
  double absolute_tolerance = 0;
  /// For each column, as in `KrylovOptions`.
  Index max_iterations = -1;
  /// Left out, it is Jacobi, none where the diagonal has a zero, or multigrid where that is
  /// quicker.
  std::optional<Preconditioner> preconditioner;
  /// Called on the calling thread before a direct method, and after each batch of iterations. False
  /// cancels the solve.
  bool (*progress)(const SolveProgress& progress, void* context) = nullptr;
  void* context = nullptr;
  /// As in `KrylovOptions`. It makes `amg` the preconditioner.
  OptionalView near_null_space;
  /// For the dense direct methods.
  Arithmetic arithmetic = Arithmetic::automatic;
  /// For GMRES, as in `KrylovOptions`.
  Index restart = 0;
};

/// Its texts count rows and columns from 1.
struct SolveResult {
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  Status status = Status::success;
  std::string failure;  ///< The cause in words; empty after a success.
  std::vector<std::string> warnings;

  Method method = Method::automatic;  ///< The last that was tried.
  std::string reason;                 ///< Why it was chosen.
  Preconditioner preconditioner = Preconditioner::none;
  Fallback fallback = Fallback::none;  ///< Of `Method::mixed`.
  /// The most that a column took, or a direct method's corrections.
  Index iterations = 0;

  // Of the worst column, and `unknown` where there was no finite solution to measure.
  double relative_residual = unknown;  ///< ‖b − Ax‖₂ / ‖b‖₂
  double absolute_residual = unknown;  ///< ‖b − Ax‖₂
  double scaled_residual = unknown;    ///< The relative one, with A's rows scaled to one size.
  double backward_error = unknown;     ///< ‖b − Ax‖∞ / (‖A‖∞‖x‖∞ + ‖b‖∞)
  /// From a direct method: an estimate of 1 / (‖A‖₁‖A⁻¹‖₁) for the equilibrated matrix.
  double reciprocal_condition = unknown;

  Report report;  ///< Of the whole call, with its checks and its failed attempts.
};

/// B or X: a view, or for one column a container or a bare pointer.
template <class T>
struct Columns {
  View<T> view;
  bool has_size = true;  ///< A bare pointer is trusted to be long enough.

  template <class U>
  requires std::is_convertible_v<U*, T*> Columns(View<U> all)
      : view{all.data, all.rows, all.columns, all.ld} {}
  Columns(VectorView<T> one)
      : view{one.data, one.size, 1, one.size}, has_size(one.size != VectorView<T>::unknown) {}
  Columns(T* first) : Columns(VectorView<T>(first)) {}
  template <ArrayOf<T> A>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): `Columns` is no array
  Columns(A&& array) : Columns(VectorView<T>(array)) {}
};

/// Solves A·X = B for a square A in any kind of memory. A and B stay as they are, and X is written
/// only on success. X may be B itself, and must not overlap A.
template <Scalar T>
[[nodiscard]] STARLING_API SolveResult solve(const View<const T>& a,
                                             std::type_identity_t<Columns<const T>> b,
                                             std::type_identity_t<Columns<T>> x,
                                             const SolveOptions& options = {});
template <Scalar T>
[[nodiscard]] STARLING_API SolveResult solve(const CsrView<T>& a,
                                             std::type_identity_t<Columns<const T>> b,
                                             std::type_identity_t<Columns<T>> x,
                                             const SolveOptions& options = {});
template <Scalar T>
[[nodiscard]] SolveResult solve(const View<T>& a, std::type_identity_t<Columns<const T>> b,
                                std::type_identity_t<Columns<T>> x,
                                const SolveOptions& options = {}) {
  return solve(View<const T>(a), b, x, options);
}
/// A row-major A is copied by columns only for an iteration that `options.method` names.
template <Scalar T>
[[nodiscard]] STARLING_API SolveResult solve(const RowMajorView<const T>& a,
                                             std::type_identity_t<Columns<const T>> b,
                                             std::type_identity_t<Columns<T>> x,
                                             const SolveOptions& options = {});
template <Scalar T>
[[nodiscard]] SolveResult solve(const RowMajorView<T>& a, std::type_identity_t<Columns<const T>> b,
                                std::type_identity_t<Columns<T>> x,
                                const SolveOptions& options = {}) {
  return solve(RowMajorView<const T>(a), b, x, options);
}

}  // namespace starling
