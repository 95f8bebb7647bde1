#include "codelets/copy.hpp"
#include "codelets/kernel_support.cuh"
#include "codelets/spmv.hpp"

namespace starling::codelets {
namespace {

constexpr int entries_per_thread = 8;
constexpr int chunk = block_threads * entries_per_thread;

// q = A·p and pᴴq. A thread block takes a group of rows and streams their entries through shared
// memory, a chunk at a time, so that loads are coalesced whatever the rows' lengths. Then
// 2^log_lanes threads add up each row's products. Bound by reading A once.
template <class D>
__global__ void __launch_bounds__(block_threads)
    multiply(SparseView<D> a, const D* __restrict__ near, int shift, const D* __restrict__ own,
             const CgState* state, D* __restrict__ q, PartialSums* pq, int log_lanes) {
  if (state != nullptr && !state->running) return;
  __shared__ D products[chunk];
  const int thread = threadIdx.x;
  const int lanes = 1 << log_lanes;
  const int lane = thread & (lanes - 1);
  const int group = block_threads >> log_lanes;
  const Index rows = a.rows();
  const auto start_of = [&](Index row) { return __ldg(a.starts.data + min(row, rows)) - a.base; };

  Sums sums;
  for (Index first = Index{blockIdx.x} * group; first < rows; first += Index{gridDim.x} * group) {
    const Index row = first + (thread >> log_lanes);
    const int begin = start_of(row);
    const int end = start_of(row + 1);
    const int group_end = start_of(first + group);
    D sum{};
    for (int from = start_of(first); from < group_end; from += chunk) {
      int columns[entries_per_thread];
      D values[entries_per_thread];
#pragma unroll
      for (int i = 0; i < entries_per_thread; ++i) {
        const int at = from + i * block_threads + thread;
        columns[i] = at < group_end ? a.columns.data[at] : shift;
        values[i] = at < group_end ? a.values.data[at] : D{};
      }
#pragma unroll
      for (int i = 0; i < entries_per_thread; ++i) {
        products[i * block_threads + thread] = values[i] * near[columns[i] - shift];
      }
      __syncthreads();
      for (int at = max(begin - from, 0) + lane; at < min(end - from, chunk); at += lanes) {
        sum = sum + products[at];
      }
      __syncthreads();
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      sum = sum + from_lane(sum, distance);
    }
    if (lane == 0 && row < rows) {
      q[row] = sum;
      sums.first += device_dot(own[row], sum);
    }
  }
  store_block_sums(sums, pq);
}

}  // namespace

template <Scalar T>
void Spmv<T>::cuda(Cuda& cuda, SparseView<T> a, Views<const T> p, View<const CgState> state,
                   View<T> q, View<PartialSums> pq, Reach reach) {
  const auto* near = reinterpret_cast<const Device<T>*>(joined(cuda, p, Copy<T>::cuda));
  // Enough lanes that a group of average rows fills about one chunk.
  int log_lanes = 0;
  while (log_lanes < 5 && a.entries() > (a.rows() * entries_per_thread << log_lanes)) ++log_lanes;
  const SparseView<Device<T>> rows{a.starts, a.columns, on_device(a.values), a.base};
  launch_strided<multiply<Device<T>>>(cuda, a.rows() << log_lanes, rows, near,
                                      narrow(reach.first_column + a.base),
                                      near + (reach.first_row - reach.first_column), state.data,
                                      on_device(q).data, pq.data, log_lanes);
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(Spmv<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
