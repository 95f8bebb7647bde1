#include "codelets/blas/trmm.hpp"

#include "codelets/support/cublas.hpp"

namespace starling::codelets {

template <Scalar T>
void Trmm<T>::cpu(Cpu& /*cpu*/, TriangularForm form, T alpha, View<const T> a, View<T> b) {
  Blas<T>::trmm(form, alpha, a, b);
}

#if STARLING_CUDA
template <Scalar T>
void Trmm<T>::cuda(Cuda& cuda, TriangularForm form, T alpha, View<const T> a, View<T> b) {
  Cublas<T>::trmm(cuda, form, alpha, a, b);
}
#endif

STARLING_INSTANTIATE(struct Trmm)

}  // namespace starling::codelets
