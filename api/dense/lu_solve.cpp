// The members of `LuFactors`: what they tell, the solves, and what follows from those.
#include <cmath>
#include <limits>

#include "algorithms/dense/estimate_norm.hpp"
#include "algorithms/dense/norm.hpp"
#include "api/dense/diagonal.hpp"
#include "api/dense/lu_checks.hpp"
#include "api/dense/lu_state.hpp"
#include "api/dense/matrix_argument.hpp"
#include "api/parts.hpp"
#include "planning/lu_solve_plan.hpp"

namespace starling {
namespace api {
namespace {

/// Refuses factors that are not square or no longer there, and waits for them.
template <Scalar T>
const LuState<T>& solvable(std::string_view call, LuState<T>& state) {
  check_square({call, "the factored matrix"}, state.a.shape);
  state.a.check_intact(call);
  return state.settled();
}

/// One call's use of `solvable` factors that are neither empty nor singular: its plan, and the
/// tiles that its tasks read.
template <Scalar T>
class LuSolver {
 public:
  LuSolver(std::string_view name, LuState<T>& factors, const Options& options)
      : factors_(factors), tile_(options.tile), call_(name, options) {}

  Report solve(Operation operation, View<const T> b) {
    const runtime::Location location = call_.locate("b", b);
    prepare({b.columns, location.kind, true}, 1);
    return run(operation, row_order(), b, location);
  }

  Report solve(Operation operation, MatrixState<T>& b) {
    const MemoryKind memory = b.memory();
    call_.note(memory);
    prepare({b.tiles()->columns(), memory, false}, 1);
    const runtime::Tile<std::int32_t> order = row_order();
    runtime::Graph graph = call_.graph(plan_.policy);
    b.retile(graph, {.columns = plan_.width});
    b.written_by(graph, order.data);
    b.set_on_gpu(plan_.stays_on_gpu);
    algorithms::lu_solve(graph, operation, *columns_, order, *b.tiles(), plan_.schedule);
    // The caller may free a view as soon as we return.
    if (factors_.a.is_view()) return call_.finish(graph);
    b.written_by(graph, columns_);
    return Call::submitted(graph);
  }

  /// Prepares for about so many calls of `apply_inverse`, which then share the factors' journey.
  void expect_vectors(Index count) { prepare({1, MemoryKind::pageable, true}, count); }

  /// x = op(L·U)⁻¹·x in pageable memory. The rows are not exchanged.
  void apply_inverse(Operation operation, std::span<T> x) {
    run(operation, {}, view(x.data(), std::ssize(x), 1), {});
  }

  /// After `expect_vectors`.
  bool factors_hold_nan() {
    runtime::Graph graph = call_.graph(plan_.policy);
    return std::isnan(algorithms::norm(graph, {}, Norm::max, *columns_));
  }

 private:
  void prepare(const SolveOperand& right_sides, Index solves) {
    const bool is_view = factors_.a.is_view();
    const bool on_gpu = factors_.a.tiles && factors_.on_gpu;
    const runtime::Location location = call_.locate("the factored matrix", factors_.a.view);
    const SolveOperand factors{factors_.a.shape.columns,
                               !is_view && on_gpu ? MemoryKind::device : location.kind, is_view,
                               is_view && on_gpu};
    call_.note(factors.memory);
    const bool has_tiles = factors_.a.tiles && !factors.is_used_in_place();
    plan_ = plan_lu_solve<T>(call_.planner(),
                             {factors, right_sides, factors_.width, has_tiles, tile_, solves});

    // The cores read a view where it lies, which a forked child can do too.
    if (has_tiles && (!is_view || plan_.policy.placement == Placement::gpu)) {
      columns_ = factors_.a.tiles;
      if (plan_.stays_on_gpu) factors_.on_gpu = true;
    } else {
      columns_ = std::make_shared<const TiledMatrix<T>>(
          factors_.a.view, location, runtime::TileShape{.columns = plan_.factor_width});
    }
  }

  [[nodiscard]] runtime::Tile<std::int32_t> row_order() const {
    return columns_ == factors_.a.tiles ? factors_.row_order.kept_for(factors_.pivots)
                                        : RowOrder::tile_for(factors_.pivots);
  }

  Report run(Operation operation, const runtime::Tile<std::int32_t>& order, View<const T> b,
             const runtime::Location& location) {
    const TiledMatrix<T> tiles(b, location, {.columns = plan_.width});
    runtime::Graph graph = call_.graph(plan_.policy);
    plan_.schedule.result = Result::goes_home;
    algorithms::lu_solve(graph, operation, *columns_, order, tiles, plan_.schedule);
    return call_.finish(graph);
  }

  LuState<T>& factors_;
  Index tile_;
  Call call_;
  SolvePlan plan_{};
  std::shared_ptr<const TiledMatrix<T>> columns_;
};

template <Scalar T>
Report solve_by_lu(const std::shared_ptr<LuState<T>>& factors, Operation operation,
                   const Operand<T>& output, const Options& given) {
  const Name name{"solve", "b"};
  const MatrixArgument<T> b(name, output);
  LuState<T>& state = present(factors);
  const Options options = understood(name.call, given);
  check_enum({name.call, "operation"}, operation, Operation::adjoint);
  const Index info = solvable(name.call, state).info;
  check_shape(name, b.shape(), {state.a.shape.rows, b.shape().columns});
  check_regular(info, state.pivoting);
  LuSolver<T> solver(name.call, state, options);
  if (b.shape().empty()) return {};
  check_apart(name, output.view, "the factors", state.a.view);
  if (b.is_view()) return solver.solve(operation, output.view);
  if (b.state()->tiles() == state.a.tiles) name.refuse("is the factored matrix");
  return solver.solve(operation, *b.state());
}

}  // namespace
}  // namespace api

template <Scalar T>
Status LuFactors<T>::status() const {
  return api::present(state_).settled().status();
}

template <Scalar T>
Index LuFactors<T>::info() const {
  return api::present(state_).settled().info;
}

template <Scalar T>
std::span<const std::int32_t> LuFactors<T>::pivots() const {
  return api::present(state_).settled().pivots;
}

template <Scalar T>
Report LuFactors<T>::report() const {
  return api::present(state_).report;
}

template <Scalar T>
Report LuFactors<T>::solve(Operation operation, View<T> b, const Options& options) const {
  return api::solve_by_lu<T>(state_, operation, b, options);
}

template <Scalar T>
Report LuFactors<T>::solve(Operation operation, Matrix<T>& b, const Options& options) const {
  return api::solve_by_lu<T>(state_, operation, b, options);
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
  return solve(operation, api::column_of({"solve", "b"}, b, api::present(state_).a.shape.rows),
               options);
}

template <Scalar T>
double LuFactors<T>::reciprocal_condition(double norm_of_a, Norm which,
                                          const Options& options) const {
  constexpr std::string_view name = "reciprocal_condition";
  const Options settings = api::understood(name, options);
  if (which != Norm::one && which != Norm::infinity) {
    api::Name{name, "which"}.refuse("must be Norm::one or Norm::infinity");
  }
  if (norm_of_a < 0) api::Name{name, "norm_of_a"}.refuse("is negative");
  auto& state = api::present(state_);
  const bool singular = api::solvable(name, state).info != 0;
  api::LuSolver<T> solver(name, state, settings);
  if (std::isnan(norm_of_a)) return norm_of_a;
  if (state.a.shape.empty()) return 1;
  if (singular || norm_of_a == 0 || std::isinf(norm_of_a)) return 0;

  constexpr Index usual_solves = 5;
  solver.expect_vectors(usual_solves);
  // Exchanging rows changes neither norm, and a matrix's ∞-norm is its adjoint's one-norm.
  const double estimate = algorithms::estimate_reciprocal_condition<T>(
      state.a.shape.rows, norm_of_a, [&](Operation operation, std::span<T> x) {
        const bool turned = (operation == Operation::adjoint) == (which == Norm::one);
        solver.apply_inverse(turned ? Operation::adjoint : Operation::none, x);
      });
  return estimate == 0 && solver.factors_hold_nan() ? std::numeric_limits<double>::quiet_NaN()
                                                    : estimate;
}

template <Scalar T>
LogDeterminant<T> LuFactors<T>::log_determinant() const {
  constexpr std::string_view name = "log_determinant";
  const auto& state = api::solvable(name, api::present(state_));
  if (!state.is_finite) return {std::numeric_limits<Real<T>>::quiet_NaN(), std::nan("")};
  // Without pivoting, a zero pivot says nothing of the determinant.
  if (state.pivoting == Pivoting::none) api::check_regular(state.info, state.pivoting);
  if (state.info != 0) return {0, -HUGE_VAL};
  if (state.a.shape.empty()) return {};
  std::complex<double> sign = 1;
  double log = 0;
  for (Index i = 0; const std::complex<double> pivot : api::diagonal_of(name, state.a)) {
    sign *= (state.pivots[i] == i + 1 ? pivot : -pivot) / std::abs(pivot);
    log += std::log(std::abs(pivot));
    ++i;
  }
  if constexpr (is_complex<T>) {
    return {static_cast<T>(sign / std::abs(sign)), log};
  } else {
    return {static_cast<T>(sign.real()), log};
  }
}

template <Scalar T>
Report LuFactors<T>::invert(View<T> inverse, const Options& options) const {
  const api::Name name{"invert", "inverse"};
  const Options settings = api::understood(name.call, options);
  const auto& state = api::solvable(name.call, api::present(state_));
  api::check(name, inverse);
  api::check_shape(name, api::shape_of(inverse), state.a.shape);
  api::check_apart(name, inverse, "the factors", state.a.view);
  api::check_regular(state.info, state.pivoting);
  if (state.a.shape.empty()) return {};
  api::Call call(name.call, settings);
  call.locate(name.argument, inverse);
  const api::Parts parts(call.ledger());
  parts.add(api::set_identity<T>({name, inverse}, settings));
  parts.add(solve(inverse, settings));
  return parts.finish();
}

STARLING_INSTANTIATE(class LuFactors)

}  // namespace starling
