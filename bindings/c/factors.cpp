#include <algorithm>

#include "bindings/c/translate.hpp"

namespace sl = starling;
using namespace starling::c;

struct starling_factors {
  std::variant<sl::LuFactors<float>, sl::LuFactors<double>, sl::LuFactors<std::complex<float>>,
               sl::LuFactors<std::complex<double>>, sl::CholeskyFactor<float>,
               sl::CholeskyFactor<double>, sl::CholeskyFactor<std::complex<float>>,
               sl::CholeskyFactor<std::complex<double>>>
      held;
  sl::Index info;
};

namespace {

/// `make(T)` returns the factors.
template <class Make>
starling_status hand_out(starling_factors** factors, int64_t type, Make make) {
  if (factors != nullptr) *factors = nullptr;
  return guarded("a", type, [&](auto zero) {
    starling_factors*& result = required("factors", factors);
    const auto made = make(zero);
    result = new starling_factors{made, made.info()};
    remember(made.report());
    return made.status();
  });
}

template <class Body>
starling_status with_factors(const starling_factors* factors, Body body) {
  return guarded([&] { return std::visit(body, required("factors", factors).held); });
}

template <class T>
sl::Report solve_with(const sl::LuFactors<T>& lu, sl::Operation operation, const starling_matrix& b,
                      const sl::Options& options) {
  return with_matrix<T>("b", b,
                        [&](auto&& output) { return lu.solve(operation, output, options); });
}

template <class T>
sl::Report solve_with(const sl::CholeskyFactor<T>& factor, sl::Operation operation,
                      const starling_matrix& b, const sl::Options& options) {
  if (sl::is_complex<T> && operation == sl::Operation::transpose) {
    refuse("op", "must be 'N' or 'C' for a complex Cholesky factor");
  }
  return with_matrix<T>("b", b, [&](auto&& output) { return factor.solve(output, options); });
}

template <class T>
sl::LogDeterminant<T> determinant_of(const sl::LuFactors<T>& lu) {
  return lu.log_determinant();
}

template <class T>
sl::LogDeterminant<T> determinant_of(const sl::CholeskyFactor<T>& factor) {
  return {1, factor.log_determinant()};
}

}  // namespace

starling_status starling_lu(starling_matrix a, starling_factors** factors,
                            const starling_options* options) {
  return hand_out(factors, a.type, [&]<class T>(T) {
    const starling_options given = understood(options);
    auto settings = common<sl::LuOptions>(options);
    settings.mode = static_cast<sl::Mode>(given.mode);
    settings.pivoting = given.no_pivoting != 0 ? sl::Pivoting::none : sl::Pivoting::partial;
    settings.keep_on_gpu = given.keep_on_gpu != 0;
    return with_matrix<T>("a", a, [&](auto&& matrix) { return sl::lu<T>(matrix, settings); });
  });
}

starling_status starling_lu_factors(starling_matrix a, const int32_t* pivots, int64_t count,
                                    starling_factors** factors) {
  return hand_out(factors, a.type, [&]<class T>(T) {
    const sl::Index used = std::max<sl::Index>(0, std::min({count, a.rows, a.columns}));
    return sl::lu_factors(view_as<T>("a", a), sl::view(pivots, used, 1));
  });
}

starling_status starling_cholesky(char triangle, starling_matrix a, starling_factors** factors,
                                  const starling_options* options) {
  return hand_out(factors, a.type, [&]<class T>(T) {
    auto settings = common<sl::CholeskyOptions>(options);
    settings.keep_on_gpu = understood(options).keep_on_gpu != 0;
    return with_matrix<T>("a", a, [&](auto&& matrix) {
      return sl::cholesky<T>(triangle_for(triangle), matrix, settings);
    });
  });
}

starling_status starling_cholesky_factor(char triangle, starling_matrix a,
                                         starling_factors** factors) {
  return hand_out(factors, a.type, [&]<class T>(T) {
    return sl::cholesky_factor(triangle_for(triangle), view_as<T>("a", a));
  });
}

void starling_free_factors(starling_factors* factors) { delete factors; }

int64_t starling_info(const starling_factors* factors) {
  return factors != nullptr ? factors->info : -1;
}

starling_status starling_pivots(const starling_factors* factors, int32_t* pivots,
                                int64_t capacity) {
  return with_factors(factors, [&](const auto& held) {
    if constexpr (requires { held.pivots(); }) {
      const std::span<const int32_t> own = held.pivots();
      if (capacity < std::ssize(own))
        refuse("pivots", "must have room for " + std::to_string(own.size()));
      if (!own.empty()) std::ranges::copy(own, &required("pivots", pivots));
    } else {
      refuse("factors", "are Cholesky's, and this call is for LU");
    }
  });
}

starling_status starling_solve(const starling_factors* factors, char op, starling_matrix b,
                               const starling_options* options) {
  return with_factors(factors, [&](const auto& held) {
    return remember(solve_with(held, operation_for("op", op), b, common(options)));
  });
}

starling_status starling_reciprocal_condition(const starling_factors* factors, char which,
                                              double norm_of_a, double* estimate,
                                              const starling_options* options) {
  return with_factors(factors, [&](const auto& held) {
    double& result = required("estimate", estimate);
    const sl::Norm norm = norm_for(which);
    if constexpr (requires { held.pivots(); }) {
      result = held.reciprocal_condition(norm_of_a, norm, common(options));
    } else {
      if (norm != sl::Norm::one && norm != sl::Norm::infinity)
        refuse("which", "must be '1' or 'I'");
      result = held.reciprocal_condition(norm_of_a, common(options));
    }
  });
}

starling_status starling_log_determinant(const starling_factors* factors, starling_scalar* sign,
                                         double* log) {
  return with_factors(factors, [&](const auto& held) {
    starling_scalar& first = required("sign", sign);
    double& second = required("log", log);
    const auto found = determinant_of(held);
    first = starling_scalar{std::real(found.sign), std::imag(found.sign)};
    second = found.log;
  });
}

starling_status starling_invert(const starling_factors* factors, starling_matrix inverse,
                                const starling_options* options) {
  return with_factors(factors, [&](const auto& held) {
    using T = decltype(determinant_of(held).sign);
    return remember(held.invert(view_as<T>("inverse", inverse), common(options)));
  });
}

starling_status starling_solve_mixed(starling_matrix a, starling_matrix b, starling_matrix x,
                                     starling_mixed_result* result,
                                     const starling_options* options) {
  static_assert(static_cast<int>(sl::Fallback::stalled) == STARLING_FALLBACK_STALLED);
  return guarded("a", a.type, [&]<class T>(T) -> sl::Status {
    if constexpr (sl::DoubleScalar<T>) {
      const sl::MixedResult found = sl::solve_mixed<T>(view_as<T>("a", a), view_as<T>("b", b),
                                                       view_as<T>("x", x), common(options));
      remember(found.report);
      if (result != nullptr) {
        *result = {static_cast<int64_t>(found.fallback), found.iterations, found.gmres_iterations,
                   found.backward_error};
      }
      return found.status;
    } else {
      refuse("a", "must be in double precision");
    }
  });
}
