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

/// By as many of the first reflectors as `tau` has entries.
template <Scalar T>
Report multiply_by_q(Name name, algorithms::QProduct product, const Factored<T>& a,
                     std::span<const T> tau, View<T> c, const Options& options) {
  if (tau.empty() || shape_of(c).empty()) return {};
  Call call(name.call, options);
  const runtime::Location a_at = a.locate(call);
  const runtime::Location c_at = call.locate(name.argument, c);
  const bool is_left = product.side == Side::left;
  const Index count = std::ssize(tau);
  const Index others = is_left ? c.columns : c.rows;
  const Index tile = a.is_view() ? options.tile : a.tiles->column_cuts()[0].size;
  const TiledPlan plan = plan_apply_q<T>(call.planner(), {.order = count,
                                                          .memory = a_at.kind,
                                                          .tile = tile,
                                                          .right_sides = others,
                                                          .memory_of_b = c_at.kind,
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
  const TiledMatrix<T> blocks(c, c_at, is_left ? block : block.transposed());
  runtime::Graph graph = call.graph(plan.policy);
  algorithms::apply_q(graph, product, v, t, blocks);
  return call.finish(graph);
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
  const api::Name name{"QrFactors", "tau"};
  const View<const T> column = api::column_of(name, tau, std::min(a.rows, a.columns));
  if (column.rows == 0) return;
  if (api::Call(name.call, Options{}).locate(name.argument, column).kind == MemoryKind::device)
    name.refuse("must lie in host memory");
  tau_.assign(column.data, column.data + column.rows);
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
  const api::Name name{"apply_q", "c"};
  const Options settings = api::understood(name.call, options);
  api::check_enum({name.call, "side"}, side, Side::right);
  api::check_enum({name.call, "operation"}, operation, Operation::adjoint);
  if (is_complex<T> && operation == Operation::transpose)
    api::Name{name.call, "operation"}.refuse("must be none or the adjoint for a complex Q");
  api::check_for_reflectors(name, c);
  const api::Factored<T>& a = api::intact_factors(name.call, a_);
  const Index m = a.shape.rows;
  api::check_shape(name, api::shape_of(c),
                   side == Side::left ? api::Shape{m, c.columns} : api::Shape{c.rows, m});
  if (a.is_view())
    api::check_apart(name, c, "the factors", a.view.block(0, 0, m, std::ssize(tau_)));
  return api::multiply_by_q<T>(name, {side, operation}, a, tau_, c, settings);
}

template <Scalar T>
Report QrFactors<T>::form_q(View<T> q, const Options& options) const {
  const api::Name name{"form_q", "q"};
  const Options settings = api::understood(name.call, options);
  api::check_for_reflectors(name, q);
  const api::Factored<T>& a = api::intact_factors(name.call, a_);
  api::check_shape(name, api::shape_of(q), {a.shape.rows, std::min(q.columns, a.shape.rows)});
  api::check_apart(name, q, "the factors", a.view);
  if (api::shape_of(q).empty()) return {};

  api::Call call(name.call, settings);
  a.locate(call);
  call.locate(name.argument, q);
  const api::Parts parts(call.ledger());
  parts.add(api::set_identity<T>({name, q}, settings));
  // Later reflectors leave these columns of the identity as they are.
  const Index used = std::min(std::ssize(tau_), q.columns);
  parts.add(
      api::multiply_by_q<T>(name, {.is_of_identity = true}, a, tau().first(used), q, settings));
  return parts.finish();
}

#define INSTANTIATE(T)                                  \
  template class QrFactors<T>;                          \
  template QrFactors<T> qr<T>(View<T>, const Options&); \
  template QrFactors<T> qr<T>(Matrix<T>&, const Options&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
