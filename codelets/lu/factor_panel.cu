#include <limits>

#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/pivot_records.hpp"
#include "codelets/support/cublas.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// Readies a panel for cuSOLVER, which has two faults. A block takes a column. Bound by memory.
//
// It turns a panel that holds a NaN into finite factors, so the first column with an entry that is
// not finite is noted.
//
// It multiplies by a pivot's reciprocal, which overflows if the pivot is subnormal. Such a pivot
// may arise from ordinary entries, so every column is raised by 2^digits, which makes any pivot
// normal that would not have been zero. That changes no exchange, no entry of L and no digit of U.
// A column near overflow is raised less, so that it can still grow until no digit would be right.
template <class D, class R>
__global__ void raise_columns(View<D> panel, R* inverse_scales, unsigned* first_spoilt) {
  constexpr int digits = std::numeric_limits<R>::digits;
  constexpr int ceiling = std::numeric_limits<R>::max_exponent - digits;
  __shared__ int highest;
  if (threadIdx.x == 0) highest = 0;
  __syncthreads();

  bool spoilt = false;
  R largest = 0;
#pragma unroll 8
  for (Index i = threadIdx.x; i < panel.rows; i += block_threads) {
    const auto entry = as_complex(panel(i, blockIdx.x));
    spoilt |= !isfinite(entry.real) | !isfinite(entry.imag);
    largest = fmax(largest, fmax(fabs(entry.real), fabs(entry.imag)));
  }
  if (spoilt) atomicMin(first_spoilt, blockIdx.x);
  int exponent = ceiling;
  if (!spoilt) frexp(largest, &exponent);
  if (exponent > ceiling - digits) atomicMax(&highest, exponent);
  __syncthreads();

  const int shift = min(max(ceiling - highest, 0), digits);
  if (threadIdx.x == 0) inverse_scales[blockIdx.x] = ldexp(R{1}, -shift);
  const R scale = ldexp(R{1}, shift);
#pragma unroll 8
  for (Index i = threadIdx.x; i < panel.rows; i += block_threads) {
    panel(i, blockIdx.x) = scale * panel(i, blockIdx.x);
  }
}

// Undoes that in U. A block takes a column.
template <class D, class R>
__global__ void lower_upper_triangle(View<D> panel, const R* inverse_scales) {
  const Index rows = min(panel.rows, Index{blockIdx.x} + 1);
  const R scale = inverse_scales[blockIdx.x];
#pragma unroll 8
  for (Index i = threadIdx.x; i < rows; i += block_threads) {
    panel(i, blockIdx.x) = scale * panel(i, blockIdx.x);
  }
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

}  // namespace

template <Scalar T>
void factor_by_cusolver(Cuda& cuda, View<T> panel, View<Pivot> pivots, Pivoting pivoting) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgetrf_bufferSize(cuda.solver(), cuda.solver_parameters(), panel.rows,
                                    panel.columns, cuda_type<T>, panel.data, panel.ld, cuda_type<T>,
                                    &device_bytes, &host_bytes));
  // The exchanges, cuSOLVER's `info` (the diagonal tells us as much), the spoilt column, the
  // columns' scales, and cuSOLVER's workspace, which stays aligned to 256 bytes.
  constexpr Index first_scale = widest_panel + 32;
  const Index header = first_scale + round_up(panel.columns, 32);
  auto* exchanged = cuda.workspace<std::int64_t>(header + divide_up(device_bytes, sizeof(Index)));
  auto* first_spoilt = reinterpret_cast<unsigned*>(exchanged + widest_panel + 1);
  check(cudaMemsetAsync(first_spoilt, 0xff, sizeof *first_spoilt, cuda.stream()));
  auto* inverse_scales = reinterpret_cast<Real<T>*>(exchanged + first_scale);
  raise_columns<<<narrow(panel.columns), block_threads, 0, cuda.stream()>>>(
      on_device(panel), inverse_scales, first_spoilt);
  std::int64_t* one_based = pivoting == Pivoting::partial ? exchanged : nullptr;
  check(cusolverDnXgetrf(cuda.solver(), cuda.solver_parameters(), panel.rows, panel.columns,
                         cuda_type<T>, panel.data, panel.ld, one_based, cuda_type<T>,
                         exchanged + header, device_bytes,
                         cuda.host().workspace<std::byte>(host_bytes), host_bytes,
                         reinterpret_cast<int*>(exchanged + widest_panel)));
  lower_upper_triangle<<<narrow(panel.columns), block_threads, 0, cuda.stream()>>>(on_device(panel),
                                                                                   inverse_scales);
  mark_spoilt<<<narrow(divide_up(pivots.rows, block_threads)), block_threads, 0, cuda.stream()>>>(
      on_device(panel), first_spoilt);
  record_pivots(cuda, panel, one_based, pivots);
}

template <Scalar T>
void FactorPanel<T>::cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots) {
  factor_by_cusolver(cuda, panel, pivots, Pivoting::partial);
}

STARLING_INSTANTIATE_CUDA(FactorPanel)
STARLING_INSTANTIATE_FUNCTION(factor_by_cusolver)

}  // namespace starling::codelets
