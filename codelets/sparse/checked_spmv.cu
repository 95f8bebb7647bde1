// The row starts are checked first, which reads little. The product checks each column as it uses
// it, and saves each entry of y that it overwrites. If a column was bad, its last kernel restores
// them.
#include "codelets/sparse/checked_spmv.hpp"
#include "codelets/sparse/spmm_vector.cuh"

namespace starling::codelets {
namespace {

/// Each thread block that checks row starts has a verdict of its own, so nothing needs clearing.
struct Verdicts {
  static constexpr int blocks = 4 * warp_threads;

  int4 starts[warp_threads];
  int columns;

  /// For a whole warp.
  __device__ RowStarts worst_starts() const {
    const int4 some = __ldcg(starts + lane_in_warp());
    const auto worst = static_cast<RowStarts>(max(max(some.x, some.y), max(some.z, some.w)));
    if (__any_sync(whole_warp, worst == RowStarts::bad)) return RowStarts::bad;
    return __any_sync(whole_warp, worst == RowStarts::uneven) ? RowStarts::uneven : RowStarts::even;
  }
};

/// See `Unguarded`.
template <class D>
struct IndexGuard {
  Verdicts* verdicts;
  D* saved;
  unsigned columns;
  int* is_bad;

  __device__ RowStarts starts() const {
    wait_for_earlier_kernel();
    return verdicts->worst_starts();
  }
  /// Negative for one that is out of range.
  __device__ int checked(int column) const {
    if (static_cast<unsigned>(column) < columns) return column;
    verdicts->columns = 1;
    return -1;
  }
  __device__ D old(const D* y, Weights<D> /*weights*/) const { return load_streaming(y); }
  __device__ D keep(int row, D entry, Weights<D> weights) const {
    store_streaming(saved + row, entry);
    return is_zero(weights.beta) ? D{} : entry;
  }
  __device__ bool undo_if_bad(View<D> y) const {
    const bool has_bad_column = __ldcg(&verdicts->columns) != 0;
    if (thread_in_grid() < warp_threads) {
      const bool has_bad_start = verdicts->worst_starts() == RowStarts::bad;
      if (thread_in_grid() == 0) *is_bad = has_bad_column || has_bad_start ? 1 : 0;
    }
    for (Index i = thread_in_grid(); has_bad_column && i < y.rows; i += threads_in_grid())
      y.data[i] = load_coherent(saved + i);
    return has_bad_column;
  }
};

// A start to a thread. Unless `narrowed` is null, it gets them in 32 bits. Bound by memory.
template <class Start>
__global__ void __launch_bounds__(1024)
    check_starts(View<const Start> starts, Index first, Index last,
                 std::int32_t* __restrict__ narrowed, Verdicts* verdicts) {
  admit_next_kernel();
  // Near the mean, and well under a warp's least share.
  const Index longest_even = min((last - first) / (starts.rows - 1) * 5 / 4 + 2, Index{64});
  bool is_bad = false;
  bool is_long = false;
#pragma unroll 8
  for (Index i = thread_in_grid(); i + 1 < starts.rows; i += threads_in_grid()) {
    const Start begin = __ldg(starts.data + i);
    const Start end = __ldg(starts.data + i + 1);
    is_bad |= end < begin;
    is_long |= std::uint64_t(end) - std::uint64_t(begin) > std::uint64_t(longest_even);
    if (narrowed != nullptr) narrowed[i + 1] = static_cast<std::int32_t>(end);
  }
  if (thread_in_grid() == 0) {
    is_bad |= starts.data[0] != first || starts.data[starts.rows - 1] != last;
    if (narrowed != nullptr) narrowed[0] = static_cast<std::int32_t>(first);
    verdicts->columns = 0;
  }
  const RowStarts verdict = __syncthreads_or(is_bad)    ? RowStarts::bad
                            : __syncthreads_or(is_long) ? RowStarts::uneven
                                                        : RowStarts::even;
  if (threadIdx.x == 0) reinterpret_cast<RowStarts*>(verdicts->starts)[blockIdx.x] = verdict;
}

}  // namespace

template <Scalar T, class Start>
void CheckedSpmv<T, Start>::cuda(Cuda& cuda, View<const Start> starts,
                                 View<const std::int32_t> columns, View<const T> values,
                                 View<const T> x, View<T> y, View<std::int32_t> is_bad, T alpha,
                                 T beta, int base) {
  using D = Device<T>;
  constexpr bool is_wide = sizeof(Start) > sizeof(std::int32_t);
  const PathProduct<D, IndexGuard<D>> along_path(cuda, y.rows, values.rows);
  const Index entries = along_path.room() + y.rows;
  auto* const verdicts = reinterpret_cast<Verdicts*>(cuda.workspace<std::byte>(
      sizeof(Verdicts) + entries * sizeof(D) + (is_wide ? starts.rows * sizeof(std::int32_t) : 0)));
  D* const room = reinterpret_cast<D*>(verdicts + 1);
  D* const saved = room + along_path.room();
  auto* const narrowed = is_wide ? reinterpret_cast<std::int32_t*>(room + entries) : nullptr;

  check_starts<<<Verdicts::blocks, 1024, 0, cuda.stream()>>>(starts, base, values.rows + base,
                                                             narrowed, verdicts);
  check(cudaGetLastError());
  const ProductRows<D> rows{
      .starts = is_wide ? narrowed : reinterpret_cast<const std::int32_t*>(starts.data),
      .columns = columns.data,
      .values = on_device(values).data,
      .rows = narrow(y.rows),
      .entries = narrow(values.rows),
      .base = base,
      .origin = base};
  along_path.run(rows, on_device(x).data, on_device(y).data, {on_device(alpha), on_device(beta)},
                 room, {verdicts, saved, static_cast<unsigned>(x.rows), is_bad.data});
}

#define INSTANTIATE(T)                             \
  STARLING_CUDA_BODY(CheckedSpmv<T, std::int32_t>) \
  STARLING_CUDA_BODY(CheckedSpmv<T, std::int64_t>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
