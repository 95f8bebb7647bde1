#include "api/dense/lu_checks.hpp"
#include "api/dense/lu_solver.hpp"

namespace starling {
namespace api {
namespace {

template <Scalar T>
Options checked_solve(LuState<T>& state, Operation operation, Shape b, const Options& given) {
  const Options options = understood("solve", given);
  check_enum({"solve", "operation"}, operation, Operation::adjoint);
  const Index info = solvable("solve", state).info;
  check_shape({"solve", "b"}, b, {state.shape.rows, b.columns});
  check_regular(info, state.pivoting);
  return options;
}

}  // namespace
}  // namespace api

template <Scalar T>
Report LuFactors<T>::solve(Operation operation, View<T> b, const Options& options) const {
  api::check({"solve", "b"}, b);
  auto& state = api::present(state_);
  api::LuSolver<T> solver("solve", state,
                          api::checked_solve(state, operation, api::shape_of(b), options));
  if (api::shape_of(b).empty()) return {};
  api::check_apart({"solve", "b"}, b, "the factors", state.borrowed);
  return solver.solve(operation, b);
}

template <Scalar T>
Report LuFactors<T>::solve(Operation operation, Matrix<T>& b, const Options& options) const {
  auto& matrix = api::Internals::state({"solve", "b"}, b);
  auto& state = api::present(state_);
  api::LuSolver<T> solver("solve", state,
                          api::checked_solve(state, operation, api::shape_of(b), options));
  if (api::shape_of(b).empty()) return {};
  if (matrix.tiles() == state.tiles) api::Name{"solve", "b"}.refuse("is the factored matrix");
  return solver.solve(operation, matrix);
}

template <Scalar T>
Report LuFactors<T>::solve(View<T> b, const Options& options) const {
  return solve(Operation::none, b, options);
}

template <Scalar T>
Report LuFactors<T>::solve(Matrix<T>& b, const Options& options) const {
  return solve(Operation::none, b, options);
}

template <Scalar T>
Report LuFactors<T>::solve(Operation operation, VectorView<T> b, const Options& options) const {
  return solve(operation, api::column_of({"solve", "b"}, b, api::present(state_).shape.rows),
               options);
}

#define INSTANTIATE(T)                                                                 \
  template Report LuFactors<T>::solve(Operation, VectorView<T>, const Options&) const; \
  template Report LuFactors<T>::solve(View<T>, const Options&) const;                  \
  template Report LuFactors<T>::solve(Matrix<T>&, const Options&) const;               \
  template Report LuFactors<T>::solve(Operation, View<T>, const Options&) const;       \
  template Report LuFactors<T>::solve(Operation, Matrix<T>&, const Options&) const;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
