#include "codelets/inspect_rows.hpp"
#include "codelets/kernel_support.cuh"

namespace starling::codelets {
namespace {

__global__ void clear(Findings* findings) { *findings = {}; }

__device__ void merge(int* least, int value) {
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    value = min(value, __shfl_xor_sync(whole_warp, value, distance));
  }
  if (threadIdx.x % warp_threads == 0 && value != Findings::none) atomicMin(least, value);
}

// A row to a thread, and one atomic a warp for each finding. Bound by memory where rows are short.
template <class Start, class D, class R>
__global__ void inspect(View<const Start> given, View<const std::int32_t> columns, const D* values,
                        BlockPlace place, std::int32_t* starts, R* inverse_diagonal,
                        Findings* findings) {
  Findings found;
  for (Index row = thread_in_grid(); row + 1 < given.rows; row += threads_in_grid()) {
    inspect_row(static_cast<int>(row), given, columns, values, place, starts, inverse_diagonal,
                found, [](D value) { return as_complex(value).real; });
  }
  merge(&findings->bad_start, found.bad_start);
  merge(&findings->bad_column, found.bad_column);
  merge(&findings->zero_diagonal, found.zero_diagonal);
  merge(&findings->first_column, found.first_column);
  merge(&findings->negated_last_column, found.negated_last_column);
}

}  // namespace

template <Scalar T, class Start>
void InspectRows<T, Start>::cuda(Cuda& cuda, View<const Start> given,
                                 View<const std::int32_t> columns, View<const T> values,
                                 View<std::int32_t> starts, View<Real<T>> inverse_diagonal,
                                 View<Findings> findings, BlockPlace place) {
  clear<<<1, 1, 0, cuda.stream()>>>(findings.data);
  launch_strided<inspect<Start, Device<T>, Real<T>>>(cuda, given.rows, given, columns,
                                                     on_device(values).data, place, starts.data,
                                                     inverse_diagonal.data, findings.data);
}

#define INSTANTIATE(T)                             \
  STARLING_CUDA_BODY(InspectRows<T, std::int32_t>) \
  STARLING_CUDA_BODY(InspectRows<T, std::int64_t>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
