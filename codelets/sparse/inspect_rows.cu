#include "codelets/sparse/inspect_rows.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

__global__ void clear(Findings* findings) { *findings = {}; }

__device__ void merge(int* least, int value) {
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    value = min(value, __shfl_xor_sync(whole_warp, value, distance));
  }
  // Atomics on one word take turns, and most would change nothing.
  if (threadIdx.x % warp_threads == 0 && value < __ldcg(least)) atomicMin(least, value);
}

__device__ void merge(Findings* all, const Findings& own) {
  merge(&all->bad_start, own.bad_start);
  merge(&all->bad_entry, own.bad_entry);
  merge(&all->zero_diagonal, own.zero_diagonal);
  merge(&all->first_column, own.first_column);
  merge(&all->negated_last_column, own.negated_last_column);
  merge(&all->negated_longest_row, own.negated_longest_row);
  merge(&all->least_exponent, own.least_exponent);
  merge(&all->negated_greatest_exponent, own.negated_greatest_exponent);
  merge(&all->least_diagonal_exponent, own.least_diagonal_exponent);
  merge(&all->empty_row, own.empty_row);
  merge(&all->left_of_diagonal, own.left_of_diagonal);
  merge(&all->right_of_diagonal, own.right_of_diagonal);
  merge(&all->least_margin_exponent, own.least_margin_exponent);
}

// Every thread of the warp brings a part of one row, and gets the whole.
template <class D>
__device__ RowSummary<D> across_warp(RowSummary<D> part) {
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    part.diagonal = part.diagonal + from_lane(part.diagonal, distance);
    part.largest = fmax(part.largest, from_lane(part.largest, distance));
    part.others += from_lane(part.others, distance);
  }
  part.has_left = __any_sync(whole_warp, part.has_left);
  part.has_right = __any_sync(whole_warp, part.has_right);
  return part;
}

// An entry to a thread, and then a row to a thread, though the whole warp surveys a long row. At
// most one atomic a warp for each finding. Bound by reading the indices, and for a solver the
// values.
template <class Start, class D>
__global__ void inspect(Inspection<Start, D> block, RowScales<D> scales, Findings* findings) {
  constexpr int long_row = 64;
  const int lane = threadIdx.x % warp_threads;
  const Index rows = block.given.rows - 1;
  Findings found;
#pragma unroll 4
  for (Index at = thread_in_grid(); at < block.columns.rows; at += threads_in_grid()) {
    block.check_entry(at, found);
  }
  for (Index row = thread_in_grid(); row - lane < rows; row += threads_in_grid()) {
    typename Inspection<Start, D>::Entries own;
    if (row < rows) own = block.check_row(row, found);
    if (scales.inverse_sizes == nullptr) continue;
    const bool is_long = own.end - own.begin > long_row;
    RowSummary<D> summary = is_long ? RowSummary<D>{} : block.summarize(row, own);
    for (unsigned left = __ballot_sync(whole_warp, is_long); left != 0; left &= left - 1) {
      const int owner = __ffs(left) - 1;
      const int begin = __shfl_sync(whole_warp, own.begin, owner);
      const int end = __shfl_sync(whole_warp, own.end, owner);
      const RowSummary<D> whole =
          across_warp(block.summarize(row - lane + owner, {begin + lane, end}, warp_threads));
      if (lane == owner) summary = whole;
    }
    if (row < rows) scales.record(row, summary, found);
  }
  merge(findings, found);
}

// A row to a thread. Bound by the latency of its loads, of which 16 are in flight.
template <class D>
__global__ void survey_dense(View<const D> a, RowScales<D> scales, Findings* findings,
                             Index first_row) {
  Findings found;
  for (Index i = thread_in_grid(); i < a.rows; i += threads_in_grid()) {
    RowSummary<D> summary;
#pragma unroll 16
    for (Index j = 0; j < a.columns; ++j) summary.include(a(i, j), j - first_row - i);
    scales.record(i, summary, found);
  }
  merge(findings, found);
}

template <Scalar T>
RowScales<Device<T>> scales_on_device(View<T> inverse_diagonal, View<T> inverse_sizes) {
  return {on_device(inverse_diagonal).data, on_device(inverse_sizes).data};
}

}  // namespace

template <Scalar T, class Start>
void InspectRows<T, Start>::cuda(Cuda& cuda, View<const Start> given,
                                 View<const std::int32_t> columns, View<const T> values,
                                 View<std::int32_t> starts, View<T> inverse_diagonal,
                                 View<T> inverse_sizes, View<Findings> findings, BlockPlace place) {
  clear<<<1, 1, 0, cuda.stream()>>>(findings.data);
  launch_strided<inspect<Start, Device<T>>>(
      cuda, std::max(given.rows, columns.rows / 4),
      Inspection<Start, Device<T>>{given, columns, on_device(values).data, starts.data, place},
      scales_on_device(inverse_diagonal, inverse_sizes), findings.data);
}

template <Scalar T>
void InspectDense<T>::cuda(Cuda& cuda, View<const T> a, View<T> inverse_diagonal,
                           View<T> inverse_sizes, View<Findings> findings, Index first_row) {
  clear<<<1, 1, 0, cuda.stream()>>>(findings.data);
  launch_strided<survey_dense<Device<T>>>(cuda, a.rows, on_device(a),
                                          scales_on_device(inverse_diagonal, inverse_sizes),
                                          findings.data, first_row);
}

#define INSTANTIATE(T)                             \
  STARLING_CUDA_BODY(InspectRows<T, std::int32_t>) \
  STARLING_CUDA_BODY(InspectRows<T, std::int64_t>) \
  STARLING_CUDA_BODY(InspectDense<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
