#include "codelets/blas/trsm.hpp"

#include "codelets/support/cublas.hpp"

namespace starling::codelets {

template <Scalar T>
Cost Trsm<T>::cost(TriangularForm /*form*/, T /*alpha*/, View<const T> a, View<T> b) {
  const double order = real_of(a.rows);
  return {flops_per_product<T> * order / 2 * real_of(b.rows) * real_of(b.columns),
          bytes_of(a) / 2 + 2 * bytes_of(b), order};
}

template <Scalar T>
void Trsm<T>::cpu(Cpu& /*cpu*/, TriangularForm form, T alpha, View<const T> a, View<T> b) {
  Blas<T>::trsm(form, alpha, a, b);
}

#if STARLING_CUDA
template <Scalar T>
void Trsm<T>::cuda(Cuda& cuda, TriangularForm form, T alpha, View<const T> a, View<T> b) {
  Cublas<T>::trsm(cuda, form, alpha, a, b);
}
#endif

STARLING_INSTANTIATE(struct Trsm)

}  // namespace starling::codelets
