// The checked solver for any shape: reduces A to a triangle, solves with that, and checks X against
// A itself.
#include <fmt/format.h>

#include <starling/elementwise.hpp>
#include <starling/least_squares.hpp>

#include "api/dense/matrix_argument.hpp"
#include "api/solve/triangle_solver.hpp"
#include "api/solve/work_arrays.hpp"
#include "planning/qr_plan.hpp"

namespace starling::api {
namespace {

/// One call, from its checked arguments. `a_at` is where a view lies.
template <Scalar T>
class Fit {
 public:
  Fit(Call& call, const Operand<T>& a, const runtime::Location& a_at, Shape shape, View<const T> b,
      const LeastSquaresOptions& options, const Parts& parts)
      : call_(call),
        a_(a),
        m_(shape.rows),
        n_(shape.columns),
        options_{.tile = options.tile,
                 .placement = options.placement,
                 .stream = options.stream,
                 .arithmetic = options.arithmetic},
        tolerance_(options.rank_tolerance > 0 ? options.rank_tolerance : rounding_ / 2),
        parts_(parts),
        b_(b),
        x_(n_, b.columns),
        r_(*call.engine(), m_, b.columns,
           m_ > n_ && options.placement != Placement::cpu ? a_at : runtime::Location{}) {}

  LeastSquaresResult run(View<T> x) {
    parts_.add(starling::copy<T>(b_, r_.all, options_));
    for (Index j = 0; j < b_.columns; ++j) lengths_of_b_.push_back(r_.length(j, options_));
    if (!std::ranges::all_of(lengths_of_b_, [](double length) { return std::isfinite(length); }))
      return fail(Status::not_finite, "B holds a NaN or an infinity, or its norm overflows");
    if (m_ > 0 && n_ > 0 && !(m_ >= n_ ? solve_tall() : solve_wide()))
      return fail(Status::not_finite, "A holds a NaN or an infinity, or its norm overflows");
    if (!is_finite(x_)) return fail(Status::not_finite, "the solution overflows");
    if (gains_from_correction()) correct();
    judge();
    if (result_.status == Status::success) judge_rank();
    if (result_.status == Status::success) parts_.add(starling::copy<T>(x_.all(), x, options_));
    return result_;
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  static constexpr double useless_error = 0.05;

  LeastSquaresResult fail(Status status, std::string cause) {
    result_.status = status;
    result_.failure = std::move(cause);
    return result_;
  }

  [[nodiscard]] bool is_finite(View<T> matrix) const {
    return std::isfinite(norm(Norm::max, matrix));
  }
  [[nodiscard]] Operand<T> transpose_of_a() const {
    Operand<T> turned = a_;
    turned.operation = a_.operation == Operation::none ? Operation::transpose : Operation::none;
    return turned;
  }

  void require_memory(Index rows, Index columns) const {
    if (const double bytes = bytes_of(shape<T>(rows, columns)); bytes > call_.host_room()) {
      throw ArgumentError(fmt::format("least_squares: QR of {} x {} needs {}; memory holds {}", m_,
                                      n_, size_text(bytes), size_text(call_.host_room())));
    }
  }

  const TriangleSolver<T>& solver_for(View<T> r) {
    solver_.emplace(r, tolerance_, options_, parts_);
    result_.rank = solver_->rank();
    result_.reciprocal_condition = std::min(solver_->least_singular_value(), 1.0);
    has_subnormal_sizes_ = std::ranges::min(solver_->sizes()) < std::numeric_limits<Real<T>>::min();
    return *solver_;
  }

  // A = Q·R, and X = R⁺·Qᴴ·B.
  bool solve_tall() {
    const HostArray<T>& top = triangle_.emplace(n_, n_ + b_.columns);
    reduce(top);
    if (!is_finite(top)) return false;
    const TriangleSolver<T>& solver = solver_for(top.block(0, 0, n_, n_));
    runtime::copy_on_host(runtime::as_bytes(top.block(0, n_, n_, b_.columns)),
                          runtime::as_bytes(x_.all()));
    change_by_null_space_ = solver.solve(Operation::none, x_);
    sizes_.assign(solver.sizes().begin(), solver.sizes().end());
    return true;
  }

  void reduce(View<T> top) {
    MatrixArgument<T> argument({"least_squares", "a"}, a_);
    argument.locate(call_);
    auto [policy, layout] = plan_tall_qr<T>(call_.planner(), m_, top.columns, b_.columns,
                                            argument.memory(), options_.tile);
    if (policy.direct && !argument.is_view()) policy = {};  // Only tasks can reach its tiles.
    layout.width =
        std::max(layout.width, divide_up(layout.chains * top.columns, runtime::most_handles / 4));
    require_memory(layout.chains * (layout.block_rows + n_), top.columns);
    // The GPU starts on a block's first columns while the others cross the bus.
    const Index pieces = divide_up(m_, layout.block_rows) * top.columns;
    const runtime::TileShape block{
        layout.block_rows,
        layout.chains > 1 || (layout.block_rows < m_ && !layout.is_on_gpu)
            ? top.columns
            : std::max(layout.width, divide_up(pieces, runtime::most_handles / 4))};
    const runtime::TiledMatrix<T> a = argument.cut(block);
    const runtime::TiledMatrix<T> b(r_.all, r_.location, block);
    const runtime::TiledMatrix<T> reduced(top, {}, {.columns = layout.width});
    runtime::Graph graph = call_.graph(policy);
    algorithms::reduce_tall(graph, layout, a_.operation, a, b, reduced);
    parts_.add(call_.finish(graph));
  }

  // Aᵀ = Q·R, so the conjugate system is Rᴴ·Qᴴ·conj(X) = conj(B). Either layout of A gives Aᵀ with
  // a plain or a transposed copy, which Aᴴ would not.
  bool solve_wide() {
    require_memory(n_ + m_, m_);
    const HostArray<T> factored(n_, m_);
    parts_.add(starling::copy<T>(transpose_of_a(), factored.all(), options_));
    const QrFactors<T> factors = qr(factored.all(), options_);
    parts_.add(factors.report());
    if (factors.status() != Status::success) return false;
    const HostArray<T>& r = triangle_.emplace(m_, m_);
    runtime::copy_on_host(runtime::as_bytes(factored.block(0, 0, m_, m_)),
                          runtime::as_bytes(r.all()));
    const TriangleSolver<T>& solver = solver_for(r);
    const View<T> y = x_.block(0, 0, m_, b_.columns);
    runtime::copy_on_host(runtime::as_bytes(r_.all), runtime::as_bytes(y));
    x_.conjugate();
    change_by_null_space_ = solver.solve(Operation::adjoint, y);
    parts_.add(factors.apply_q(Side::left, Operation::none, x_, options_));
    x_.conjugate();
    sizes_.assign(n_, length_of<Real<T>>(view(solver.sizes(), m_, 1)));
    return true;
  }

  // `r_` goes from B to the residual. Returns rᴴ·A in units of `unit_of`, which is zero at the
  // minimum.
  HostArray<T> find_gradient() {
    const GemmOptions product{.placement = options_.placement,
                              .stream = options_.stream,
                              .arithmetic = options_.arithmetic};
    parts_.add(gemm<T>(-1, a_, x_.all(), 1, r_.all, product));
    result_.residual_norms.clear();
    for (Index j = 0; j < b_.columns; ++j) {
      result_.residual_norms.push_back(r_.length(j, options_));
      r_.scale(j, static_cast<Real<T>>(1 / unit_of(j)), options_);
    }
    HostArray<T> gradient(b_.columns, n_);
    parts_.add(gemm<T>(1, adjoint(r_.all), a_, 0, gradient.all(), product));
    return gradient;
  }

  /// A power of two near ‖b‖, whose inverse is in range too.
  [[nodiscard]] double unit_of(Index j) const {
    constexpr int most = std::numeric_limits<Real<T>>::max_exponent - 2;
    return std::ldexp(1.0, std::clamp(std::ilogb(lengths_of_b_[j]), -most, most));
  }

  // Rounding in Qᴴ·B costs an ill-conditioned fit digits, of which a correction by Rᴴ·R wins some
  // back. Björck's analysis of that step holds up to a condition of about ε^(−2/3).
  [[nodiscard]] bool gains_from_correction() const {
    const double least = result_.reciprocal_condition;
    return m_ > n_ && result_.rank == n_ && n_ > 0 && !has_subnormal_sizes_ && least < 1e-3 &&
           least > std::pow(epsilon, 0.6);
  }

  void correct() {
    const HostArray<T> gradient = find_gradient();
    const HostArray<T> step(n_, b_.columns);
    parts_.add(starling::copy<T>(adjoint(gradient.all()), step.all(), options_));
    static_cast<void>(solver_->solve(Operation::adjoint, step));
    for (Index j = 0; j < b_.columns; ++j) {
      for (Index i = 0; i < n_; ++i) step(i, j) *= static_cast<Real<T>>(unit_of(j));
    }
    static_cast<void>(solver_->solve(Operation::none, step));
    if (is_finite(step)) parts_.add(add<T>(1, step.all(), 1, x_.all(), options_));
    parts_.add(starling::copy<T>(b_, r_.all, options_));
  }

  void judge() {
    const HostArray<T> gradient = find_gradient();
    result_.relative_residual = 0;
    for (Index j = 0; j < b_.columns; ++j) {
      if (lengths_of_b_[j] == 0) continue;
      result_.relative_residual =
          std::max(result_.relative_residual, result_.residual_norms[j] / lengths_of_b_[j]);
      if (result_.rank > 0 && result_.status == Status::success) judge_column(j, gradient);
    }
  }

  void judge_column(Index j, View<const T> gradient) {
    double steepest = 0;
    std::vector<double> terms(n_);  // Of A·x, over ‖b‖.
    for (Index i = 0; i < n_; ++i) {
      const double slope = std::abs(gradient(j, i)) / sizes_[i] * (unit_of(j) / lengths_of_b_[j]);
      if (!(slope <= steepest) && !std::isnan(steepest)) steepest = slope;
      terms[i] = static_cast<double>(static_cast<long double>(std::abs(x_(i, j))) * sizes_[i] /
                                     lengths_of_b_[j]);
    }
    const double growth = std::max(length_of<double>(view(terms, n_, 1)), 1.0);
    const double least = result_.reciprocal_condition;
    // Wedin's bound, in which the residual meets rounding errors that point in random directions.
    // Their sum is rarely over eight times its usual size.
    const double by_residual = 8 * result_.residual_norms[j] / lengths_of_b_[j] /
                               (least * growth * std::sqrt(real_of(m_)));
    const double error =
        std::max(epsilon / least * (1 + by_residual), m_ >= n_ ? epsilon * growth : 0);
    if (!(steepest <= 4 * std::max(tolerance_, rounding_) * std::sqrt(real_of(n_)) * growth)) {
      fail(Status::inaccurate,
           fmt::format("column {} of X does not minimize its residual; the data may lie too near "
                       "the ends of the precision's range",
                       j + 1));
    } else if (!(error <= useless_error)) {
      fail(Status::inaccurate,
           fmt::format("A is so ill-conditioned that rounding may change column {} of X by {:.0e} "
                       "of its size; {}raise the rank tolerance",
                       j + 1, error, DoubleScalar<T> ? "" : "use double precision, or "));
    }
  }

  void judge_rank() {
    const char* const lines = m_ >= n_ ? "columns" : "rows";
    if (has_subnormal_sizes_) {
      fail(Status::inaccurate,
           fmt::format("some of A's {} are subnormal, and have too few digits; scale them", lines));
    } else if (change_by_null_space_ > useless_error) {
      fail(Status::inaccurate,
           fmt::format("A has rank {0}, and its {1} differ so much in size that rounding decides "
                       "which X is the shortest; scale the {1}, or leave out the dependent ones",
                       result_.rank, lines));
    }
  }

  Call& call_;
  Operand<T> a_;
  Index m_;
  Index n_;
  Options options_;
  double rounding_ = epsilon * std::max(256.0, 2 * std::sqrt(real_of(std::max(m_, n_))));
  double tolerance_;
  const Parts& parts_;
  View<const T> b_;
  HostArray<T> x_;
  LongColumns<T> r_;  // A copy of B, and then the residual.
  std::optional<HostArray<T>> triangle_;
  std::optional<TriangleSolver<T>> solver_;
  std::vector<double> lengths_of_b_;
  std::vector<double> sizes_;  // About the lengths of A's columns, or for a wide A a bound on them.
  double change_by_null_space_ = 0;
  bool has_subnormal_sizes_ = false;
  LeastSquaresResult result_;
};

}  // namespace

template <Scalar T>
LeastSquaresResult fit(const Operand<T>& a, Columns<const T> b, Columns<T> x,
                       const LeastSquaresOptions& given) {
  constexpr std::string_view name = "least_squares";
  const LeastSquaresOptions options = understood(name, given);
  if (!(options.rank_tolerance >= 0 && options.rank_tolerance < 1)) {
    Name{name, "options.rank_tolerance"}.refuse(
        fmt::format("is {}, and must be at least 0 and under 1", options.rank_tolerance));
  }
  MatrixArgument<T> argument({name, "a"}, a);
  check_ld({name, "a"}, std::max(a.view.ld, a.view.columns));
  const Shape shape = argument.shape();
  if (!b.has_size) b.view = view(b.view.data, shape.rows, 1);
  if (!x.has_size) x.view = view(x.view.data, shape.columns, 1);
  check({name, "b"}, b.view);
  check({name, "x"}, x.view);
  check_shape({name, "b"}, shape_of(b.view), {shape.rows, b.view.columns});
  check_shape({name, "x"}, shape_of(x.view), {shape.columns, b.view.columns});
  check_apart({name, "x"}, x.view, "a", a.view);

  Call call(name, options);
  argument.locate(call);
  const runtime::Location a_at = call.locate("a", a.view);
  call.locate("b", b.view);
  call.locate("x", x.view);
  const Parts parts(call.ledger());
  LeastSquaresResult result = Fit<T>(call, a, a_at, shape, b.view, options, parts).run(x.view);
  result.report = parts.finish();
  return result;
}

STARLING_INSTANTIATE_FUNCTION(fit)

}  // namespace starling::api
