// The checked solvers and the Krylov solvers, for dense and sparse matrices.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <starling/krylov.hpp>
#include <starling/least_squares.hpp>

#include "bindings/python/arrays.hpp"
#include "bindings/python/gil.hpp"
#include "bindings/python/module.hpp"

namespace starling::python {
namespace {

using RowStarts = std::variant<Array1<const std::int32_t>, Array1<const std::int64_t>>;

template <Scalar T>
using CsrArrays = std::tuple<RowStarts, Array1<const std::int32_t>, Array1<const T>>;

template <Scalar T>
using SquareMatrix = std::variant<Array2<const T>, CsrArrays<T>>;

/// The relative tolerance, the absolute one, and the most iterations.
using Limits = std::tuple<double, double, Index>;

/// Calls `solver` with a view of the matrix, which has order n.
template <Scalar T, class Solver>
auto with_view(const SquareMatrix<T>& a, std::size_t n, Solver solver) {
  if (const auto* const dense = std::get_if<Array2<const T>>(&a)) return solver(view_of(*dense));
  const auto& arrays = std::get<CsrArrays<T>>(a);
  const auto as_csr = [&](const auto& starts) {
    const auto order = static_cast<Index>(n);
    return csr(order, order, span_of(starts), span_of(std::get<1>(arrays)),
               span_of(std::get<2>(arrays)));
  };
  return solver(std::visit(as_csr, std::get<RowStarts>(arrays)));
}

template <class Enum>
Enum value_named(const char* argument, const std::string& wanted) {
  std::string known;
  for (std::int64_t value = 0;; ++value) {
    const std::string name = to_string(static_cast<Enum>(value));
    if (name == "unknown") break;
    if (name == wanted) return static_cast<Enum>(value);
    known += (value == 0 ? "'" : ", '") + name + "'";
  }
  throw ArgumentError(std::string(argument) + " is '" + wanted + "', and must be one of " + known);
}

template <class Settings>
Settings options_with(const Limits& limits) {
  Settings options;
  std::tie(options.tolerance, options.absolute_tolerance, options.max_iterations) = limits;
  return options;
}

template <class Result>
nb::dict solver_fields(const Result& result, Method method) {
  nb::dict fields = fields_of(result.report, result.status);
  fields["method"] = to_string(method);
  fields["iterations"] = result.iterations;
  fields["relative_residual"] = result.relative_residual;
  return fields;
}

template <Scalar T>
nb::dict solve_checked(const Array2<T>& x, const SquareMatrix<T>& a, bool is_transposed,
                       const Array2<const T>& b, const Limits& limits, const std::string& method,
                       const std::optional<std::string>& preconditioner) {
  auto options = options_with<SolveOptions>(limits);
  options.method = value_named<Method>("method", method);
  if (preconditioner) {
    options.preconditioner = value_named<Preconditioner>("preconditioner", *preconditioner);
  }
  options.progress = [](const SolveProgress& /*progress*/, void* gil) {
    return static_cast<ReleasedGil*>(gil)->may_go_on();
  };
  SolveResult result;
  {
    ReleasedGil gil;
    options.context = &gil;
    result = with_view<T>(a, b.shape(0), [&](const auto& matrix) {
      if constexpr (requires { matrix.ld; }) {
        if (is_transposed) return solve(RowMajorView(matrix), view_of(b), view_of(x), options);
      }
      return solve(matrix, view_of(b), view_of(x), options);
    });
    gil.throw_if_interrupted();
  }
  nb::dict fields = solver_fields(result, result.method);
  fields["reason"] = result.reason;
  fields["failure"] = result.failure;
  fields["warnings"] = result.warnings;
  fields["backward_error"] = result.backward_error;
  fields["reciprocal_condition"] = result.reciprocal_condition;
  return fields;
}

template <Scalar T>
nb::dict iterate(const Array1<T>& x, const SquareMatrix<T>& a, const Array1<const T>& b,
                 const Limits& limits, const std::string& method_name, bool first_guess,
                 const std::string& preconditioner, Index restart) {
  const auto method = value_named<Method>("method", method_name);
  std::vector<double> history;
  auto options = options_with<KrylovOptions>(limits);
  options.first_guess = first_guess;
  options.history = &history;
  options.restart = restart;
  options.preconditioner = value_named<Preconditioner>("M", preconditioner);
  options.progress = [](Index /*iterations*/, double /*residual*/, void* gil) {
    return static_cast<ReleasedGil*>(gil)->may_go_on();
  };
  KrylovResult result;
  {
    ReleasedGil gil;
    options.context = &gil;
    result = with_view<T>(a, b.size(), [&](const auto& matrix) {
      if (method == Method::cg) return cg(matrix, span_of(b), span_of(x), options);
      if (method == Method::bicgstab) return bicgstab(matrix, span_of(b), span_of(x), options);
      if (method == Method::bicg) return bicg(matrix, span_of(b), span_of(x), options);
      if (method == Method::minres) return minres(matrix, span_of(b), span_of(x), options);
      if (method == Method::gmres) return gmres(matrix, span_of(b), span_of(x), options);
      throw ArgumentError(method_name + " is no Krylov method");
    });
    gil.throw_if_interrupted();
  }
  nb::dict fields = solver_fields(result, method);
  fields["history"] = history;
  return fields;
}

template <Scalar T>
nb::dict fit(const Array2<T>& x, const Array2<const T>& a, bool is_transposed,
             const Array2<const T>& b, double rank_tolerance) {
  const LeastSquaresResult result = without_gil([&] {
    const auto run = [&](auto matrix) {
      return least_squares(matrix, view_of(b), view_of(x), {.rank_tolerance = rank_tolerance});
    };
    return is_transposed ? run(RowMajorView(view_of(a))) : run(view_of(a));
  });
  nb::dict fields = fields_of(result.report, result.status);
  fields["method"] = "qr";
  fields["failure"] = result.failure;
  fields["rank"] = result.rank;
  fields["residual_norms"] = result.residual_norms;
  fields["relative_residual"] = result.relative_residual;
  fields["reciprocal_condition"] = result.reciprocal_condition;
  return fields;
}

}  // namespace

void bind_solvers(nb::module_& module) {
  for_each_scalar([&]<class T>(T /*scalar*/) {
    module.def("solve", solve_checked<T>, exact("x"), exact("a"), exact("transposed"), exact("b"),
               exact("limits"), exact("method"), exact("preconditioner").none());
    module.def("iterate", iterate<T>, exact("x"), exact("a"), exact("b"), exact("limits"),
               exact("method"), exact("first_guess"), exact("preconditioner"), exact("restart"));
    module.def("fit", fit<T>, exact("x"), exact("a"), exact("transposed"), exact("b"),
               exact("rank_tolerance"));
  });
}

}  // namespace starling::python
