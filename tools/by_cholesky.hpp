// An attempt at A·X = B by Cholesky.
#pragma once

#include <starling/cholesky.hpp>

#include "tools/by_lu.hpp"

namespace starling::tools {

template <Scalar T>
Outcome solve_by_cholesky(const System<T>& system, DenseData<T>& x, const SolveArguments& arguments,
                          Index tile, Cost& cost) {
  const ProgressLine progress;
  progress.show(fmt::format("Cholesky of {0} x {0}", x.rows));
  DenseData<T> a = dense_copy(system);
  const CholeskyFactor<T> factor =
      cholesky(Triangle::lower, a.view(), {.tile = tile, .keep_on_gpu = true});
  Outcome outcome;
  cost.add(outcome.report = factor.report());
  if (factor.status() != Status::success) {
    bool has_numbers = true;
    for_each_entry(system.a, [&](Index /*i*/, Index /*j*/, T value) {
      has_numbers =
          has_numbers && std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
    });
    if (!has_numbers) {
      outcome.fail(to_string(Status::not_finite), "the matrix has a NaN or an infinity");
      return outcome;
    }
    outcome.fail(
        to_string(factor.status()),
        fmt::format(
            "the matrix is not positive definite: pivot {} is not positive; try --method lu",
            factor.info()));
    return outcome;
  }
  x.values = system.b.values;
  cost.add(factor.solve(x.view(), {.tile = tile}));
  outcome.accuracy = measure_accuracy<T>(system.a, x.view(), system.b.view());
  judge_direct<T>(outcome, x.rows, arguments, "Cholesky");
  return outcome;
}

}  // namespace starling::tools
