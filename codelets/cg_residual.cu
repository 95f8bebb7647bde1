#include "codelets/cg_residual.hpp"
#include "codelets/kernel_support.cuh"

namespace starling::codelets {
namespace {

// The residual and its two sums, an entry to a thread. Bound by three or four passes over memory.
template <class D, class R>
__global__ void __launch_bounds__(block_threads)
    residual(const D* __restrict__ b, const D* __restrict__ q,
             const R* __restrict__ inverse_diagonal, const CgState* state, D* __restrict__ r,
             Index rows, PartialSums* partial) {
  if (b == nullptr && !state->stepping) return;
  const R scale = static_cast<R>(state->scale);
  const R alpha = static_cast<R>(state->alpha);
  Sums sums;
  for (Index i = thread_in_grid(); i < rows; i += threads_in_grid()) {
    const D product = q != nullptr ? q[i] : D{};
    const R weight = inverse_diagonal != nullptr ? inverse_diagonal[i] : 1;
    const D value = b != nullptr ? scale * (b[i] - product) : r[i] - alpha * product;
    r[i] = value;
    const double square = device_dot(value, value);
    sums.first += square;
    sums.second += square * weight;
  }
  store_block_sums(sums, partial);
}

}  // namespace

template <Scalar T>
void CgResidual<T>::cuda(Cuda& cuda, View<const T> b, View<const T> q,
                         View<const Real<T>> inverse_diagonal, View<const CgState> state, View<T> r,
                         View<PartialSums> sums) {
  launch_strided<residual<Device<T>, Real<T>>>(cuda, r.rows, on_device(b).data, on_device(q).data,
                                               inverse_diagonal.data, state.data, on_device(r).data,
                                               r.rows, sums.data);
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(CgResidual<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
