// The checked solver's methods. The command takes its choices from here, through `to_string`.
#pragma once

#include <array>

#include <starling/distributed.hpp>
#include <starling/krylov.hpp>
#include <starling/solve.hpp>

#include "algorithms/krylov/methods.hpp"

namespace starling::api {

struct MethodFacts {
  const char* name;   ///< As the command spells it.
  const char* title;  ///< As in prose.
  bool is_iteration = false;
  bool runs_on_ranks = true;
};

/// In the order of `Method`.
inline constexpr auto methods = std::to_array<MethodFacts>({
    {"auto", ""},
    {"lu", "LU"},
    {"lu-nopivot", "LU without pivoting"},
    {.name = "cholesky", .title = "Cholesky", .runs_on_ranks = false},
    {.name = "mixed", .title = "mixed-precision LU", .runs_on_ranks = false},
    {.name = "cg", .title = "CG", .is_iteration = true},
    {.name = "bicgstab", .title = "BiCGSTAB", .is_iteration = true},
    {.name = "bicg", .title = "BiCG", .is_iteration = true},
    {.name = "minres", .title = "MINRES", .is_iteration = true},
    {"sparse-direct", "sparse LU"},
    {.name = "gmres", .title = "GMRES", .is_iteration = true},
});

constexpr const MethodFacts& method_facts(Method method) {
  return methods.at(static_cast<std::size_t>(method));
}
constexpr const char* title_of(Method method) { return method_facts(method).title; }

inline bool needs_hermitian(Method method) {
#define STARLING_ASK(solver) \
  if (method == Method::solver) return algorithms::solver##_method.needs_hermitian;
  STARLING_FOR_EACH_KRYLOV_METHOD(STARLING_ASK)
#undef STARLING_ASK
  return method == Method::cholesky;
}

/// Makes the public call of that name.
template <class A, class B, class X>
KrylovResult iterate_by(Method method, const A& a, const B& b, X&& x,
                        const KrylovOptions& options) {
#define STARLING_CALL(solver) \
  if (method == Method::solver) return starling::solver(a, b, x, options);
  STARLING_FOR_EACH_KRYLOV_METHOD(STARLING_CALL)
#undef STARLING_CALL
  throw Error(std::string(title_of(method)) + " is no iteration");
}

}  // namespace starling::api
