#include "codelets/cg_direction.hpp"
#include "codelets/kernel_support.cuh"

namespace starling::codelets {
namespace {

// The step and the new direction, an entry to a thread. Bound by five or six passes over memory.
template <class D, class R>
__global__ void __launch_bounds__(block_threads)
    direction(const D* __restrict__ r, const R* __restrict__ inverse_diagonal, const CgState* state,
              D* __restrict__ p, D* __restrict__ x, Index rows) {
  if (x != nullptr && !state->stepping) return;
  const R step = static_cast<R>(state->alpha / state->scale);
  const R beta = static_cast<R>(state->beta);
  for (Index i = thread_in_grid(); i < rows; i += threads_in_grid()) {
    const D z = inverse_diagonal != nullptr ? inverse_diagonal[i] * r[i] : r[i];
    if (x == nullptr) {
      p[i] = z;
    } else {
      const D old = p[i];
      x[i] = x[i] + step * old;
      p[i] = z + beta * old;
    }
  }
}

}  // namespace

template <Scalar T>
void CgDirection<T>::cuda(Cuda& cuda, View<const T> r, View<const Real<T>> inverse_diagonal,
                          View<const CgState> state, View<T> p, View<T> x) {
  launch_strided<direction<Device<T>, Real<T>>>(cuda, r.rows, on_device(r).data,
                                                inverse_diagonal.data, state.data,
                                                on_device(p).data, on_device(x).data, r.rows);
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(CgDirection<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
