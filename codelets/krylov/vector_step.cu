#include "codelets/krylov/all_steps.hpp"
#include "codelets/krylov/step_frame.cuh"
#include "codelets/krylov/vector_step.hpp"

namespace starling::codelets {
namespace {

// One step, an entry to a thread. Bound by its passes over memory.
template <template <class> class Step, class D>
__global__ void __launch_bounds__(block_threads)
    step_entries(Step<D> step, Index rows, StepFrame<typename Step<D>::Scalars> frame) {
  if (!frame.enter()) return;
  const typename Step<D>::Known known(*frame.state, frame.control);
  Sums sums;
  for (Index i = thread_in_grid(); i < rows; i += threads_in_grid()) step(i, known, sums);
  frame.leave(sums);
}

}  // namespace

template <template <class> class Step, Scalar T>
void VectorStep<Step, T>::cuda(Cuda& cuda, Views<T> vectors, View<KrylovState> state,
                               View<PartialSums> sums, StepControl control, Index rows,
                               double /*passes*/) {
  launch_step<step_entries<Step, Device<T>>>(
      cuda, rows, make_step<Step, Device<T>>(vectors), rows,
      StepFrame<typename Step<T>::Scalars>{control, state.data, sums.data, cuda.pulse()});
}

#define VECTOR_STEP(Step, T) STARLING_CUDA_BODY(VectorStep<Step, T>)
#define INSTANTIATE(T) STARLING_FOR_EACH_STEP(VECTOR_STEP, STARLING_SKIP_STEP, T)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
