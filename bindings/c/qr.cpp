#include "bindings/c/translate.hpp"

namespace sl = starling;
using namespace starling::c;

namespace {

/// Calls `use(factors, output)`, where A and the output are each a view or an owned matrix.
template <class Use>
starling_status with_q(starling_matrix a, starling_matrix tau, const char* name, starling_matrix c,
                       Use use) {
  return guarded("a", a.type, [&]<class T>(T) {
    const auto factors = with_matrix<T>("a", a, [&](auto&& factored) {
      return sl::QrFactors<T>(factored, view_as<T>("tau", tau));
    });
    return remember(with_matrix<T>(name, c, [&](auto&& output) { return use(factors, output); }));
  });
}

}  // namespace

starling_status starling_qr(starling_matrix a, starling_matrix tau,
                            const starling_options* options) {
  return guarded("a", a.type, [&]<class T>(T) {
    const sl::View<T> output = view_as<T>("tau", tau);
    const sl::Index count = std::max<sl::Index>(std::min(a.rows, a.columns), 0);
    if (output.rows != count || output.columns != 1 || (count > 0 && output.data == nullptr))
      refuse("tau", "must be a vector of " + std::to_string(count) + " entries");
    const sl::QrFactors<T> factors =
        with_matrix<T>("a", a, [&](auto&& matrix) { return sl::qr(matrix, common(options)); });
    sl::copy<T>(sl::view(factors.tau().data(), count, 1), sl::view(output.data, count, 1));
    remember(factors.report());
    return factors.status();
  });
}

starling_status starling_apply_q(char side, char op, starling_matrix a, starling_matrix tau,
                                 starling_matrix c, const starling_options* options) {
  return with_q(a, tau, "c", c, [&](const auto& factors, auto& output) {
    return factors.apply_q(side_for(side), operation_for("op", op), output, common(options));
  });
}

starling_status starling_form_q(starling_matrix a, starling_matrix tau, starling_matrix q,
                                const starling_options* options) {
  return with_q(a, tau, "q", q, [&](const auto& factors, auto& output) {
    return factors.form_q(output, common(options));
  });
}

starling_status starling_least_squares(char op, starling_matrix a, starling_matrix b,
                                       starling_matrix x, starling_fit_result* result,
                                       const starling_options* options) {
  return guarded("a", a.type, [&]<class T>(T) {
    const sl::Operation operation = operation_for("op", op);
    if (sl::is_complex<T> && operation == sl::Operation::adjoint)
      refuse("op", "must be 'N' or 'T' for a complex matrix");
    auto settings = common<sl::LeastSquaresOptions>(options);
    settings.rank_tolerance = understood(options).rank_tolerance;
    const sl::Operation stored =
        operation == sl::Operation::none ? operation : sl::Operation::transpose;
    const sl::LeastSquaresResult found = sl::api::fit<T>(
        operand_as<T>("a", a, stored), view_as<T>("b", b), view_as<T>("x", x), settings);
    remember(found.report);
    if (result != nullptr)
      *result = {found.rank, found.relative_residual, found.reciprocal_condition};
    return Outcome{found.status, found.failure};
  });
}
