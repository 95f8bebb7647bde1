#include "codelets/blas/hemm.hpp"

#include "codelets/support/cublas.hpp"

namespace starling::codelets {

template <Scalar T>
void Hemm<T>::cpu(Cpu& /*cpu*/, SymmetricForm form, T alpha, View<const T> a, View<const T> b,
                  T beta, View<T> c) {
  Blas<T>::hemm(form, alpha, a, b, beta, c);
}

#if STARLING_CUDA
template <Scalar T>
void Hemm<T>::cuda(Cuda& cuda, SymmetricForm form, T alpha, View<const T> a, View<const T> b,
                   T beta, View<T> c) {
  Cublas<T>::hemm(cuda, form, alpha, a, b, beta, c);
}
#endif

STARLING_INSTANTIATE(struct Hemm)

}  // namespace starling::codelets
