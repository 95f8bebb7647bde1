#include "codelets/krylov/all_steps.hpp"
#include "codelets/krylov/product_step.hpp"
#include "codelets/krylov/step_frame.cuh"
#include "codelets/sparse/spmm.hpp"
#include "codelets/support/cublas.hpp"
#include "codelets/support/joined.hpp"

namespace starling::codelets {
namespace {

constexpr int entries_per_thread = 8;
constexpr int warp_chunk = warp_threads * entries_per_thread;

// A's entries are the first to leave the L2 cache, where the vectors then stay between steps.
template <class D>
__device__ D load_once(const D* at) {
  if constexpr (std::is_arithmetic_v<D>) {
    return __ldcs(at);
  } else {
    using Pair = std::conditional_t<sizeof(D) == sizeof(float2), float2, double2>;
    const Pair pair = __ldcs(reinterpret_cast<const Pair*>(at));
    return {pair.x, pair.y};
  }
}

template <class D>
struct RowsTimesVector {
  SparseView<D> a;
  const D* near;
  int shift;  ///< The column index of `near[0]`.
  int log_lanes;
  const D* products;  ///< If another kernel has made them.
};

// Left to itself, the compiler may save registers for one more block, and then keeps fewer loads in
// flight. 0 leaves the choice to it.
template <class D>
constexpr int resident_blocks =
#if __CUDA_ARCH__ >= 800
    std::is_same_v<D, double> ? 5 : 0;
#else
    0;
#endif

// A·v and the step that uses it. A warp takes a group of rows and streams their entries through
// shared memory, a chunk at a time, so that loads are coalesced whatever the rows' lengths. Then
// 2^log_lanes threads add up each row's products. Bound by reading A once.
template <template <class> class Step, class D>
__global__ void __launch_bounds__(block_threads, resident_blocks<D>)
    step_rows(RowsTimesVector<D> job, Step<D> step, Index rows,
              StepFrame<typename Step<D>::Scalars> frame) {
  if (!frame.enter()) return;
  const typename Step<D>::Known known(*frame.state, frame.control);
  Sums sums;
  if (job.products != nullptr) {
    for (Index i = thread_in_grid(); i < rows; i += threads_in_grid()) {
      step(i, job.products[i], known, sums);
    }
    return frame.leave(sums);
  }

  __shared__ D chunks[block_threads / warp_threads][warp_chunk];
  D* const chunk = chunks[threadIdx.x / warp_threads];
  const SparseView<D>& a = job.a;
  const int thread = threadIdx.x % warp_threads;
  const int lanes = 1 << job.log_lanes;
  const int lane = thread & (lanes - 1);
  const Index stride = threads_in_grid() >> job.log_lanes;
  const auto start_of = [&](Index row) { return a.starts.data[min(row, rows)] - a.base; };

  Index row = thread_in_grid() >> job.log_lanes;
  int next_begin = start_of(row);
  int next_end = start_of(row + 1);
  for (; row - (thread >> job.log_lanes) < rows; row += stride) {
    const int begin = next_begin;
    const int end = next_end;
    next_begin = start_of(row + stride);
    next_end = start_of(row + stride + 1);
    const int group_end = __shfl_sync(whole_warp, end, warp_threads - 1);
    D sum{};
    for (int from = __shfl_sync(whole_warp, begin, 0); from < group_end; from += warp_chunk) {
      int columns[entries_per_thread];
      D values[entries_per_thread];
#pragma unroll
      for (int i = 0; i < entries_per_thread; ++i) {
        const int at = from + i * warp_threads + thread;
        columns[i] = at < group_end ? load_once(a.columns.data + at) : job.shift;
        values[i] = at < group_end ? load_once(a.values.data + at) : D{};
      }
#pragma unroll
      for (int i = 0; i < entries_per_thread; ++i) {
        values[i] = values[i] * job.near[columns[i] - job.shift];
      }
#pragma unroll
      for (int i = 0; i < entries_per_thread; ++i) chunk[i * warp_threads + thread] = values[i];
      __syncwarp();
      for (int at = max(begin - from, 0) + lane; at < min(end - from, warp_chunk); at += lanes) {
        sum = sum + chunk[at];
      }
      __syncwarp();
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      sum = sum + from_lane(sum, distance);
    }
    if (lane == 0 && row < rows) step(row, sum, known, sums);
  }
  frame.leave(sums);
}

template <Scalar T>
RowsTimesVector<Device<T>> set_up_product(Cuda& cuda, SparseView<T> sparse, View<const T> dense,
                                          Views<const T> v, Index first_column) {
  if (!is_given(sparse) && dense.rows == 0) return {.products = on_device(v.front()).data};
  const Index made_first = dense.rows > 0            ? dense.rows
                           : has_uneven_rows(sparse) ? sparse.rows()
                                                     : 0;
  const Index needed = made_first + (adjoin(v) ? 0 : total_rows(v));
  T* const room = needed > 0 ? cuda.outer_workspace<T>(needed) : nullptr;
  const T* const whole = joined(cuda, v, room + made_first, Copy<T>::cuda);
  if (dense.rows > 0) {
    Cublas<T>::gemv(cuda, Operation::none, dense, whole, room);
  } else if (made_first > 0) {
    Spmm<T>::cuda(cuda, sparse, view(whole, total_rows(v), 1), view(room, made_first, 1), 1, 0);
  }
  if (made_first > 0) return {.products = reinterpret_cast<const Device<T>*>(room)};

  // Enough lanes that a group of average rows fills about one chunk.
  int log_lanes = 0;
  while (log_lanes < 5 && sparse.entries() > (sparse.rows() * entries_per_thread << log_lanes)) {
    ++log_lanes;
  }
  return {{sparse.starts, sparse.columns, on_device(sparse.values), sparse.base},
          reinterpret_cast<const Device<T>*>(whole),
          narrow(first_column + sparse.base),
          log_lanes};
}

}  // namespace

template <template <class> class Step, Scalar T>
void ProductStep<Step, T>::cuda(Cuda& cuda, SparseView<T> sparse, View<const T> dense,
                                Views<const T> v, Index first_column, Views<T> vectors,
                                View<KrylovState> state, View<PartialSums> sums,
                                StepControl control, double /*passes*/) {
  const Index rows = product_rows(sparse, dense, v);
  const auto job = set_up_product(cuda, sparse, dense, v, first_column);
  launch_step<step_rows<Step, Device<T>>>(
      cuda, rows << job.log_lanes, job, make_step<Step, Device<T>>(vectors), rows,
      StepFrame<typename Step<T>::Scalars>{control, state.data, sums.data, cuda.pulse()});
}

#define PRODUCT_STEP(Step, T) STARLING_CUDA_BODY(ProductStep<Step, T>)
#define INSTANTIATE(T) STARLING_FOR_EACH_STEP(STARLING_SKIP_STEP, PRODUCT_STEP, T)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
