// Exits with 0 if LAPACKE factors min(i, j), whose Cholesky factor is all ones.
#include <cstdio>

#include "codelets/support/blas.hpp"

int main() {
  namespace sl = starling;
  constexpr sl::Index n = 300;
  std::vector<double> memory(n * n);
  const sl::View<double> a{memory.data(), n, n, n};
  for (sl::Index j = 0; j < n; ++j) std::fill_n(&a(j, j), n - j, static_cast<double>(j + 1));
  std::puts(sl::codelets::blas_library().version.c_str());
  const int info = sl::codelets::Blas<double>::potrf(sl::Triangle::lower, a);
  return info == 0 && std::count(memory.begin(), memory.end(), 1.0) == n * (n + 1) / 2 ? 0 : 1;
}
