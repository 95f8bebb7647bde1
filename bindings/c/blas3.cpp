#include "bindings/c/translate.hpp"

namespace sl = starling;
using namespace starling::c;

#define TRIANGULAR(name)                                                                           \
  starling_status starling_##name(char side, char triangle, char op, char diagonal,                \
                                  starling_scalar alpha, starling_matrix a, starling_matrix b,     \
                                  const starling_options* options) {                               \
    return writing("b", b, [&]<class T>(T, auto& output) {                                         \
      return sl::name<T>(side_for(side), triangle_for(triangle), diagonal_for(diagonal),           \
                         scalar_as<T>("alpha", alpha),                                             \
                         operand_as<T>("a", a, operation_for("op", op)), output, common(options)); \
    });                                                                                            \
  }
TRIANGULAR(trsm)
TRIANGULAR(trmm)

#define RANK_UPDATE(name, Factor)                                                             \
  starling_status starling_##name(char triangle, char op, starling_scalar alpha,              \
                                  starling_matrix a, starling_scalar beta, starling_matrix c, \
                                  const starling_options* options) {                          \
    return writing("c", c, [&]<class T>(T, auto& output) {                                    \
      return sl::name<T>(triangle_for(triangle), scalar_as<Factor>("alpha", alpha),           \
                         operand_as<T>("a", a, operation_for("op", op)),                      \
                         scalar_as<Factor>("beta", beta), output, common(options));           \
    });                                                                                       \
  }
RANK_UPDATE(herk, double)
RANK_UPDATE(syrk, T)

#define SYMMETRIC(name)                                                                            \
  starling_status starling_##name(char side, char triangle, starling_scalar alpha,                 \
                                  starling_matrix a, starling_matrix b, starling_scalar beta,      \
                                  starling_matrix c, const starling_options* options) {            \
    return writing("c", c, [&]<class T>(T, auto& output) {                                         \
      return sl::name<T>(side_for(side), triangle_for(triangle), scalar_as<T>("alpha", alpha),     \
                         operand_as<T>("a", a), operand_as<T>("b", b), scalar_as<T>("beta", beta), \
                         output, common(options));                                                 \
    });                                                                                            \
  }
SYMMETRIC(hemm)
SYMMETRIC(symm)
