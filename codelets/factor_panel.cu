#include "codelets/cublas.hpp"
#include "codelets/factor_panel.hpp"
#include "codelets/kernel_support.cuh"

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

// Turns LAPACK's exchanges into `Pivot`s. A thread follows its two rows back through all exchanges,
// which every block holds in shared memory. Bound by that chain: a few cycles a column.
template <class D>
__global__ void record_pivots(View<D> panel, const std::int64_t* one_based,
                              const unsigned* first_spoilt, View<Pivot> pivots) {
  __shared__ int exchanged[widest_panel];
  const int count = static_cast<int>(pivots.rows);
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    // A search among NaNs may stray.
    exchanged[i] = static_cast<int>(min(max(one_based[i] - 1, Index{i}), panel.rows - 1));
  }
  __syncthreads();
  const int i = static_cast<int>(thread_in_grid());
  if (i >= count) return;
  int upper = i;
  int lower = exchanged[i];
#pragma unroll 8
  for (int step = count - 1; step >= 0; --step) {
    const int other = exchanged[step];
    upper = upper == step ? other : upper == other ? step : upper;
    lower = lower == step ? other : lower == other ? step : lower;
  }
  // U's diagonal is NaN from a spoilt column on. In a wide panel, that column may lie beyond it.
  if (*first_spoilt <= i) panel(i, i) = D{NAN};
  if (i == 0 && *first_spoilt >= count && *first_spoilt < panel.columns)
    panel(0, *first_spoilt) = D{NAN};
  pivots.data[i] = {exchanged[i], upper, lower, is_zero(panel(i, i))};
}

}  // namespace

template <Scalar T>
void FactorPanel<T>::cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots) {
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
  check(cusolverDnXgetrf(cuda.solver(), cuda.solver_parameters(), panel.rows, panel.columns,
                         cuda_type<T>, panel.data, panel.ld, exchanged, cuda_type<T>,
                         exchanged + header, device_bytes,
                         cuda.host().workspace<std::byte>(host_bytes), host_bytes,
                         reinterpret_cast<int*>(exchanged + widest_panel)));
  constexpr int threads = 128;
  record_pivots<<<narrow(divide_up(pivots.rows, threads)), threads, 0, cuda.stream()>>>(
      on_device(panel), exchanged, first_spoilt, pivots);
  check(cudaGetLastError());
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(FactorPanel<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
