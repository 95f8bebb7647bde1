#include "codelets/blas/gemm.hpp"

#include "codelets/blas/callers_gemm.hpp"
#include "codelets/blas/short_gemm.hpp"
#include "codelets/support/blas.hpp"

#include "codelets/support/cublas.hpp"

namespace starling::codelets {

template <Scalar T>
Cost Gemm<T>::cost(Index m, Index n, Index k) {
  const double entries = real_of(k) * (real_of(m) + real_of(n)) + 2 * real_of(m) * real_of(n);
  return {flops_per_product<T> * real_of(m) * real_of(n) * real_of(k), entries * sizeof(T)};
}

template <Scalar T>
Cost Gemm<T>::cost(View<const T> a, View<const T> /*b*/, View<T> c, Scalars scalars) {
  return cost(c.rows, c.columns, scalars.op_a == Operation::none ? a.columns : a.rows);
}

template <Scalar T>
void Gemm<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<const T> b, View<T> c, Scalars scalars) {
  Blas<T>::gemm(scalars.op_a, scalars.op_b, scalars.alpha, a, b, scalars.beta, c);
}

#if STARLING_CUDA
template <Scalar T>
void Gemm<T>::cuda(Cuda& cuda, View<const T> a, View<const T> b, View<T> c, Scalars scalars) {
  if (queue_short_gemm(cuda, a, b, c, scalars)) return;
  Cublas<T>::gemm(cuda, scalars.op_a, scalars.op_b, scalars.alpha, a, b, scalars.beta, c);
}

template <Scalar T>
void EmulatedGemm<T>::cuda(Cuda& cuda, View<const T> a, View<const T> b, View<T> c,
                           typename Gemm<T>::Scalars scalars) {
  emulate<T>(cuda, {scalars.op_a, scalars.op_b, scalars.alpha, a, {b}, scalars.beta, {c}});
}
#endif

template <Scalar T>
Variants gemm_variants(Use<const T> a, Use<const T> b, Use<T> c, typename Gemm<T>::Scalars scalars,
                       const CallersRoutine* routine, Arithmetic arithmetic) {
  if (routine != nullptr) return variants_of(make_task<CallersGemm<T>>(a, b, c, scalars, *routine));
  const Index depth = scalars.op_a == Operation::none ? a.columns : a.rows;
  return variants_by_arithmetic<Gemm<T>, EmulatedGemm<T>>(
      arithmetic, may_gain_from_emulation(c.rows, c.columns, depth), a, b, c, scalars);
}

STARLING_INSTANTIATE(struct Gemm)
STARLING_INSTANTIATE(struct EmulatedGemm)
STARLING_INSTANTIATE_FUNCTION(gemm_variants)

}  // namespace starling::codelets
