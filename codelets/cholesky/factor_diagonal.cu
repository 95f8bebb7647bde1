#include "codelets/cholesky/factor_by_tiles.cuh"
#include "codelets/cholesky/factor_diagonal.hpp"
#include "codelets/support/cublas.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// Looks for NaNs and infinities, since afterwards one cannot be told from a negative pivot. Also
// clears the imaginary parts of the diagonal, which LAPACK ignores. A thread block reads a column.
// Bound by memory.
template <class D>
__global__ void prepare_triangle(View<D> a, Triangle stored, std::int32_t* not_finite) {
  const Index j = blockIdx.x;
  const Index first = stored == Triangle::lower ? j + 1 : 0;
  const Index end = stored == Triangle::lower ? a.rows : j;
  bool is_found = false;
  if (threadIdx.x == 0) {
    if constexpr (!std::floating_point<D>) a(j, j).imag = 0;
    is_found = !isfinite(real_part(a(j, j)));
  }
#pragma unroll 8
  for (Index i = first + threadIdx.x; i < end; i += block_threads) {
    is_found |= !isfinite(size_of_entry(a(i, j)));
  }
  if (is_found) atomicOr(not_finite, 1);
}

// Passes on what was `found`, with cuSOLVER's `info` lowered to the first NaN on the diagonal. One
// thread block, bound by latency.
template <class D>
__global__ void find_unsound_pivot(View<D> a, const CholeskyInfo* found, CholeskyInfo* info) {
  __shared__ int first;
  if (threadIdx.x == 0) first = found->info > 0 ? found->info - 1 : static_cast<int>(a.rows);
  __syncthreads();
  for (Index i = threadIdx.x; i < a.rows; i += block_threads) {
    if (!(as_complex(a(i, i)).real > 0)) atomicMin(&first, static_cast<int>(i));
  }
  __syncthreads();
  if (threadIdx.x == 0) *info = {first < a.rows ? first + 1 : 0, found->not_finite};
}

template <Scalar T>
void factor_by_tiles(Cuda& cuda, View<T> a, View<CholeskyInfo> info, Triangle stored) {
  const Index count = divide_up(a.rows, by_tiles::side);
  int* const counters = cuda.workspace<int>(1 + count);
  check(cudaMemsetAsync(counters, 0, (1 + count) * sizeof(int), cuda.stream()));
  by_tiles::factor<Device<T>>
      <<<narrow(1 + count * (count - 1) / 2), block_threads, 0, cuda.stream()>>>(
          {on_device(a), stored}, {counters, counters + 1}, info.data);
  check(cudaGetLastError());
}

}  // namespace

template <Scalar T>
void FactorDiagonal<T>::cuda(Cuda& cuda, View<T> a, View<CholeskyInfo> info, Triangle stored) {
  // Beyond that, the products take longer than the chain, and cuSOLVER's are faster.
  constexpr Index largest_by_tiles = is_complex<T> ? 1024 : 2048;
  if (a.rows <= largest_by_tiles) return factor_by_tiles(cuda, a, info, stored);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(cuda.solver(), cuda.solver_parameters(), cublas_fill(stored),
                                    a.rows, cuda_type<T>, a.data, a.ld, cuda_type<T>, &device_bytes,
                                    &host_bytes));
  // `info` may lie across the bus, where cuSOLVER's many kernels would each wait for it.
  const Index solvers_bytes = round_up(static_cast<Index>(device_bytes), sizeof(CholeskyInfo));
  std::byte* const room = cuda.workspace<std::byte>(solvers_bytes + Index{sizeof(CholeskyInfo)});
  auto* const found = reinterpret_cast<CholeskyInfo*>(room + solvers_bytes);
  check(cudaMemsetAsync(found, 0, sizeof(CholeskyInfo), cuda.stream()));
  prepare_triangle<<<narrow(a.columns), block_threads, 0, cuda.stream()>>>(on_device(a), stored,
                                                                           &found->not_finite);
  check(cusolverDnXpotrf(cuda.solver(), cuda.solver_parameters(), cublas_fill(stored), a.rows,
                         cuda_type<T>, a.data, a.ld, cuda_type<T>, room, device_bytes,
                         cuda.host().workspace<std::byte>(host_bytes), host_bytes, &found->info));
  find_unsound_pivot<<<1, block_threads, 0, cuda.stream()>>>(on_device(a), found, info.data);
  check(cudaGetLastError());
}

STARLING_INSTANTIATE_CUDA(FactorDiagonal)

}  // namespace starling::codelets
