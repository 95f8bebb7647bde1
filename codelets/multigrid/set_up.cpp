#include "codelets/multigrid/host_executor.hpp"
#include "codelets/multigrid/smoothed_aggregation.hpp"

namespace starling::codelets {

template <Scalar T>
void SetUpMultigrid<T>::cpu(Cpu& /*cpu*/, SparseView<T> a, MultigridJob<T>* job) {
  HostExecutor on(job->team);
  job->location = {};
  smoothed_aggregation(on, csr_over(on, a), *job);
}

STARLING_INSTANTIATE(struct SetUpMultigrid)

}  // namespace starling::codelets
