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

template <Scalar T>
void EmulatedHerk<T>::cuda(Cuda& cuda, View<const T> a, View<T> c,
                           typename Herk<T>::Scalars scalars) {
  const Operation other =
      scalars.operation == Operation::none ? Operation::adjoint : Operation::none;
  emulate<T>(cuda,
             {scalars.operation, other, scalars.alpha, a, {a}, scalars.beta, {c}, scalars.stored});
}
#endif

template <Scalar T>
Variants herk_variants(Use<const T> a, Use<T> c, typename Herk<T>::Scalars scalars,
                       Arithmetic arithmetic) {
  return variants_by_arithmetic<Herk<T>, EmulatedHerk<T>>(
      arithmetic, may_gain_from_emulation(a.rows, a.columns, c.rows), a, c, scalars);
}

STARLING_INSTANTIATE(struct Herk)
STARLING_INSTANTIATE(struct EmulatedHerk)
STARLING_INSTANTIATE_FUNCTION(herk_variants)

}  // namespace starling::codelets
