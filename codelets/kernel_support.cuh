// What our CUDA kernels share: scalars, launches, and sums in a fixed order.
#pragma once

#include <algorithm>

#include "codelets/codelet.hpp"
#include "codelets/partial_sums.hpp"
#include "runtime/cuda_worker.hpp"

/// Lets a kernel index an array among its arguments without a private copy of it.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define STARLING_GRID_CONSTANT __grid_constant__
#else
#define STARLING_GRID_CONSTANT
#endif

namespace starling::codelets {

using runtime::check;

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;

template <class R>
struct alignas(2 * sizeof(R)) DeviceComplex {
  R real;
  R imag;

  __device__ friend DeviceComplex operator+(DeviceComplex a, DeviceComplex b) {
    return {a.real + b.real, a.imag + b.imag};
  }
  __device__ friend DeviceComplex operator-(DeviceComplex a, DeviceComplex b) {
    return {a.real - b.real, a.imag - b.imag};
  }
  __device__ friend DeviceComplex operator*(DeviceComplex a, DeviceComplex b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }
  __device__ friend DeviceComplex operator*(R a, DeviceComplex b) {
    return {a * b.real, a * b.imag};
  }
};

/// The type that stands for a scalar in device code.
template <Scalar T>
using Device = std::conditional_t<is_complex<T>, DeviceComplex<Real<T>>, T>;

template <Scalar T>
View<Device<T>> on_device(View<T> a) {
  return {reinterpret_cast<Device<T>*>(a.data), a.rows, a.columns, a.ld};
}

template <Scalar T>
View<const Device<T>> on_device(View<const T> a) {
  return {reinterpret_cast<const Device<T>*>(a.data), a.rows, a.columns, a.ld};
}

template <Scalar T>
Device<T> on_device(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

template <std::floating_point R>
__device__ DeviceComplex<R> as_complex(R value) {
  return {value, 0};
}

template <class R>
__device__ DeviceComplex<R> as_complex(DeviceComplex<R> value) {
  return value;
}

template <class D>
__device__ bool is_zero(D value) {
  return as_complex(value).real == 0 && as_complex(value).imag == 0;
}

/// The real part of conj(a)·b, in double precision.
template <std::floating_point R>
__device__ double device_dot(R a, R b) {
  return static_cast<double>(a) * static_cast<double>(b);
}

template <class R>
__device__ double device_dot(DeviceComplex<R> a, DeviceComplex<R> b) {
  return device_dot(a.real, b.real) + device_dot(a.imag, b.imag);
}

template <std::floating_point R>
__device__ R from_lane(R value, int distance) {
  return __shfl_xor_sync(whole_warp, value, distance);
}

template <class R>
__device__ DeviceComplex<R> from_lane(DeviceComplex<R> value, int distance) {
  return {from_lane(value.real, distance), from_lane(value.imag, distance)};
}

template <std::floating_point R>
__device__ R of_lane(R value, int lane) {
  return __shfl_sync(whole_warp, value, lane);
}

template <class R>
__device__ DeviceComplex<R> of_lane(DeviceComplex<R> value, int lane) {
  return {of_lane(value.real, lane), of_lane(value.imag, lane)};
}

/// Past this multiprocessor's own cache, for what another thread block has written.
template <std::floating_point R>
__device__ R load_coherent(const R* at) {
  return __ldcg(at);
}

template <class R>
__device__ DeviceComplex<R> load_coherent(const DeviceComplex<R>* at) {
  return {__ldcg(&at->real), __ldcg(&at->imag)};
}

template <std::floating_point R>
__device__ R quotient(R a, R b) {
  return a / b;
}

/// Smith's method, which squares nothing and so stays in range.
template <class R>
__device__ DeviceComplex<R> quotient(DeviceComplex<R> a, DeviceComplex<R> b) {
  if (fabs(b.real) < fabs(b.imag)) {
    a = {a.imag, -a.real};
    b = {b.imag, -b.real};
  }
  const R ratio = b.imag / b.real;
  const R divisor = b.real + b.imag * ratio;
  return {(a.real + a.imag * ratio) / divisor, (a.imag - a.real * ratio) / divisor};
}

__device__ inline Index thread_in_grid() {
  return static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline Index threads_in_grid() { return static_cast<Index>(gridDim.x) * blockDim.x; }

/// Deals the entries of a matrix out to the grid, column after column, without a division for each.
template <class Visit>
__device__ void for_each_entry(Index rows, Index columns, Visit visit) {
  const Index row_step = threads_in_grid() % rows;
  const Index column_step = threads_in_grid() / rows;
  Index i = thread_in_grid() % rows;
  for (Index j = thread_in_grid() / rows; j < columns; j += column_step) {
    visit(i, j);
    i += row_step;
    if (i >= rows) {
      i -= rows;
      ++j;
    }
  }
}

/// Every thread of the block calls this, once; the first one gets the result.
__device__ inline Sums reduce_block(Sums sums, Reduction reduction = Reduction::sum) {
  __shared__ double of_warp[2][block_threads / warp_threads];
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    sums.include({from_lane(sums.first, distance), from_lane(sums.second, distance)}, reduction);
  }
  if (threadIdx.x % warp_threads == 0) {
    of_warp[0][threadIdx.x / warp_threads] = sums.first;
    of_warp[1][threadIdx.x / warp_threads] = sums.second;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < block_threads / warp_threads; ++warp) {
      sums.include({of_warp[0][warp], of_warp[1][warp]}, reduction);
    }
  }
  return sums;
}

/// Leaves one term for each block of the grid.
__device__ inline void store_block_sums(Sums sums, PartialSums* partial,
                                        Reduction reduction = Reduction::sum) {
  sums = reduce_block(sums, reduction);
  if (threadIdx.x != 0) return;
  partial->terms[blockIdx.x] = sums;
  if (blockIdx.x == 0) partial->count = static_cast<int>(gridDim.x);
}

/// Launches as many blocks as are resident at once, and no more than `items` need at one a thread.
/// The kernel strides over the rest.
template <auto Function, class... Arguments>
void launch_strided(Cuda& cuda, Index items, Arguments... arguments) {
  static const int per_multiprocessor = [] {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, Function, block_threads, 0));
    return blocks;
  }();
  const int resident = std::min(per_multiprocessor * cuda.multiprocessors(), PartialSums::capacity);
  const int blocks = narrow(std::clamp<Index>(divide_up(items, block_threads), 1, resident));
  Function<<<blocks, block_threads, 0, cuda.stream()>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace starling::codelets
