// The product, the factorizations and the solves with their factors. Each works in place.
#include <array>

#include <starling/blas3.hpp>
#include <starling/cholesky.hpp>
#include <starling/lu.hpp>
#include <starling/qr.hpp>

#include "bindings/python/arrays.hpp"
#include "bindings/python/gil.hpp"
#include "bindings/python/module.hpp"

namespace starling::python {
namespace {

Triangle triangle(bool is_lower) { return is_lower ? Triangle::lower : Triangle::upper; }

template <Scalar T>
Operand<T> operand(const Array2<const T>& stored, bool is_transposed) {
  return {view_of(stored), is_transposed ? Operation::transpose : Operation::none};
}

template <class Factors>
nb::dict outcome(const Factors& factors, const Report& report) {
  nb::dict fields = fields_of(report, factors.status());
  fields["info"] = factors.info();
  return fields;
}

/// Solves unless the factors have a flaw, which the fields then tell.
template <class Make, class Solve>
nb::dict solve_with_factors(Make make, Solve solve) {
  Report report;
  const auto factors = without_gil([&] {
    auto made = make();
    if (made.status() == Status::success) report = solve(made);
    return made;
  });
  return outcome(factors, report);
}

template <Scalar T>
nb::dict multiply(const Array2<const T>& a, bool transpose_a, const Array2<const T>& b,
                  bool transpose_b, const Array2<T>& c) {
  return fields_of(without_gil([&] {
    return gemm<T>(1, operand<T>(a, transpose_a), operand<T>(b, transpose_b), 0, view_of(c));
  }));
}

template <Scalar T>
double one_norm(const Array2<const T>& a) {
  return without_gil([&] { return norm(Norm::one, view_of(a)); });
}

template <Scalar T>
nb::dict factor_lu(const Array2<T>& a, const Array1<std::int32_t>& pivots) {
  const LuFactors<T> factors = without_gil([&] { return lu(view_of(a)); });
  if (pivots.size() != factors.pivots().size()) throw ArgumentError("pivots has the wrong length");
  std::ranges::copy(factors.pivots(), pivots.data());
  return outcome(factors, factors.report());
}

template <Scalar T>
nb::dict solve_lu(const Array2<const T>& a, const Array1<const std::int32_t>& pivots, int trans,
                  const Array2<T>& b) {
  const std::array operations{Operation::none, Operation::transpose, Operation::adjoint};
  return solve_with_factors(
      [&] { return lu_factors(view_of(a), span_of(pivots)); },
      [&](const auto& factors) { return factors.solve(operations.at(trans), view_of(b)); });
}

template <Scalar T>
nb::dict factor_cholesky(const Array2<T>& a, bool is_lower) {
  const auto factor = without_gil([&] { return cholesky(triangle(is_lower), view_of(a)); });
  return outcome(factor, factor.report());
}

template <Scalar T>
nb::dict solve_cholesky(const Array2<const T>& a, bool is_lower, const Array2<T>& b) {
  return solve_with_factors([&] { return cholesky_factor(triangle(is_lower), view_of(a)); },
                            [&](const auto& factor) { return factor.solve(view_of(b)); });
}

template <Scalar T>
nb::dict solve_triangle(const Array2<const T>& a, bool is_lower, bool is_transposed, bool is_unit,
                        const Array2<T>& b) {
  return fields_of(without_gil([&] {
    return trsm<T>(Side::left, triangle(is_lower), is_unit ? Diagonal::unit : Diagonal::non_unit, 1,
                   operand<T>(a, is_transposed), view_of(b));
  }));
}

template <Scalar T>
nb::dict factor_qr(const Array2<T>& a, const Array1<T>& tau) {
  const auto [factors, status] = without_gil([&] {
    QrFactors<T> made = qr(view_of(a));
    const Status outcome = made.status();
    return std::pair(std::move(made), outcome);
  });
  if (tau.size() != factors.tau().size()) throw ArgumentError("tau has the wrong length");
  std::ranges::copy(factors.tau(), tau.data());
  return fields_of(factors.report(), status);
}

template <Scalar T>
nb::dict form_q(const Array2<const T>& a, const Array1<const T>& tau, const Array2<T>& q) {
  return fields_of(
      without_gil([&] { return QrFactors<T>(view_of(a), span_of(tau)).form_q(view_of(q)); }));
}

}  // namespace

void bind_dense(nb::module_& module) {
  for_each_scalar([&]<class T>(T /*scalar*/) {
    module.def("multiply", multiply<T>, exact("a"), exact("transpose_a"), exact("b"),
               exact("transpose_b"), exact("c"));
    module.def("one_norm", one_norm<T>, exact("a"));
    module.def("factor_lu", factor_lu<T>, exact("a"), exact("pivots"));
    module.def("solve_lu", solve_lu<T>, exact("a"), exact("pivots"), exact("trans"), exact("b"));
    module.def("factor_cholesky", factor_cholesky<T>, exact("a"), exact("lower"));
    module.def("solve_cholesky", solve_cholesky<T>, exact("a"), exact("lower"), exact("b"));
    module.def("solve_triangle", solve_triangle<T>, exact("a"), exact("lower"), exact("transposed"),
               exact("unit"), exact("b"));
    module.def("factor_qr", factor_qr<T>, exact("a"), exact("tau"));
    module.def("form_q", form_q<T>, exact("a"), exact("tau"), exact("q"));
  });
}

}  // namespace starling::python
