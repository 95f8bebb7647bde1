#include "codelets/blas/syrk.hpp"

#include "codelets/support/cublas.hpp"

namespace starling::codelets {

template <Scalar T>
void Syrk<T>::cpu(Cpu& /*cpu*/, Triangle stored, Operation operation, T alpha, View<const T> a,
                  T beta, View<T> c) {
  Blas<T>::syrk(stored, operation, alpha, a, beta, c);
}

#if STARLING_CUDA
template <Scalar T>
void Syrk<T>::cuda(Cuda& cuda, Triangle stored, Operation operation, T alpha, View<const T> a,
                   T beta, View<T> c) {
  Cublas<T>::syrk(cuda, stored, operation, alpha, a, beta, c);
}
#endif

template struct Syrk<std::complex<float>>;
template struct Syrk<std::complex<double>>;

}  // namespace starling::codelets
