#include "algorithms/sparse/spmm.hpp"

#include <starling/spmm.hpp>

#include "api/sparse/csr.hpp"
#include "api/sparse/prepared_state.hpp"
#include "codelets/sparse/spmm.hpp"
#include "planning/spmm_plan.hpp"

namespace starling {
namespace api {
namespace {

/// One call of a sparse product, from its checks to its report.
template <Scalar T>
class SpmmCall {
 public:
  SpmmCall(Shape a, View<const T> x, View<T> y, const Options& options)
      : call_name_("spmm"), options_(understood(call_name_, options)), x_(x), y_(y) {
    check(name("x"), x);
    check(name("y"), y);
    check_shapes(a, shape_of(x), shape_of(y));
  }

  SpmmCall(Shape a, RowMajorView<const T> x, RowMajorView<T> y, const Options& options)
      : call_name_("spmm"),
        options_(understood(call_name_, options)),
        x_(x.transpose),
        y_(y.transpose) {
    const Shape x_shape = check_row_major(name("x"), x_);
    check_shapes(a, x_shape, check_row_major(name("y"), y_));
    row_major_ = x_.rows != 1 || x_.ld != 1 || y_.ld != 1;
    if (row_major_) return;
    x_ = view(x_.data, a.columns, 1);
    y_ = view(y_.data, a.rows, 1);
  }

  SpmmCall(Shape a, VectorView<const T> x, VectorView<T> y, const Options& options)
      : call_name_("spmv"),
        options_(understood(call_name_, options)),
        x_(column_of(name("x"), x, a.columns)),
        y_(column_of(name("y"), y, a.rows)) {
    check_apart(name("y"), y_, "x", x_);
  }

  Report multiply(T alpha, const CsrView<T>& a, T beta) {
    if (shape_of(y_).empty()) return {};
    Call call(call_name_, options_);
    const CsrSource<T> source = locate_csr(call, a, name("y"), y_, true);
    const SpmmPlan plan = plan_spmm(call.planner(), problem(call, facts_of(source)));
    runtime::Graph graph = call.graph(plan.policy);
    const bool is_one_pass = plan.policy.direct && !row_major_ && x_.columns == 1 && x_.rows > 0 &&
                             alpha != T{0} && source.entries > 0 &&
                             plan.layout.block_rows >= a.rows;
    if (is_one_pass && algorithms::checked_spmv(graph, alpha, source, runtime::make_tile(x_, x_at_),
                                                beta, runtime::make_tile(y_, y_at_)))
      return call.finish(graph, plan.estimate);
    const algorithms::RowBlocks<T> blocks(graph, source, plan.layout, false);
    return run(call, graph, plan, alpha, blocks, beta);
  }

  Report multiply(T alpha, const PreparedState<T>& a, T beta) {
    a.check_apart(name("y"), y_);
    if (shape_of(y_).empty()) return {};
    Call call(call_name_, options_);
    const SpmmProblem product = problem(call, a.facts);
    const SpmmPlan plan = plan_prepared_spmm(call.planner(), product, a.blocks->layout,
                                             a.policy_for(call, product.residence));
    runtime::Graph graph = call.graph(plan.policy);
    return run(call, graph, plan, alpha, *a.blocks, beta);
  }

 private:
  /// Returns the shape of the matrix whose transpose is `stored`.
  static Shape check_row_major(Name name, View<const T> stored) {
    const Shape shape{stored.columns, stored.rows};
    if (std::min(shape.rows, shape.columns) < 0)
      name.refuse("has a negative size, " + shape.text());
    if (!shape.empty() && (stored.ld < shape.columns || stored.ld > runtime::TileShape::largest)) {
      name.refuse(
          fmt::format("has a leading dimension of {}, which must be from its {} columns to {}",
                      stored.ld, shape.columns, runtime::TileShape::largest));
    }
    check(name, stored);
    return shape;
  }

  void check_shapes(Shape a, Shape x, Shape y) const {
    check_shape(name("x"), x, {a.columns, x.columns});
    check_shape(name("y"), y, {a.rows, x.columns});
    check_apart(name("y"), y_, "x", x_);
  }

  SpmmProblem problem(Call& call, const MatrixFacts& a) {
    x_at_ = call.locate("x", x_);
    y_at_ = call.locate("y", y_);
    return {.kernel = codelets::Spmm<T>::kernel,
            .name = call_name_,
            .matrix = a,
            .depth = row_major_ ? x_.columns : x_.rows,
            .width = row_major_ ? x_.rows : x_.columns,
            .element_bytes = sizeof(T),
            .flops_per_product = perfmodels::flops_per_product<T>,
            .row_major = row_major_,
            .largest_ld = std::max(x_.ld, y_.ld),
            .memory = std::min(x_at_.kind, y_at_.kind),
            .residence = Residence{}.with(x_at_.kind).with(y_at_.kind),
            .options = options_};
  }

  Report run(Call& call, runtime::Graph& graph, const SpmmPlan& plan, T alpha,
             const algorithms::RowBlocks<T>& a, T beta) const {
    const auto stored = [&](runtime::TileShape shape) {
      return row_major_ ? shape.transposed() : shape;
    };
    const runtime::TiledMatrix<T> x(x_, x_at_, stored({.columns = plan.panel}));
    const runtime::TiledMatrix<T> y(y_, y_at_, stored(a.layout.tiles(plan.panel)));
    algorithms::spmm(graph, alpha, a, x, beta, y,
                     {row_major_, plan.placement, plan.samples_locality});
    const bool is_typical = options_.tile == 0 && alpha != T{0};
    return call.finish(graph, is_typical ? plan.estimate : perfmodels::Estimate{});
  }

  [[nodiscard]] Name name(std::string_view argument) const { return {call_name_, argument}; }

  std::string_view call_name_;
  Options options_;
  bool row_major_ = false;
  View<const T> x_;  // These two are the transposes of row-major matrices.
  View<T> y_;
  runtime::Location x_at_;
  runtime::Location y_at_;
};

template <Scalar T>
const CsrView<T>& checked_factor(std::string_view call, const CsrView<T>& a) {
  check_csr(call, a);
  return a;
}

template <Scalar T>
const PreparedState<T>& checked_factor(std::string_view call, const PreparedMatrix<T>& a) {
  const Name name{call, "a"};
  const PreparedState<T>& state = Internals::state(name, a);
  if (state.facts.is_dense) name.refuse("was prepared from a dense matrix; use gemm");
  return state;
}

}  // namespace
}  // namespace api

#define DEFINE(product, Matrix, Dense)                                                      \
  template <Scalar T>                                                                       \
  Report product(std::type_identity_t<T> alpha, const Matrix<T>& a,                         \
                 std::type_identity_t<Dense<const T>> x, std::type_identity_t<T> beta,      \
                 std::type_identity_t<Dense<T>> y, const Options& options) {                \
    const auto& matrix = api::checked_factor(#product, a);                                  \
    return api::SpmmCall<T>(api::shape_of(a), x, y, options).multiply(alpha, matrix, beta); \
  }
DEFINE(spmm, CsrView, View)
DEFINE(spmm, PreparedMatrix, View)
DEFINE(spmm, CsrView, RowMajorView)
DEFINE(spmm, PreparedMatrix, RowMajorView)
DEFINE(spmv, CsrView, VectorView)
DEFINE(spmv, PreparedMatrix, VectorView)
#undef DEFINE

#define FOR_OPERANDS(T, product, Dense)                                                          \
  template Report product<T>(T, const CsrView<T>&, Dense<const T>, T, Dense<T>, const Options&); \
  template Report product<T>(T, const PreparedMatrix<T>&, Dense<const T>, T, Dense<T>,           \
                             const Options&);
#define INSTANTIATE(T) \
  FOR_OPERANDS(T, spmm, View) FOR_OPERANDS(T, spmm, RowMajorView) FOR_OPERANDS(T, spmv, VectorView)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
