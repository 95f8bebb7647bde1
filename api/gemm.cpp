#include <starling/gemm.hpp>

#include "api/gemm_plan.hpp"
#include "api/matrix_state.hpp"

namespace starling {
namespace api {
namespace {

using algorithms::Result;
using runtime::TiledMatrix;
using runtime::TileShape;

/// A, B or C, whether a view or a `Matrix`.
template <Scalar T>
class Term {
 public:
  Term(std::string_view argument, const Operand<T>& operand)
      : name_{"gemm", argument}, operand_(operand) {
    check_enum(name_, operand.operation, Operation::adjoint);
    if (is_view()) {
      check(name_, operand.view);
    } else {
      tiles_ = Internals::state(name_, *operand.matrix).tiles();
    }
  }

  [[nodiscard]] bool is_view() const { return operand_.matrix == nullptr; }

  /// After its operation.
  [[nodiscard]] Shape shape() const {
    const Shape stored = stored_shape();
    return is_turned() ? Shape{stored.columns, stored.rows} : stored;
  }

  void check_apart_from(const Term& input) const {
    check_apart(name_, operand_.view, input.name_.argument, input.operand_.view);
    if (!is_view() && operand_.matrix == input.operand_.matrix) {
      name_.refuse("is the same Matrix as " + std::string(input.name_.argument));
    }
  }

  MemoryKind locate(Call& call) {
    if (is_view()) location_ = call.locate(name_.argument, operand_.view);
    return location_.kind;
  }

  /// Cuts a view into tiles of this shape, given after its operation.
  algorithms::Factor<T> cut(TileShape tile) {
    if (is_turned()) std::swap(tile.rows, tile.columns);
    if (is_view()) tiles_ = std::make_shared<const TiledMatrix<T>>(operand_.view, location_, tile);
    return {*tiles_, operand_.operation};
  }

 private:
  [[nodiscard]] bool is_turned() const { return operand_.operation != Operation::none; }
  [[nodiscard]] Shape stored_shape() const {
    return is_view() ? shape_of(operand_.view) : shape_of(*tiles_);
  }

  Name name_;
  Operand<T> operand_;
  runtime::Location location_;
  std::shared_ptr<const TiledMatrix<T>> tiles_;
};

template <Scalar T>
Report multiply(T alpha, Term<T> a, Term<T> b, T beta, Term<T> c, MatrixState<T>* written,
                const GemmOptions& given) {
  const GemmOptions options = understood("gemm", given);
  const Index depth = a.shape().columns;
  if (b.shape().rows != depth) {
    Name{"gemm", "b"}.refuse("is " + b.shape().text() + ", and cannot follow a of " +
                             a.shape().text());
  }
  check_shape({"gemm", "c"}, c.shape(), {a.shape().rows, b.shape().columns});
  const bool only_scales = alpha == T{0} || depth == 0;
  if (c.shape().empty() || (only_scales && beta == T{1})) return {};
  if (!only_scales) {
    c.check_apart_from(a);
    c.check_apart_from(b);
  }

  Call call("gemm", options);
  const Result result = c.is_view() ? Result::goes_home : Result::stays;
  const auto like_a_matrix = [&](const Term<T>& term) {
    return matrix_tiles<T>(call, term.shape(), options.tile);
  };
  const GemmProblem problem{{c.shape().rows, c.shape().columns, std::max<Index>(depth, 1)},
                            a.locate(call),
                            b.locate(call),
                            c.locate(call),
                            beta != T{0},
                            options.tile};
  GemmPlan plan = plan_gemm<T>(call.planner(), problem);
  const bool all_views = a.is_view() && b.is_view() && c.is_view();
  // A Matrix has its tiles already, and the scheduler knows where they are.
  if (!all_views || only_scales) plan = {{{.longest_task = plan.route.estimate}}};
  plan.schedule.result = result;

  runtime::Graph graph = call.graph(plan.policy);
  if (written != nullptr) written->written_by(graph);
  if (only_scales) {
    algorithms::scale(graph, beta, c.cut(like_a_matrix(c)).stored, result);
  } else {
    const algorithms::Box tile = plan.tile;
    algorithms::gemm(graph, alpha, a.cut(all_views ? TileShape{tile.i, tile.k} : like_a_matrix(a)),
                     b.cut(all_views ? TileShape{tile.k, tile.j} : like_a_matrix(b)), beta,
                     c.cut(all_views ? TileShape{tile.i, tile.j} : like_a_matrix(c)).stored,
                     plan.schedule);
  }
  if (!a.is_view() && !b.is_view() && !c.is_view()) return Call::submitted(graph);
  return call.finish(graph, options.tile == 0 ? plan.route : perfmodels::Route{});
}

}  // namespace
}  // namespace api

template <Scalar T>
Report gemm(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
            std::type_identity_t<Operand<T>> b, std::type_identity_t<T> beta, View<T> c,
            const GemmOptions& options) {
  return api::multiply<T>(alpha, {"a", a}, {"b", b}, beta, {"c", c}, nullptr, options);
}

template <Scalar T>
Report gemm(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
            std::type_identity_t<Operand<T>> b, std::type_identity_t<T> beta, Matrix<T>& c,
            const GemmOptions& options) {
  auto& state = api::Internals::state({"gemm", "c"}, c);
  return api::multiply<T>(alpha, {"a", a}, {"b", b}, beta, {"c", c}, &state, options);
}

#define INSTANTIATE(T)                                                                \
  template Report gemm<T>(T, Operand<T>, Operand<T>, T, View<T>, const GemmOptions&); \
  template Report gemm<T>(T, Operand<T>, Operand<T>, T, Matrix<T>&, const GemmOptions&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
