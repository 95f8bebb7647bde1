#include "codelets/multigrid/pseudo_inverse.hpp"

#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "codelets/support/blas.hpp"

namespace starling::codelets {

template <Scalar T>
std::vector<T> pseudo_inverse(std::vector<T> a, Index n, double cutoff) {
  std::vector<T> u(n * n);
  std::vector<T> v_adjoint(n * n);
  std::vector<double> sigma(n);
  const auto is_finite = [](T entry) { return std::isfinite(std::abs(entry)); };
  const int order = narrow(n);
  if (!std::ranges::all_of(a, is_finite) ||
      by_precision<T>(0, LAPACKE_dgesdd, 0, LAPACKE_zgesdd)(LAPACK_COL_MAJOR, 'A', order, order,
                                                            a.data(), order, sigma.data(), u.data(),
                                                            order, v_adjoint.data(), order) != 0) {
    return std::vector<T>(n * n, std::numeric_limits<double>::quiet_NaN());
  }
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) u[i + j * n] *= sigma[j] > cutoff ? 1 / sigma[j] : 0;
  }
  Blas<T>::gemm(Operation::adjoint, Operation::adjoint, 1, view(v_adjoint, n, n), view(u, n, n), 0,
                view(a, n, n));
  return a;
}

#define INSTANTIATE(T) STARLING_INSTANCE(pseudo_inverse<T>)
STARLING_FOR_EACH_DOUBLE(INSTANTIATE)

}  // namespace starling::codelets
