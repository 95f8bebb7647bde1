#include <starling/elementwise.hpp>
#include <starling/qr.hpp>

#include "algorithms/dense/norm.hpp"
#include "api/dense/factored.hpp"
#include "api/dense/matrix_argument.hpp"
#include "api/parts.hpp"
#include "planning/qr_plan.hpp"

namespace starling {
namespace api {
namespace {

using runtime::TiledMatrix;

template <class T>
void check_for_reflectors(Name name, View<T> a) {
  check(name, a);
  check_ld(name, a.ld);
}

/// Waits, and returns τ.
template <Scalar T>
std::vector<T> factor_columns(runtime::Graph& graph, const TiledMatrix<T>& a,
                              algorithms::Result result) {
  const Index count = std::min(a.rows(), a.columns());
  const runtime::TileShape panel{.columns = std::min(a.column_cuts()[0].size, count)};
  std::vector<T> tau(count);
  const TiledMatrix<T> row(view(tau, 1, count), {}, panel);
  const auto t = TiledMatrix<T>::zeros(panel.columns, count, panel);
  algorithms::qr<T>(graph, a, t, result, row.tiles());
  graph.wait();
  return tau;
}

/// No narrower than the number of handles allows.
Index block_width(Index wanted, Index columns) {
  return std::max(wanted, divide_up(columns, runtime::most_handles / 2));
}

template <Scalar T>
const Factored<T>& intact_factors(std::string_view call,
                                  const std::shared_ptr<const Factored<T>>& a) {
  if (!a) throw ArgumentError("these QR factors have been moved from");
  a->check_intact(call);
  return *a;
}

/// For an output that the factors must not share memory with, of which a view has so many columns.
template <Scalar T>
void check_output(const MatrixArgument<T>& c, View<const T> given, const Factored<T>& a,
                  Index columns) {
  check_ld(c.name(), c.is_view() ? given.ld : c.shape().rows);
  if (a.is_view())
    check_apart(c.name(), given, "the factors", a.view.block(0, 0, a.shape.rows, columns));
  if (!c.is_view() && c.state()->watch() == a.is_intact) c.name().refuse("is the factored Matrix");
}

/// By as many of the first reflectors as `tau` has entries.
template <Scalar T>
Report multiply_by_q(algorithms::QProduct product, const Factored<T>& a, std::span<const T> tau,
                     MatrixArgument<T> c, const Options& options) {
  if (tau.empty() || c.shape().empty()) return {};
  Call call(c.name().call, options);
  const runtime::Location a_at = a.locate(call);
  c.locate(call);
  const bool is_left = product.side == Side::left;
  const Index count = std::ssize(tau);
  const Index others = is_left ? c.shape().columns : c.shape().rows;
  const Index tile = a.is_view() ? options.tile : a.tiles->column_cuts()[0].size;
  TiledPlan plan = plan_apply_q<T>(call.planner(), {.order = count,
                                                    .memory = a_at.kind,
                                                    .tile = tile,
                                                    .right_sides = others,
                                                    .memory_of_b = c.memory(),
                                                    .more_rows = a.shape.rows - count});
  const TiledMatrix<T> v = a.is_view() ? TiledMatrix<T>(a.view.block(0, 0, a.shape.rows, count),
                                                        a_at, {.columns = plan.tile})
                                       : a.tiles->part({0, a.shape.rows}, {0, count});
  const Index width = v.column_cuts()[0].size;
  const auto memory = runtime::allocate_zeros(width * count * Index{sizeof(T)});
  const View<T> triangles = view(reinterpret_cast<T*>(memory.get()), width, count);
  for (Index j = 0; j < count; ++j) triangles(j % width, j) = tau[j];
  const runtime::TileShape block{.columns = block_width(plan.width, others)};
  const TiledMatrix<T> t(triangles, {}, {.columns = width}, memory);
  if (plan.policy.direct && !c.is_view()) plan.policy = {};  // Only tasks can reach its tiles.
  runtime::Graph graph = call.graph(plan.policy);
  const runtime::TileShape shape = is_left ? block : block.transposed();
  if (MatrixState<T>* const matrix = c.state()) {
    matrix->retile(graph, shape);
    matrix->written_by(graph);
    matrix->set_on_gpu(plan.fits_gpu);
  }
  const TiledMatrix<T> blocks = c.cut(shape);
  algorithms::apply_q(graph, product, v, t, blocks,
                      c.is_view() ? algorithms::Result::goes_home : algorithms::Result::stays);
  return call.finish(graph);
}

template <Scalar T>
Report apply_reflectors(const Factored<T>& a, std::span<const T> tau, Side side,
                        Operation operation, const Operand<T>& given, const Options& options) {
  const Name name{"apply_q", "c"};
  const Options settings = understood(name.call, options);
  check_enum({name.call, "side"}, side, Side::right);
  check_enum({name.call, "operation"}, operation, Operation::adjoint);
  if (is_complex<T> && operation == Operation::transpose)
    Name{name.call, "operation"}.refuse("must be none or the adjoint for a complex Q");
  const MatrixArgument<T> c(name, given);
  const Shape shape = c.shape();
  const Index m = a.shape.rows;
  check_shape(name, shape, side == Side::left ? Shape{m, shape.columns} : Shape{shape.rows, m});
  check_output(c, given.view, a, std::ssize(tau));
  return multiply_by_q<T>({side, operation}, a, tau, c, settings);
}

template <Scalar T>
Report form_columns_of_q(const Factored<T>& a, std::span<const T> tau, const Operand<T>& given,
                         const Options& options) {
  const Name name{"form_q", "q"};
  const Options settings = understood(name.call, options);
  MatrixArgument<T> q(name, given);
  check_shape(name, q.shape(), {a.shape.rows, std::min(q.shape().columns, a.shape.rows)});
  check_output(q, given.view, a, a.shape.columns);
  if (q.shape().empty()) return {};

  Call call(name.call, settings);
  a.locate(call);
  q.locate(call);
  const Parts parts(call.ledger());
  parts.add(set_identity<T>({name, given}, settings));
  // Later reflectors leave these columns of the identity as they are.
  const Index used = std::min(std::ssize(tau), q.shape().columns);
  parts.add(multiply_by_q<T>({.is_of_identity = true}, a, tau.first(used), q, settings));
  return parts.finish();
}

template <Scalar T>
std::vector<T> checked_tau(Shape a, VectorView<const T> tau) {
  const Name name{"QrFactors", "tau"};
  const View<const T> column = column_of(name, tau, std::min(a.rows, a.columns));
  if (Call(name.call, Options{}).locate(name.argument, column).kind == MemoryKind::device)
    name.refuse("must lie in host memory");
  return {column.data, column.data + column.rows};
}

}  // namespace
}  // namespace api

template <Scalar T>
QrFactors<T> qr(View<T> a, const Options& options) {
  const Options settings = api::understood("qr", options);
  api::check_for_reflectors({"qr", "a"}, a);
  if (api::shape_of(a).empty()) return api::Internals::factors<T>(api::Factored<T>(a), {}, {});

  api::Call call("qr", settings);
  const runtime::Location location = call.locate("a", a);
  const api::TiledPlan plan =
      api::plan_qr<T>(call.planner(), a.rows, a.columns, location.kind, settings.tile);
  const runtime::TiledMatrix<T> columns(a, location,
                                        {.columns = api::block_width(plan.tile, a.columns)});
  runtime::Graph graph = call.graph(plan.policy);
  std::vector<T> tau = api::factor_columns(graph, columns, algorithms::Result::goes_home);
  return api::Internals::factors(api::Factored<T>(a), std::move(tau), call.finish(graph));
}

template <Scalar T>
QrFactors<T> qr(Matrix<T>& a, const Options& options) {
  const Options settings = api::understood("qr", options);
  auto& matrix = api::Internals::state({"qr", "a"}, a);
  api::check_ld({"qr", "a"}, a.rows());
  if (api::shape_of(a).empty()) return qr(view<T>(nullptr, a.rows(), a.columns()), settings);

  api::Call call("qr", settings);
  call.note(matrix.memory());
  api::TiledPlan plan =
      api::plan_qr<T>(call.planner(), a.rows(), a.columns(), matrix.memory(), settings.tile);
  if (plan.policy.direct) plan.policy = {};  // Only tasks can reach a `Matrix`'s tiles.
  runtime::Graph graph = call.graph(plan.policy);
  matrix.retile(graph, {.columns = api::block_width(plan.tile, a.columns())});
  matrix.written_by(graph);
  matrix.set_on_gpu(plan.fits_gpu);
  std::vector<T> tau = api::factor_columns(graph, *matrix.tiles(), algorithms::Result::stays);
  return api::Internals::factors(api::Factored<T>(matrix), std::move(tau), call.finish(graph));
}

template <Scalar T>
QrFactors<T>::QrFactors(View<const T> a, VectorView<const T> tau)
    : a_(std::make_shared<const api::Factored<T>>(a)) {
  api::check_for_reflectors({"QrFactors", "a"}, a);
  tau_ = api::checked_tau<T>(api::shape_of(a), tau);
}

template <Scalar T>
QrFactors<T>::QrFactors(Matrix<T>& a, VectorView<const T> tau) {
  auto& matrix = api::Internals::state({"QrFactors", "a"}, a);
  tau_ = api::checked_tau<T>(api::shape_of(a), tau);
  api::Factored<T> factored(matrix);
  if (matrix.tiles()->row_cuts().count() > 1) {
    const api::Call call("QrFactors", Options{});
    runtime::Graph graph = call.graph();
    const api::TiledPlan plan =
        api::plan_qr<T>(call.planner(), a.rows(), a.columns(), matrix.memory());
    factored.tiles = matrix.cut_into(graph, {.columns = api::block_width(plan.tile, a.columns())});
  }
  a_ = std::make_shared<const api::Factored<T>>(std::move(factored));
}

template <Scalar T>
Status QrFactors<T>::status() const {
  const api::Factored<T>& a = api::intact_factors("status", a_);
  const auto largest = [&]() -> double {
    if (a.is_view()) return norm(Norm::max, a.view);
    const api::Call call("status", Options{});
    runtime::Graph graph = call.graph();
    return algorithms::norm(graph, {}, Norm::max, *a.tiles);
  };
  const bool is_finite = std::isfinite(largest()) && std::ranges::all_of(tau_, [](T entry) {
                           return std::isfinite(std::abs(entry));
                         });
  return is_finite ? Status::success : Status::not_finite;
}

template <Scalar T>
Report QrFactors<T>::apply_q(Side side, Operation operation, View<T> c,
                             const Options& options) const {
  return api::apply_reflectors<T>(api::intact_factors("apply_q", a_), tau_, side, operation, c,
                                  options);
}

template <Scalar T>
Report QrFactors<T>::form_q(View<T> q, const Options& options) const {
  return api::form_columns_of_q<T>(api::intact_factors("form_q", a_), tau_, q, options);
}

template <Scalar T>
Report QrFactors<T>::apply_q(Side side, Operation operation, Matrix<T>& c,
                             const Options& options) const {
  return api::apply_reflectors<T>(api::intact_factors("apply_q", a_), tau_, side, operation, c,
                                  options);
}

template <Scalar T>
Report QrFactors<T>::form_q(Matrix<T>& q, const Options& options) const {
  return api::form_columns_of_q<T>(api::intact_factors("form_q", a_), tau_, q, options);
}

#define INSTANTIATE(T)                                  \
  template class QrFactors<T>;                          \
  template QrFactors<T> qr<T>(View<T>, const Options&); \
  template QrFactors<T> qr<T>(Matrix<T>&, const Options&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
