// The checks and the defaults of a Krylov solver's options.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "api/call.hpp"
#include "codelets/krylov/callers_routine.hpp"
#include "planning/krylov_problem.hpp"

#define STARLING_KRYLOV_IN(T, solver, Matrix, Vectors)                            \
  template KrylovResult solver<T>(const Matrix<T>&, Vectors<const T>, Vectors<T>, \
                                  const KrylovOptions&);
#define STARLING_INSTANTIATE_KRYLOV(...)               \
  STARLING_KRYLOV_IN(float, __VA_ARGS__)               \
  STARLING_KRYLOV_IN(double, __VA_ARGS__)              \
  STARLING_KRYLOV_IN(std::complex<float>, __VA_ARGS__) \
  STARLING_KRYLOV_IN(std::complex<double>, __VA_ARGS__)

namespace starling::api {

using algorithms::KrylovMethod;

template <class Settings>
void check_tolerances(std::string_view call, const Settings& options) {
  for (const auto& [argument, value] :
       {std::pair("options.tolerance", options.tolerance),
        std::pair("options.absolute_tolerance", options.absolute_tolerance)}) {
    if (!std::isfinite(value) || value < 0) {
      Name{call, argument}.refuse(fmt::format("is {}, and must be finite and not negative", value));
    }
  }
}

/// Of an option that is given for one scalar type, or left out.
template <class Value, class Variant>
Value value_of(Name name, const Variant& given) {
  if (given.index() == 0) return {};
  if (!std::holds_alternative<Value>(given)) name.refuse("is for another scalar type than A's");
  return std::get<Value>(given);
}

/// It has no columns if it is left out.
template <Scalar T>
View<const T> checked_near_null_space(std::string_view call, const OptionalView& given,
                                      Preconditioner preconditioner, Index n) {
  constexpr Index most = 32;
  const Name name{call, "options.near_null_space"};
  const auto vectors = value_of<View<const T>>(name, given);
  if (given.index() == 0) return vectors;
  if (preconditioner != Preconditioner::amg) name.refuse("is only for the preconditioner amg");
  check(name, vectors);
  if (vectors.rows != n || vectors.columns > most) {
    name.refuse(fmt::format("is {}, and must have {} rows and at most {} columns",
                            shape_of(vectors).text(), n, most));
  }
  return vectors;
}

/// Checks the options, and fills in their restart for a system of order n, of which this rank
/// has `own_rows`. Returns their routines.
template <Scalar T>
codelets::CallersRoutines<T> resolve_krylov_options(const KrylovMethod& method,
                                                    KrylovOptions& options, Index n,
                                                    Index own_rows) {
  const std::string_view call = method.name;
  const auto name = [&](std::string_view argument) { return Name{call, argument}; };
  check_enum(name("options.preconditioner"), options.preconditioner, Preconditioner::amg);
  check_tolerances(call, options);
  options.max_iterations = std::max<Index>(options.max_iterations, -1);
  if (options.restart < 0) name("options.restart").refuse("is negative");
  if (options.restart == 0) options.restart = algorithms::default_restart;
  options.restart = std::max<Index>(
      std::min({options.restart, n, algorithms::iteration_limit(options.max_iterations, n)}), 1);
  if (method.keeps_basis && options.restart > algorithms::default_restart) {
    const double bytes =
        real_of(options.restart) * real_of(2 * own_rows + 3 * options.restart / 2) * sizeof(T);
    if (const double memory = real_of(current_engine()->info().memory_bytes); bytes > memory) {
      name("options.restart")
          .refuse(fmt::format("needs {} for its vectors; memory holds {}", size_text(bytes),
                              size_text(memory)));
    }
  }

  const Name on_gpu = name("options.precondition_on_gpu");
  const codelets::CallersRoutines<T> routines{
      value_of<HostPreconditioner<T>>(name("options.precondition"), options.precondition),
      value_of<GpuPreconditioner<T>>(on_gpu, options.precondition_on_gpu), options.context};
  if (routines.any() && method.needs_adjoint) {
    (routines.on_host != nullptr ? name("options.precondition") : on_gpu)
        .refuse("gives no adjoint of the preconditioner, which this method needs; use bicgstab");
  }
  if (routines.any()) options.preconditioner = Preconditioner::none;
  if (options.preconditioner == Preconditioner::amg && method.needs_adjoint)
    name("options.preconditioner").refuse("is amg, which this method does not take; use bicgstab");
  checked_near_null_space<T>(call, options.near_null_space, options.preconditioner, n);
  if (routines.on_gpu == nullptr || routines.on_host != nullptr) return routines;
  if (options.placement == Placement::cpu || current_engine()->gpu_count() == 0) {
    on_gpu.refuse("needs a GPU, and this call has none; give options.precondition too");
  }
  options.placement = Placement::gpu;
  return routines;
}

/// Refuses a matrix whose entries rule out the method or the preconditioner.
template <Scalar T>
void check_entries(const KrylovMethod& method, const algorithms::RowBlocks<T>& a,
                   const KrylovOptions& options) {
  if (options.preconditioner != Preconditioner::none) a.require_diagonal();
  if (method.needs_hermitian && a.survey.has_lower != a.survey.has_upper) {
    Name{method.name, "a"}.refuse(
        fmt::format("has only zeros {} its diagonal; store both triangles of a symmetric matrix, "
                    "or use bicgstab",
                    a.survey.has_lower ? "above" : "below"));
  }
}

}  // namespace starling::api
