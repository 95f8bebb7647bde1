// Calls the checked solver in a scenario.
#pragma once

#include "tests/api/placed_sparse.hpp"
#include "tests/scaled_systems.hpp"

namespace starling::tests {

class SolveTest : public ScenarioTest {
 protected:
  template <class T>
  static SolveResult solve_dense(Dense<T> a, Dense<T> b, Dense<T>& x, SolveOptions options = {}) {
    const std::pair before(a, b);
    options.placement = placement();
    SolveResult result = solve(PlacedDense(a, memory()).view, PlacedDense(b, memory()).view,
                               PlacedDense(x, memory()).view, options);
    const auto is_same = [](const Dense<T>& one, const Dense<T>& other) {
      return std::memcmp(one.values.data(), other.values.data(), one.values.size() * sizeof(T)) ==
             0;
    };
    EXPECT_TRUE(is_same(a, before.first) && is_same(b, before.second));
    return result;
  }

  /// With its rows unsorted, and counting from 1.
  template <class T>
  SolveResult solve_sparse(const Dense<T>& a, Dense<T> b, Dense<T>& x, SolveOptions options = {}) {
    Sparse<T> sparse(a, random_, 1);
    options.placement = placement();
    return solve(PlacedSparse(sparse, memory(), 1).view, PlacedDense(b, memory()).view,
                 PlacedDense(x, memory()).view, options);
  }

  template <class T>
  SolveResult solve_either(bool sparse, const Dense<T>& a, const Dense<T>& b, Dense<T>& x,
                           const SolveOptions& options = {}) {
    return sparse ? solve_sparse(a, b, x, options) : solve_dense(a, b, x, options);
  }

  /// All that apply to such a matrix.
  template <class T>
  static std::vector<Method> methods_for(bool is_hermitian) {
    std::vector methods{Method::automatic, Method::lu_without_pivoting,
                        Method::bicgstab,  Method::bicg,
                        Method::gmres,     Method::sparse_direct};
    if (DoubleScalar<T>) methods.push_back(Method::mixed);
    if (is_hermitian) methods.insert(methods.end(), {Method::cholesky, Method::cg, Method::minres});
    return methods;
  }
};

}  // namespace starling::tests
