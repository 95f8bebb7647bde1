#include "codelets/blas/herk.hpp"

#include "codelets/support/cublas.hpp"

namespace starling::codelets {

template <Scalar T>
void Herk<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<T> c, Scalars scalars) {
  Blas<T>::herk(scalars.stored, scalars.operation, scalars.alpha, a, scalars.beta, c);
}

#if STARLING_CUDA
template <Scalar T>
void Herk<T>::cuda(Cuda& cuda, View<const T> a, View<T> c, Scalars scalars) {
  Cublas<T>::herk(cuda, scalars.stored, scalars.operation, scalars.alpha, a, scalars.beta, c);
}
#endif

STARLING_INSTANTIATE(struct Herk)

}  // namespace starling::codelets
