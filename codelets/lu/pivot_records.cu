#include "codelets/lu/pivot_records.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// Turns LAPACK's exchanges into `Pivot`s. A thread follows its two rows back through all exchanges,
// which every block holds in shared memory. Bound by that chain: a few cycles a column.
template <class D>
__global__ void follow_exchanges(View<D> panel, const std::int64_t* one_based, View<Pivot> pivots) {
  __shared__ int exchanged[widest_panel];
  const int count = static_cast<int>(pivots.rows);
  const int i = static_cast<int>(thread_in_grid());
  if (one_based == nullptr) {
    if (i < count) pivots.data[i] = Pivot::in_place(i, panel(i, i));
    return;
  }
  for (int j = threadIdx.x; j < count; j += blockDim.x) {
    // A search among NaNs may stray.
    exchanged[j] = static_cast<int>(min(max(one_based[j] - 1, Index{j}), panel.rows - 1));
  }
  __syncthreads();
  if (i >= count) return;
  int upper = i;
  int lower = exchanged[i];
#pragma unroll 8
  for (int step = count - 1; step >= 0; --step) {
    const int other = exchanged[step];
    upper = upper == step ? other : upper == other ? step : upper;
    lower = lower == step ? other : lower == other ? step : lower;
  }
  const Pivot found = Pivot::in_place(i, panel(i, i));
  pivots.data[i] = {exchanged[i], upper, lower, found.flaws, found.size};
}

// An entry to a thread. Bound by memory.
template <class D>
__global__ void flag_non_finite(View<const D> a, Pivot* record) {
  bool is_found = false;
  for_each_entry(a.rows, a.columns,
                 [&](Index i, Index j) { is_found |= !isfinite(size_of_entry(a(i, j))); });
  if (is_found) atomicOr(&record->flaws, Pivot::not_finite);
}

}  // namespace

template <Scalar T>
void NoteNonFinite<T>::cuda(Cuda& cuda, View<const T> a, View<Pivot> pivots) {
  launch_strided<flag_non_finite<Device<T>>>(cuda, a.rows * a.columns, on_device(a), pivots.data);
}

template <Scalar T>
void record_pivots(Cuda& cuda, View<T> panel, const std::int64_t* one_based, View<Pivot> pivots) {
  constexpr int threads = 128;
  follow_exchanges<<<narrow(divide_up(pivots.rows, threads)), threads, 0, cuda.stream()>>>(
      on_device(panel), one_based, pivots);
  check(cudaGetLastError());
}

#define INSTANTIATE(T)                                                           \
  template void record_pivots(Cuda&, View<T>, const std::int64_t*, View<Pivot>); \
  STARLING_CUDA_BODY(NoteNonFinite<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
