#include "codelets/cublas.hpp"
#include "codelets/factor_panel.hpp"
#include "codelets/kernel_support.cuh"
#include "codelets/pivot_records.hpp"

namespace starling::codelets {
namespace {

// cuSOLVER turns a panel that holds a NaN into finite factors, so the first column with an entry
// that is not finite is noted beforehand. A block reads a column. Bound by memory.
template <class D>
__global__ void find_spoilt_column(View<D> panel, unsigned* first_spoilt) {
  bool spoilt = false;
#pragma unroll 8
  for (Index i = threadIdx.x; i < panel.rows; i += block_threads) {
    const auto entry = as_complex(panel(i, blockIdx.x));
    spoilt |= !isfinite(entry.real) | !isfinite(entry.imag);
  }
  if (spoilt) atomicMin(first_spoilt, blockIdx.x);
}

// U's diagonal is NaN from a spoilt column on. In a wide panel, that column may lie beyond it.
template <class D>
__global__ void mark_spoilt(View<D> panel, const unsigned* first_spoilt) {
  const Index i = thread_in_grid();
  const Index count = min(panel.rows, panel.columns);
  if (i < count && *first_spoilt <= i) panel(i, i) = D{NAN};
  if (i == 0 && *first_spoilt >= count && *first_spoilt < panel.columns)
    panel(0, *first_spoilt) = D{NAN};
}

template <Scalar T>
void factor_by_cusolver(Cuda& cuda, View<T> panel, View<Pivot> pivots, Pivoting pivoting) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgetrf_bufferSize(cuda.solver(), cuda.solver_parameters(), panel.rows,
                                    panel.columns, cuda_type<T>, panel.data, panel.ld, cuda_type<T>,
                                    &device_bytes, &host_bytes));
  // The exchanges, cuSOLVER's `info` (the diagonal tells us as much), the spoilt column, and
  // cuSOLVER's workspace.
  constexpr Index header = widest_panel + 32;
  auto* exchanged = cuda.workspace<std::int64_t>(header + divide_up(device_bytes, sizeof(Index)));
  auto* first_spoilt = reinterpret_cast<unsigned*>(exchanged + widest_panel + 1);
  check(cudaMemsetAsync(first_spoilt, 0xff, sizeof *first_spoilt, cuda.stream()));
  find_spoilt_column<<<narrow(panel.columns), block_threads, 0, cuda.stream()>>>(on_device(panel),
                                                                                 first_spoilt);
  std::int64_t* one_based = pivoting == Pivoting::partial ? exchanged : nullptr;
  check(cusolverDnXgetrf(cuda.solver(), cuda.solver_parameters(), panel.rows, panel.columns,
                         cuda_type<T>, panel.data, panel.ld, one_based, cuda_type<T>,
                         exchanged + header, device_bytes,
                         cuda.host().workspace<std::byte>(host_bytes), host_bytes,
                         reinterpret_cast<int*>(exchanged + widest_panel)));
  mark_spoilt<<<narrow(divide_up(pivots.rows, block_threads)), block_threads, 0, cuda.stream()>>>(
      on_device(panel), first_spoilt);
  record_pivots(cuda, panel, one_based, pivots);
}

}  // namespace

template <Scalar T>
void FactorPanel<T>::cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots) {
  factor_by_cusolver(cuda, panel, pivots, Pivoting::partial);
}

template <Scalar T>
void FactorUnpivoted<T>::cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots) {
  factor_by_cusolver(cuda, panel, pivots, Pivoting::none);
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(FactorPanel<T>) STARLING_CUDA_BODY(FactorUnpivoted<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
