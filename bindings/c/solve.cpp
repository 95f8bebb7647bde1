#include "bindings/c/translate.hpp"

namespace sl = starling;
using namespace starling::c;

namespace {

static_assert(static_cast<int>(sl::Method::gmres) == STARLING_METHOD_GMRES);

/// The progress routine passes `given` on as its context.
sl::SolveOptions solve_options(starling_options& given) {
  auto options = common<sl::SolveOptions>(&given);
  options.method = static_cast<sl::Method>(given.method);
  options.mode = static_cast<sl::Mode>(given.mode);
  options.tolerance = given.tolerance;
  options.absolute_tolerance = given.absolute_tolerance;
  options.restart = given.restart;
  if (given.max_iterations != 0) options.max_iterations = given.max_iterations;
  if (given.preconditioner != STARLING_JACOBI) options.preconditioner = preconditioner_for(given);
  if (given.progress == nullptr) return options;
  options.context = &given;
  options.progress = [](const sl::SolveProgress& progress, void* context) {
    const auto& own = *static_cast<starling_options*>(context);
    return own.progress(progress.iterations, progress.relative_residual, own.context) != 0;
  };
  return options;
}

starling_solve_result result_for(const sl::SolveResult& found) {
  starling_solve_result result{static_cast<int64_t>(found.method),
                               static_cast<int64_t>(found.fallback),
                               found.iterations,
                               found.relative_residual,
                               found.absolute_residual,
                               found.scaled_residual,
                               found.backward_error,
                               found.reciprocal_condition};
  std::string warnings;
  for (const std::string& warning : found.warnings)
    warnings += (warnings.empty() ? "" : "\n") + warning;
  found.reason.copy(result.reason, sizeof result.reason - 1);
  warnings.copy(result.warnings, sizeof result.warnings - 1);
  return result;
}

/// `matrix(T)` returns A.
template <class Matrix>
starling_status solve_system(int64_t type, Matrix matrix, const starling_matrix& b,
                             const starling_matrix& x, starling_solve_result* result,
                             const starling_options* options) {
  return guarded("a", type, [&]<class T>(T zero) {
    starling_options given = understood(options);
    sl::SolveOptions settings = solve_options(given);
    settings.near_null_space = near_null_space_of<T>(given, b.rows);
    const sl::SolveResult found =
        sl::solve(matrix(zero), view_as<T>("b", b), view_as<T>("x", x), settings);
    remember(found.report);
    if (result != nullptr) *result = result_for(found);
    return Outcome{found.status, found.failure};
  });
}

}  // namespace

starling_status starling_solve_dense(starling_matrix a, starling_matrix b, starling_matrix x,
                                     starling_solve_result* result,
                                     const starling_options* options) {
  return solve_system(
      a.type, [&]<class T>(T) { return view_as<T>("a", a); }, b, x, result, options);
}

starling_status starling_solve_sparse(starling_csr a, starling_matrix b, starling_matrix x,
                                      starling_solve_result* result,
                                      const starling_options* options) {
  return solve_system(
      a.type, [&]<class T>(T) { return csr_as<T>(a); }, b, x, result, options);
}
