// The checked solver for any shape: reduces A to a triangle, solves with that, and checks X against
// A itself.
#include <fmt/format.h>

#include <starling/elementwise.hpp>
#include <starling/least_squares.hpp>

#include "api/dense/matrix_argument.hpp"
#include "api/solve/triangle_solver.hpp"
#include "codelets/support/codelet.hpp"
#include "planning/qr_plan.hpp"

namespace starling::api {
namespace {

/// Zeros in host memory.
template <Scalar T>
struct HostArray : View<T> {
  HostArray(Index height, Index width)
      : memory(runtime::allocate_zeros(std::max<Index>(height * width, 1) * Index{sizeof(T)})) {
    View<T>::operator=(view(reinterpret_cast<T*>(memory.get()), height, width));
  }
  [[nodiscard]] View<T> all() const { return *this; }
  [[nodiscard]] View<const T> column(Index j) const { return this->block(0, j, this->rows, 1); }
  void conjugate() const {
    if constexpr (is_complex<T>)
      std::transform(this->data, this->data + this->rows * this->columns, this->data,
                     codelets::conjugated<T>);
  }

  std::shared_ptr<std::byte> memory;
};

/// One call, from its checked arguments.
template <Scalar T>
class Fit {
 public:
  Fit(Call& call, const Operand<T>& a, Shape shape, View<const T> b,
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
        b_(m_, b.columns),
        x_(n_, b.columns) {
    parts_.add(starling::copy<T>(b, b_.all(), options_));
  }

  LeastSquaresResult run(View<T> x) {
    for (Index j = 0; j < b_.columns; ++j) lengths_of_b_.push_back(length_of(b_.column(j)));
    if (!std::ranges::all_of(lengths_of_b_, [](double length) { return std::isfinite(length); }))
      return fail(Status::not_finite, "B holds a NaN or an infinity, or its norm overflows");
    if (m_ > 0 && n_ > 0 && !(m_ >= n_ ? solve_tall() : solve_wide()))
      return fail(Status::not_finite, "A holds a NaN or an infinity, or its norm overflows");
    if (!is_finite(x_)) return fail(Status::not_finite, "the solution overflows");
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

  TriangleSolver<T> solver_for(View<T> r) {
    TriangleSolver<T> solver(r, tolerance_, options_, parts_);
    result_.rank = solver.rank();
    result_.reciprocal_condition = std::min(solver.least_singular_value(), 1.0);
    has_subnormal_sizes_ = std::ranges::min(solver.sizes()) < std::numeric_limits<Real<T>>::min();
    return solver;
  }

  // A = Q·R, and X = R⁺·Qᴴ·B.
  bool solve_tall() {
    const HostArray<T> top(n_, n_ + b_.columns);
    reduce(top);
    if (!is_finite(top)) return false;
    const TriangleSolver<T> solver = solver_for(top.block(0, 0, n_, n_));
    runtime::copy_on_host(runtime::as_bytes(top.block(0, n_, n_, b_.columns)),
                          runtime::as_bytes(x_.all()));
    change_by_null_space_ = solver.solve(Operation::none, x_);
    sizes_.assign(solver.sizes().begin(), solver.sizes().end());
    return true;
  }

  void reduce(View<T> top) {
    MatrixArgument<T> argument({"least_squares", "a"}, a_);
    argument.locate(call_);
    auto [policy, layout] =
        plan_tall_qr<T>(call_.planner(), m_, top.columns, argument.memory(), options_.tile);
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
    const runtime::TiledMatrix<T> b(b_.all(), {}, block);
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
    const HostArray<T> r(m_, m_);
    runtime::copy_on_host(runtime::as_bytes(factored.block(0, 0, m_, m_)),
                          runtime::as_bytes(r.all()));
    const TriangleSolver<T> solver = solver_for(r);
    const View<T> y = x_.block(0, 0, m_, b_.columns);
    runtime::copy_on_host(runtime::as_bytes(b_.all()), runtime::as_bytes(y));
    x_.conjugate();
    change_by_null_space_ = solver.solve(Operation::adjoint, y);
    parts_.add(factors.apply_q(Side::left, Operation::none, x_, options_));
    x_.conjugate();
    sizes_.assign(n_, length_of<Real<T>>(view(solver.sizes(), m_, 1)));
    return true;
  }

  // B becomes the residual, and then its conjugate over ‖b‖. At the minimum that is orthogonal to
  // A's columns.
  void judge() {
    const GemmOptions product{.placement = options_.placement,
                              .stream = options_.stream,
                              .arithmetic = options_.arithmetic};
    parts_.add(gemm<T>(-1, a_, x_.all(), 1, b_.all(), product));
    result_.relative_residual = 0;
    for (Index j = 0; j < b_.columns; ++j) {
      result_.residual_norms.push_back(length_of(b_.column(j)));
      if (lengths_of_b_[j] == 0) continue;
      const double length = std::min<double>(lengths_of_b_[j], std::numeric_limits<Real<T>>::max());
      for (Index i = 0; i < m_; ++i) b_(i, j) /= static_cast<Real<T>>(length);
      result_.relative_residual =
          std::max(result_.relative_residual, result_.residual_norms[j] / lengths_of_b_[j]);
    }
    b_.conjugate();
    const HostArray<T> gradient(n_, b_.columns);
    parts_.add(gemm<T>(1, transpose_of_a(), b_.all(), 0, gradient.all(), product));
    for (Index j = 0; j < b_.columns && result_.rank > 0 && result_.status == Status::success;
         ++j) {
      if (lengths_of_b_[j] > 0) judge_column(j, gradient.column(j));
    }
  }

  void judge_column(Index j, View<const T> gradient) {
    double steepest = 0;
    std::vector<double> terms(n_);  // Of A·x, over ‖b‖.
    for (Index i = 0; i < n_; ++i) {
      const double slope = std::abs(gradient(i, 0)) / sizes_[i];
      if (!(slope <= steepest) && !std::isnan(steepest)) steepest = slope;
      terms[i] = static_cast<double>(static_cast<long double>(std::abs(x_(i, j))) * sizes_[i] /
                                     lengths_of_b_[j]);
    }
    const double growth = std::max(length_of<double>(view(terms, n_, 1)), 1.0);
    const double least = result_.reciprocal_condition;
    // Wedin's bound, in which the residual meets rounding errors that point in random directions.
    const double by_residual =
        result_.residual_norms[j] / lengths_of_b_[j] / (least * growth * std::sqrt(real_of(m_)));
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
  HostArray<T> b_;
  HostArray<T> x_;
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
  call.locate("b", b.view);
  call.locate("x", x.view);
  const Parts parts(call.ledger());
  LeastSquaresResult result = Fit<T>(call, a, shape, b.view, options, parts).run(x.view);
  result.report = parts.finish();
  return result;
}

STARLING_INSTANTIATE_FUNCTION(fit)

}  // namespace starling::api
