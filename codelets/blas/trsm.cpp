#include "codelets/blas/trsm.hpp"

#include "codelets/support/cublas.hpp"

namespace starling::codelets {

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
