// LAPACK's LU, as the reference for our panels.
#pragma once

#include "codelets/support/codelet.hpp"

extern "C" {
void sgetrf_(const int*, const int*, float*, const int*, int*, int*);
void dgetrf_(const int*, const int*, double*, const int*, int*, int*);
void cgetrf_(const int*, const int*, std::complex<float>*, const int*, int*, int*);
void zgetrf_(const int*, const int*, std::complex<double>*, const int*, int*, int*);
}

namespace starling::tests {

/// Leaves min(m, n) 1-based pivots.
template <Scalar T>
void getrf(View<T> a, int* pivots) {
  const std::array sizes{narrow(a.rows), narrow(a.columns), narrow(a.ld)};
  int info = 0;
  codelets::by_precision<T>(sgetrf_, dgetrf_, cgetrf_, zgetrf_)(&sizes[0], &sizes[1], a.data,
                                                                &sizes[2], pivots, &info);
}

}  // namespace starling::tests
