#include "bindings/c/translate.hpp"

namespace sl = starling;
using namespace starling::c;

starling_status starling_create(int64_t type, int64_t rows, int64_t columns,
                                starling_matrix* matrix) {
  return guarded("type", type, [&]<class T>(T) {
    starling_matrix& result = required("matrix", matrix);
    result = {type, nullptr, rows, columns, rows, new sl::Matrix<T>(rows, columns)};
  });
}

void starling_destroy(starling_matrix* matrix) {
  if (matrix == nullptr || matrix->owned == nullptr) return;
  guarded("matrix", matrix->type, [&]<class T>(T) {
    delete static_cast<sl::Matrix<T>*>(matrix->owned);
    *matrix = {matrix->type};
  });
}

starling_status starling_gemm(char op_a, char op_b, starling_scalar alpha, starling_matrix a,
                              starling_matrix b, starling_scalar beta, starling_matrix c,
                              const starling_options* options) {
  return writing("c", c, [&]<class T>(T, auto& output) {
    const starling_options given = understood(options);
    auto settings = common<sl::GemmOptions>(options);
    settings.gpus = given.gpus;
    settings.reproducible = given.reproducible != 0;
    if (given.has_cpu_share != 0) settings.cpu_share = given.cpu_share;
    return sl::gemm<T>(scalar_as<T>("alpha", alpha),
                       operand_as<T>("a", a, operation_for("op_a", op_a)),
                       operand_as<T>("b", b, operation_for("op_b", op_b)),
                       scalar_as<T>("beta", beta), output, settings);
  });
}

starling_status starling_copy(starling_matrix a, starling_matrix b,
                              const starling_options* options) {
  return writing("b", b, [&]<class T>(T, auto& output) {
    return sl::copy<T>(operand_as<T>("a", a), output, common(options));
  });
}

starling_status starling_add(starling_scalar alpha, starling_matrix a, starling_scalar beta,
                             starling_matrix b, const starling_options* options) {
  return writing("b", b, [&]<class T>(T, auto& output) {
    return sl::add<T>(scalar_as<T>("alpha", alpha), operand_as<T>("a", a),
                      scalar_as<T>("beta", beta), output, common(options));
  });
}

starling_status starling_scale(starling_scalar alpha, starling_matrix a,
                               const starling_options* options) {
  return writing("a", a, [&]<class T>(T, auto& output) {
    return sl::scale<T>(scalar_as<T>("alpha", alpha), output, common(options));
  });
}

starling_status starling_scale_rows(starling_matrix h, starling_matrix a,
                                    const starling_options* options) {
  return writing("a", a, [&]<class T>(T, auto& output) {
    return sl::scale_rows<T>(operand_as<T>("h", h), output, common(options));
  });
}

starling_status starling_norm(char which, starling_matrix a, double* norm,
                              const starling_options* options) {
  return guarded("a", a.type, [&]<class T>(T) {
    double& result = required("norm", norm);
    result = with_matrix<T>(
        "a", a, [&](auto&& input) { return sl::norm(norm_for(which), input, common(options)); });
  });
}
