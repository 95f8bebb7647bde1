// Calls that show whether the runtime works, on the workers and on the calling thread.
#pragma once

#include "tests/api/new_process.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {

/// Of order n, in tiles of that size or of the plan's.
inline void expect_right_product(Index n, Index tile) {
  Random random(1);
  Dense<double> a(n, n, random);
  Dense<double> v(n, 1, random);
  Dense<double> c(n, n);
  gemm(1, a.view(), a.view(), 0, c.view(), {.tile = tile});
  EXPECT_TRUE(is_near(product(c, v), product(a, product(a, v)), 10.0 * static_cast<double>(n)));
}

inline void expect_right_solves(Index n, Index tile) {
  Random random(2);
  const Dense<double> a = positive_definite<double>(n, random);
  const Dense<double> x(n, 1, random);
  const Dense<double> b = product(a, x);
  for (const bool by_lu : {true, false}) {
    Dense<double> factors = a;
    Dense<double> found = b;
    if (by_lu) {
      lu(factors.view(), {.tile = tile}).solve(found.view());
    } else {
      cholesky(Triangle::lower, factors.view(), {.tile = tile}).solve(found.view());
    }
    EXPECT_TRUE(is_near(found, x, 1000));
  }
  Dense<double> found(n, 1);
  const Sparse<double> sparse(a, random);
  const KrylovOptions options{.tolerance = 1e-2, .tile = tile};
  EXPECT_EQ(cg(sparse.view(), b.values, found.values, options).status, Status::success);
  EXPECT_LT(relative_residual(sparse.view(), found, b), 1e-2);
}

}  // namespace starling::tests
