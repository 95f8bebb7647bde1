#include "codelets/krylov/gram_schmidt.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

/// The most columns of Q that one launch takes. A thread keeps a row of them in registers.
template <class D>
constexpr int fused_columns = sizeof(D) > sizeof(double) ? 16 : 32;

// w −= Q·h, and this thread block's terms of Qᴴ·w. A thread takes whole rows, so Q is read once for
// both. Either `h` or `terms` may be null. Bound by reading Q.
template <class D, int Columns>
__global__ void __launch_bounds__(block_threads)
    project_rows(View<const D> q, const D* h, D* w, D* terms, const KrylovState* state, Gate gate) {
  if (!state->allows(gate)) return;
  __shared__ D factors[Columns];
  __shared__ D of_warp[block_threads / warp_threads][Columns];
  const D factor = h != nullptr && threadIdx.x < q.columns ? h[threadIdx.x] : D{};
  if (threadIdx.x < Columns) factors[threadIdx.x] = factor;
  if (!__syncthreads_or(!is_zero(factor) || terms != nullptr)) return;

  D sums[Columns]{};
  for (Index i = thread_in_grid(); i < q.rows; i += threads_in_grid()) {
    D row[Columns];
#pragma unroll
    for (int j = 0; j < Columns; ++j) row[j] = j < q.columns ? q(i, j) : D{};
    D value = w[i];
    if (h != nullptr) {
#pragma unroll
      for (int j = 0; j < Columns; ++j) value = value - row[j] * factors[j];
      w[i] = value;
    }
#pragma unroll
    for (int j = 0; j < Columns; ++j) sums[j] = sums[j] + conjugate(row[j]) * value;
  }
  if (terms == nullptr) return;

#pragma unroll
  for (int j = 0; j < Columns; ++j) {
    for (int distance = warp_threads / 2; distance > 0; distance /= 2)
      sums[j] = sums[j] + from_lane(sums[j], distance);
    if (threadIdx.x % warp_threads == 0) of_warp[threadIdx.x / warp_threads][j] = sums[j];
  }
  __syncthreads();
  if (threadIdx.x >= q.columns) return;
  D sum{};
  for (const auto& warp : of_warp) sum = sum + warp[threadIdx.x];
  terms[threadIdx.x * gridDim.x + blockIdx.x] = sum;
}

// A warp adds up one column's terms, in a fixed order. Bound by latency.
template <class D>
__global__ void add_projections(const D* terms, unsigned count, D* parts, const KrylovState* state,
                                Gate gate) {
  D sum{};
  if (state->allows(gate)) {
#pragma unroll 8
    for (unsigned k = threadIdx.x; k < count; k += warp_threads)
      sum = sum + terms[blockIdx.x * count + k];
  }
  for (int distance = warp_threads / 2; distance > 0; distance /= 2)
    sum = sum + from_lane(sum, distance);
  if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}

/// With the smallest kernel that holds Q's columns, since more of its threads are resident.
template <class D, int Columns = fused_columns<D>>
void project_columns(Cuda& cuda, View<const D> q, const D* h, D* w, D* parts,
                     const KrylovState* state, Gate gate) {
  if constexpr (Columns > 8) {
    if (q.columns <= Columns / 2)
      return project_columns<D, Columns / 2>(cuda, q, h, w, parts, state, gate);
  }
  const unsigned blocks = strided_blocks<project_rows<D, Columns>>(cuda, q.rows);
  D* const terms = parts != nullptr ? cuda.workspace<D>(blocks * q.columns) : nullptr;
  project_rows<D, Columns>
      <<<blocks, block_threads, 0, cuda.stream()>>>(q, h, w, terms, state, gate);
  if (parts != nullptr) {
    add_projections<<<narrow(q.columns), warp_threads, 0, cuda.stream()>>>(terms, blocks, parts,
                                                                           state, gate);
  }
  check(cudaGetLastError());
}

}  // namespace

// Of a wider Q, all but the last columns are read twice.
template <Scalar T>
void GramSchmidt<T>::cuda(Cuda& cuda, View<const T> q, View<const T> h, View<T> w, View<T> parts,
                          View<const KrylovState> state, Gate gate) {
  constexpr Index step = fused_columns<Device<T>>;
  const auto project = [&](Index first, bool subtracts, bool sums) {
    if (!subtracts && !sums) return;
    project_columns(cuda, on_device(q.block(0, first, q.rows, std::min(step, q.columns - first))),
                    subtracts ? on_device(h).data + first : nullptr, on_device(w).data,
                    sums ? on_device(parts).data + first : nullptr, state.data, gate);
  };
  const Index last = (q.columns - 1) / step * step;
  for (Index first = 0; first < last; first += step) project(first, h.rows > 0, false);
  project(last, h.rows > 0, parts.rows > 0);
  for (Index first = 0; first < last; first += step) project(first, false, parts.rows > 0);
}

STARLING_INSTANTIATE_CUDA(GramSchmidt)

}  // namespace starling::codelets
