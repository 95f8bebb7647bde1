// A matrix that the caller gives as a routine, in the form that the solvers take.
#pragma once

#include <numeric>
#include <random>

#include <starling/io.hpp>
#include <starling/krylov.hpp>

#include "api/sparse/csr.hpp"
#include "codelets/krylov/callers_routine.hpp"

namespace starling::api {

template <Scalar T>
codelets::CallersRoutines<T> routines_of(const LinearOperator<T>& a) {
  using Given = const LinearOperator<T>*;
  codelets::CallersRoutines<T> routines{.context = const_cast<LinearOperator<T>*>(&a)};
  if (a.on_host) {
    routines.on_host = [](const T* v, T* y, Index /*n*/, void* context) {
      static_cast<Given>(context)->on_host(v, y);
    };
  }
  if (a.on_gpu) {
    routines.on_gpu = [](const T* v, T* y, Index /*n*/, void* stream, void* context) {
      static_cast<Given>(context)->on_gpu(v, y, stream);
    };
  }
  return routines;
}

/// A diagonal matrix whose rows have about the sizes of the operator's, for the stopping test and
/// for Jacobi. Products with random signs tell those sizes to a factor of a few, so rows that seem
/// nearly alike are all given one size.
template <Scalar T>
SparseData<T> row_sizes_of(Call& call, const LinearOperator<T>& a) {
  constexpr int most_probes = 16;
  constexpr double alike = 16;
  const Index n = a.order;
  std::vector<T> v(n);
  std::vector<T> y(n);
  std::vector<Real<T>> sizes(n);
  std::minstd_rand engine(1);
  std::bernoulli_distribution is_negative;
  bool are_alike = false;
  for (int probe = 1; probe <= most_probes && !are_alike; ++probe) {
    for (T& entry : v) entry = is_negative(engine) ? -1 : 1;
    {
      const std::array from{runtime::make_tile(view(v, n, 1))};
      const std::array to{runtime::make_tile(view(y, n, 1))};
      const auto state = runtime::make_scratch<codelets::KrylovState>();
      runtime::Graph graph = call.graph();
      codelets::call_routine<T>(graph, {}, routines_of(a), codelets::Gate::always, state, from, to);
      graph.wait();
    }
    // The solve itself reports a product that is not finite.
    for (Index i = 0; i < n; ++i) {
      if (std::isfinite(std::abs(y[i]))) sizes[i] = std::max(sizes[i], std::abs(y[i]));
    }
    are_alike = probe > 1 && std::ranges::min(sizes) * alike >= std::ranges::max(sizes);
  }
  const Real<T> largest = std::max(std::ranges::max(sizes), std::numeric_limits<Real<T>>::min());
  for (Real<T>& size : sizes) size = are_alike || size == 0 ? largest : size;

  SparseData<T> diagonal{n, n, std::vector<std::int64_t>(n + 1), std::vector<std::int32_t>(n)};
  std::iota(diagonal.row_start.begin(), diagonal.row_start.end(), 0);
  std::iota(diagonal.column_index.begin(), diagonal.column_index.end(), 0);
  diagonal.values.assign(sizes.begin(), sizes.end());
  return diagonal;
}

}  // namespace starling::api
