#include "codelets/multigrid/gpu_executor.cuh"
#include "codelets/multigrid/smoothed_aggregation.hpp"

namespace starling::codelets {

template <Scalar T>
void SetUpMultigrid<T>::cuda(Cuda& cuda, SparseView<T> a, MultigridJob<T>* job) {
  if (a.longest_row > GpuExecutor::longest_row) return;
  job->location.kind = MemoryKind::device;
  check(cudaGetDevice(&job->location.device));
  try {
    GpuExecutor on(cuda,
                   [&](Index bytes) { return job->allocate_on_gpu(job->location.device, bytes); });
    smoothed_aggregation(on, csr_over(on, a), *job);
  } catch (const TooLargeForGpu&) {
    job->levels.clear();
  }
}

STARLING_INSTANTIATE_CUDA(SetUpMultigrid)

}  // namespace starling::codelets
