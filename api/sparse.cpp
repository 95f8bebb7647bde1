#include <fmt/core.h>

#include <cmath>

#include "algorithms/cg.hpp"
#include "algorithms/gemm.hpp"
#include "algorithms/spmm.hpp"
#include "api/call.hpp"
#include "api/sparse_plan.hpp"
#include "codelets/spmm.hpp"

namespace starling {
namespace api {
namespace {

using algorithms::CsrSource;
using runtime::TiledMatrix;

/// A vector argument as a column of `length`, which a bare pointer is trusted to have.
template <class T>
View<T> column_of(Name name, VectorView<T> vector, Index length) {
  if (vector.size != VectorView<T>::unknown && vector.size != length) {
    name.refuse(fmt::format("has {} entries, and must have {}", vector.size, length));
  }
  const View<T> column = view(vector.data, length, 1);
  check(name, column);
  return column;
}

template <Scalar T>
void check_csr(std::string_view call, const CsrView<T>& a) {
  check_enum({call, "a.base"}, a.base, IndexBase::one);
  if (std::min(a.rows, a.columns) < 0 ||
      std::max(a.rows, a.columns) > runtime::TileShape::largest) {
    Name{call, "a"}.refuse(fmt::format("is {}; each size must be from 0 to {}", shape_of(a).text(),
                                       runtime::TileShape::largest));
  }
}

/// Checks the lengths of the arrays, and that the call's output is none of them.
template <Scalar T>
CsrSource<T> locate_csr(Call& call, const CsrView<T>& a, Name output, View<T> written) {
  const auto locate = [&](std::string_view argument, auto array, Index length) {
    const auto column = column_of({output.call, argument}, array, length);
    check_apart(output, written, argument, column);
    return call.locate(argument, column);
  };
  CsrSource<T> source{a};
  source.starts = std::visit([&](auto starts) { return locate("a.row_start", starts, a.rows + 1); },
                             a.row_start);
  const auto base = static_cast<Index>(a.base);
  const Name starts{output.call, "a.row_start"};
  if (source.start_of(0) != 0) starts.refuse(fmt::format("must begin with {}", base));
  source.entries = source.start_of(a.rows);
  for (const Index length : {a.column_index.size, a.values.size}) {
    if (source.entries < 0 || (length != VectorView<T>::unknown && length != source.entries)) {
      starts.refuse(
          fmt::format("ends row {} (counting from {}) after {} entries, but a.column_index and "
                      "a.values must have just as many{}",
                      a.rows - 1 + base, base, source.entries,
                      length >= 0 ? fmt::format(", and one has {}", length) : ""));
    }
  }
  source.columns = locate("a.column_index", a.column_index, source.entries);
  source.values = locate("a.values", a.values, source.entries);
  return source;
}

template <Scalar T>
double bytes_of(const CsrSource<T>& a) {
  return real_of(a.entries) * (sizeof(T) + sizeof(std::int32_t)) +
         real_of(a.view.rows) * sizeof(std::int32_t);
}

template <Scalar T>
bool any_on_device(const CsrSource<T>& a, runtime::Location in, runtime::Location out) {
  return std::max({a.starts.kind, a.columns.kind, a.values.kind, in.kind, out.kind}) ==
         MemoryKind::device;
}

template <Scalar T>
algorithms::CgSettings cg_settings(const KrylovOptions& options, Index n) {
  check_enum({"cg", "options.preconditioner"}, options.preconditioner, Preconditioner::jacobi);
  if (!std::isfinite(options.tolerance) || options.tolerance < 0) {
    Name{"cg", "options.tolerance"}.refuse(
        fmt::format("is {}, and must be positive", options.tolerance));
  }
  const double usual = std::is_same_v<Real<T>, float> ? 1e-5 : 1e-8;
  return {.tolerance = options.tolerance > 0 ? options.tolerance : usual,
          .max_iterations =
              options.max_iterations >= 0 ? options.max_iterations : std::max<Index>(10 * n, 1000),
          .first_guess = options.first_guess};
}

}  // namespace
}  // namespace api

template <Scalar T>
Report spmm(std::type_identity_t<T> alpha, const CsrView<T>& a,
            std::type_identity_t<View<const T>> x, std::type_identity_t<T> beta,
            std::type_identity_t<View<T>> y, const Options& options) {
  const Options settings = api::understood("spmm", options);
  api::check_csr("spmm", a);
  api::check({"spmm", "x"}, x);
  api::check({"spmm", "y"}, y);
  api::check_shape({"spmm", "x"}, api::shape_of(x), {a.columns, x.columns});
  api::check_shape({"spmm", "y"}, api::shape_of(y), {a.rows, x.columns});
  api::check_apart({"spmm", "y"}, y, "x", x);
  if (api::shape_of(y).empty()) return {};

  api::Call call("spmm", settings);
  const auto source = api::locate_csr(call, a, {"spmm", "y"}, y);
  const runtime::Location x_at = call.locate("x", x);
  const runtime::Location y_at = call.locate("y", y);
  const double bytes = api::bytes_of(source) + bytes_of(x) + bytes_of(y);
  const double flops =
      perfmodels::flops_per_product<T> * real_of(source.entries) * real_of(x.columns);
  const api::SparsePlan plan =
      api::plan_sparse(call.planner(), {.kernel = codelets::Spmm<T>::kernel,
                                        .name = "spmm",
                                        .rows = a.rows,
                                        .entries = source.entries,
                                        .pass = {flops, bytes},
                                        .steps = 1,
                                        .passes = 1,
                                        .input_bytes = bytes + bytes_of(y),
                                        .total_bytes = bytes,
                                        .memory = std::min(source.values.kind, x_at.kind),
                                        .any_on_device = api::any_on_device(source, x_at, y_at),
                                        .tile = settings.tile});

  // Blocks of X small enough that the first task starts soon, and the same for X and Y.
  Index width =
      settings.tile > 0 ? settings.tile : divide_up(Index{1} << 24, std::max(a.rows, a.columns));
  if (std::max(x.ld, y.ld) > std::numeric_limits<int>::max()) width = 1;
  const api::TiledMatrix<T> x_tiles(x, x_at, {.columns = width});
  const api::TiledMatrix<T> y_tiles(y, y_at, plan.layout.tiles(width));
  runtime::Graph graph = call.graph(plan.policy);
  const algorithms::RowBlocks<T> blocks(graph, source, plan.layout, false);
  if (alpha == T{0} || source.entries == 0) {
    algorithms::scale(graph, {}, beta, y_tiles, algorithms::Result::goes_home);
    return call.finish(graph);
  }
  algorithms::spmm(graph, alpha, blocks, x_tiles, beta, y_tiles);
  return call.finish(graph, settings.tile == 0 ? plan.route : perfmodels::Route{});
}

template <Scalar T>
KrylovResult cg(const CsrView<T>& a, std::type_identity_t<VectorView<const T>> b,
                std::type_identity_t<VectorView<T>> x, const KrylovOptions& options) {
  const KrylovOptions given = api::understood("cg", options);
  api::check_csr("cg", a);
  if (a.rows != a.columns) api::Name{"cg", "a"}.refuse("is not square: " + api::shape_of(a).text());
  algorithms::CgSettings settings = api::cg_settings<T>(given, a.rows);
  const View<const T> b_column = api::column_of({"cg", "b"}, b, a.rows);
  const View<T> x_column = api::column_of({"cg", "x"}, x, a.rows);
  api::check_apart({"cg", "x"}, x_column, "b", b_column);
  if (a.rows == 0) return {};

  api::Call call("cg", given);
  const auto source = api::locate_csr(call, a, {"cg", "x"}, x_column);
  const runtime::Location b_at = call.locate("b", b_column);
  const runtime::Location x_at = call.locate("x", x_column);
  const bool jacobi = given.preconditioner == Preconditioner::jacobi;
  api::SparseProblem problem =
      api::cg_problem<T>(a.rows, source.entries, given, source.values.kind);
  problem.any_on_device = api::any_on_device(source, b_at, x_at);
  api::SparsePlan plan = api::plan_sparse(call.planner(), problem);
  settings.fused = plan.fused || plan.policy.direct;

  const api::TiledMatrix<T> b_tiles(b_column, b_at, plan.layout.tiles());
  const api::TiledMatrix<T> x_tiles(x_column, x_at, plan.layout.tiles());
  runtime::Graph graph = call.graph(plan.policy);
  const algorithms::RowBlocks<T> blocks(graph, source, plan.layout, jacobi);
  KrylovResult result = algorithms::cg(graph, blocks, b_tiles, x_tiles, settings);
  plan.route.estimate +=
      (real_of(result.iterations) + api::extra_cg_passes - problem.passes) * plan.seconds_per_pass;
  result.report = call.finish(graph, given.tile == 0 ? plan.route : perfmodels::Route{});
  return result;
}

#define INSTANTIATE(T)                \
  template decltype(spmm<T>) spmm<T>; \
  template decltype(cg<T>) cg<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
