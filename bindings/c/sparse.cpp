#include <algorithm>
#include <any>

#include "bindings/c/translate.hpp"

namespace sl = starling;
using namespace starling::c;

namespace {

template <class T>
sl::PreparedMatrix<T>* prepared_as(const starling_csr& a) {
  return std::any_cast<sl::PreparedMatrix<T>>(static_cast<std::any*>(a.prepared));
}

/// Calls `body` with a zero of A's type, and a `PreparedMatrix` or a `CsrView`.
template <class Body>
starling_status with_sparse(const starling_csr& a, Body body) {
  return guarded("a", a.type, [&]<class T>(T zero) {
    if (a.prepared == nullptr) return body(zero, csr_as<T>(a));
    if (prepared_as<T>(a) == nullptr) refuse("a", "was prepared with another type");
    return body(zero, *prepared_as<T>(a));
  });
}

/// The routines pass `given` on as their context.
template <class T>
sl::KrylovOptions krylov_options(starling_options& given) {
  sl::KrylovOptions options{.tolerance = given.tolerance,
                            .max_iterations = given.max_iterations == 0 ? -1 : given.max_iterations,
                            .preconditioner = preconditioner_for(given),
                            .first_guess = given.first_guess != 0,
                            .tile = given.tile,
                            .placement = static_cast<sl::Placement>(given.placement),
                            .stream = given.stream,
                            .absolute_tolerance = given.absolute_tolerance,
                            .context = &given,
                            .restart = given.restart};
  if (given.precondition != nullptr) {
    options.precondition = +[](const T* r, T* z, sl::Index n, void* context) {
      const auto& own = *static_cast<starling_options*>(context);
      own.precondition(r, z, n, own.context);
    };
  }
  if (given.precondition_on_gpu != nullptr) {
    options.precondition_on_gpu = +[](const T* r, T* z, sl::Index n, void* stream, void* context) {
      const auto& own = *static_cast<starling_options*>(context);
      own.precondition_on_gpu(r, z, n, stream, own.context);
    };
  }
  if (given.progress != nullptr) {
    options.progress = [](sl::Index iterations, double residual, void* context) {
      const auto& own = *static_cast<starling_options*>(context);
      return own.progress(iterations, residual, own.context) != 0;
    };
  }
  return options;
}

/// Returns a body for `with_sparse`, which takes a dense view too.
template <class Solver>
auto iteration_by(Solver solver, starling_matrix b, starling_matrix x, starling_result* result,
                  const starling_options* options) {
  return [=]<class T>(T, const auto& a) {
    starling_options given = understood(options);
    sl::KrylovOptions settings = krylov_options<T>(given);
    settings.near_null_space = near_null_space_of<T>(given, b.rows);
    std::vector<double> history;
    if (given.history != nullptr) settings.history = &history;
    const auto [right_side, solution] = std::pair(view_as<T>("b", b), view_as<T>("x", x));
    const sl::KrylovResult outcome = solver(a, right_side, solution, settings);
    std::copy_n(history.begin(), std::min(std::ssize(history), given.history_capacity),
                given.history);
    if (result != nullptr) *result = {outcome.iterations, outcome.relative_residual};
    remember(outcome.report);
    return outcome.status;
  };
}

template <class Body>
starling_status with_dense(const starling_matrix& a, Body body) {
  return guarded("a", a.type, [&]<class T>(T zero) { return body(zero, view_as<T>("a", a)); });
}

template <class T>
sl::LinearOperator<T> operator_as(const starling_operator& a, sl::Index n) {
  sl::LinearOperator<T> result{n};
  if (a.on_host != nullptr)
    result.on_host = [=](const T* v, T* y) { a.on_host(v, y, n, a.context); };
  if (a.on_gpu != nullptr)
    result.on_gpu = [=](const T* v, T* y, void* stream) { a.on_gpu(v, y, n, stream, a.context); };
  return result;
}

}  // namespace

starling_status starling_prepare(starling_csr* a, const starling_options* options) {
  return guarded([&] {
    if (required("a", a).prepared != nullptr) refuse("a", "is prepared already");
    return with_type("a", a->type, [&]<class T>(T) {
      a->prepared = new std::any(sl::PreparedMatrix<T>(csr_as<T>(*a), common(options)));
    });
  });
}

starling_status starling_update_prepared(starling_csr* a, const starling_options* options) {
  return guarded([&] {
    if (required("a", a).prepared == nullptr) refuse("a", "is not prepared");
    return with_type("a", a->type, [&]<class T>(T) {
      if (prepared_as<T>(*a) == nullptr) refuse("a", "was prepared with another type");
      prepared_as<T>(*a)->update(csr_as<T>(*a), common(options));
    });
  });
}

void starling_unprepare(starling_csr* a) {
  if (a != nullptr) delete static_cast<std::any*>(std::exchange(a->prepared, nullptr));
}

starling_status starling_spmm(starling_scalar alpha, starling_csr a, starling_matrix x,
                              starling_scalar beta, starling_matrix y,
                              const starling_options* options) {
  return with_sparse(a, [&]<class T>(T, const auto& matrix) {
    return remember(sl::spmm(scalar_as<T>("alpha", alpha), matrix, view_as<T>("x", x),
                             scalar_as<T>("beta", beta), view_as<T>("y", y), common(options)));
  });
}

starling_status starling_spmm_row_major(starling_scalar alpha, starling_csr a, starling_matrix x,
                                        starling_scalar beta, starling_matrix y,
                                        const starling_options* options) {
  return with_sparse(a, [&]<class T>(T, const auto& matrix) {
    return remember(sl::spmm(scalar_as<T>("alpha", alpha), matrix,
                             sl::RowMajorView(view_as<T>("x", x)), scalar_as<T>("beta", beta),
                             sl::RowMajorView(view_as<T>("y", y)), common(options)));
  });
}

#define DEFINE(name)                                                                               \
  constexpr auto by_##name = [](const auto&... arguments) { return sl::name(arguments...); };      \
  starling_status starling_##name(starling_csr a, starling_matrix b, starling_matrix x,            \
                                  starling_result* result, const starling_options* options) {      \
    return with_sparse(a, iteration_by(by_##name, b, x, result, options));                         \
  }                                                                                                \
  starling_status starling_##name##_dense(starling_matrix a, starling_matrix b, starling_matrix x, \
                                          starling_result* result,                                 \
                                          const starling_options* options) {                       \
    return with_dense(a, iteration_by(by_##name, b, x, result, options));                          \
  }
DEFINE(cg)
DEFINE(bicgstab)
DEFINE(bicg)
DEFINE(minres)
DEFINE(gmres)
#undef DEFINE

#define DEFINE(name)                                                                          \
  starling_status starling_##name##_operator(starling_operator a, starling_matrix b,          \
                                             starling_matrix x, starling_result* result,      \
                                             const starling_options* options) {               \
    return guarded("b", b.type, [&]<class T>(T zero) {                                        \
      return iteration_by(by_##name, b, x, result, options)(zero, operator_as<T>(a, b.rows)); \
    });                                                                                       \
  }
DEFINE(cg)
DEFINE(bicgstab)
DEFINE(minres)
DEFINE(gmres)
#undef DEFINE
