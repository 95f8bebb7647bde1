#include <starling/elementwise.hpp>
#include <starling/qr.hpp>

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

/// The block reflectors' triangular factors side by side, in host memory.
template <Scalar T>
class ReflectorFactors {
 public:
  ReflectorFactors(Index reflectors, Index width)
      : entries_(width * reflectors), all_(view(entries_, width, reflectors)) {}

  [[nodiscard]] T& tau(Index j) const { return all_(j % all_.rows, j); }
  [[nodiscard]] TiledMatrix<T> tiles() const { return {all_, {}, {.columns = all_.rows}}; }

 private:
  std::vector<T> entries_;
  View<T> all_;
};

/// `a` has a column for each τ.
template <Scalar T>
Report multiply_by_q(Name name, algorithms::QProduct product, View<const T> a,
                     std::span<const T> tau, View<T> c, const Options& options) {
  if (tau.empty() || shape_of(c).empty()) return {};
  Call call(name.call, options);
  const runtime::Location a_at = call.locate("the factored matrix", a);
  const runtime::Location c_at = call.locate(name.argument, c);
  const bool is_left = product.side == Side::left;
  const Index others = is_left ? c.columns : c.rows;
  const TiledPlan plan = plan_apply_q<T>(call.planner(), {.order = a.columns,
                                                          .memory = a_at.kind,
                                                          .tile = options.tile,
                                                          .right_sides = others,
                                                          .memory_of_b = c_at.kind,
                                                          .more_rows = a.rows - a.columns});
  const ReflectorFactors<T> factors(a.columns, plan.tile);
  for (Index j = 0; j < a.columns; ++j) factors.tau(j) = tau[j];
  const runtime::TileShape block{
      .columns = std::max(plan.width, divide_up(others, runtime::most_handles / 2))};
  const TiledMatrix<T> v(a, a_at, {.columns = plan.tile});
  const TiledMatrix<T> t = factors.tiles();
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
  std::vector<T> tau(std::min(a.rows, a.columns));
  if (tau.empty()) return {a, tau};

  api::Call call("qr", settings);
  const runtime::Location location = call.locate("a", a);
  const api::TiledPlan plan =
      api::plan_qr<T>(call.planner(), a.rows, a.columns, location.kind, settings.tile);
  const Index width = std::max(plan.tile, divide_up(a.columns, runtime::most_handles / 2));
  const api::ReflectorFactors<T> factors(std::ssize(tau), std::min(width, std::ssize(tau)));
  const runtime::TiledMatrix<T> columns(a, location, {.columns = width});
  const runtime::TiledMatrix<T> t = factors.tiles();
  runtime::Graph graph = call.graph(plan.policy);
  algorithms::qr(graph, columns, t, algorithms::Result::goes_home);
  const Report report = call.finish(graph);
  for (Index j = 0; j < std::ssize(tau); ++j) tau[j] = factors.tau(j);
  return {a, tau, report};
}

template <Scalar T>
QrFactors<T>::QrFactors(View<const T> a, VectorView<const T> tau, Report report)
    : a_(a), report_(std::move(report)) {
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
  const bool is_finite =
      std::isfinite(norm(Norm::max, a_)) &&
      std::ranges::all_of(tau_, [](T entry) { return std::isfinite(std::abs(entry)); });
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
  api::check_shape(
      name, api::shape_of(c),
      side == Side::left ? api::Shape{a_.rows, c.columns} : api::Shape{c.rows, a_.rows});
  const View<const T> reflectors = a_.block(0, 0, a_.rows, std::ssize(tau_));
  api::check_apart(name, c, "the factors", reflectors);
  return api::multiply_by_q<T>(name, {side, operation}, reflectors, tau_, c, settings);
}

template <Scalar T>
Report QrFactors<T>::form_q(View<T> q, const Options& options) const {
  const api::Name name{"form_q", "q"};
  const Options settings = api::understood(name.call, options);
  api::check_for_reflectors(name, q);
  api::check_shape(name, api::shape_of(q), {a_.rows, std::min(q.columns, a_.rows)});
  api::check_apart(name, q, "the factors", a_);
  if (api::shape_of(q).empty()) return {};

  api::Call call(name.call, settings);
  call.locate("the factored matrix", a_);
  call.locate(name.argument, q);
  const api::Parts parts(call.ledger());
  parts.add(api::set_identity<T>({name, q}, settings));
  // Later reflectors leave these columns of the identity as they are.
  const Index used = std::min(std::ssize(tau_), q.columns);
  parts.add(api::multiply_by_q<T>(name, {.is_of_identity = true}, a_.block(0, 0, a_.rows, used),
                                  tau().first(used), q, settings));
  return parts.finish();
}

STARLING_INSTANTIATE(class QrFactors)
STARLING_INSTANTIATE_FUNCTION(qr)

}  // namespace starling
