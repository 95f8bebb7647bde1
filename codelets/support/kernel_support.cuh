// What our CUDA kernels share: scalars, warps and launches.
#pragma once

#include <algorithm>

#include "codelets/krylov/partial_sums.hpp"
#include "codelets/support/codelet.hpp"
#include "runtime/cuda/cuda_worker.hpp"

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
  return plain<T, Device<T>>(value);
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

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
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

/// As many blocks as are resident at once, and no more than `items` need at one a thread.
template <auto Function>
unsigned strided_blocks(const Cuda& cuda, Index items) {
  static const int per_multiprocessor = [] {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, Function, block_threads, 0));
    return blocks;
  }();
  const int resident = std::min(per_multiprocessor * cuda.multiprocessors(), PartialSums::capacity);
  return narrow(std::clamp<Index>(divide_up(items, block_threads), 1, resident));
}

/// For a kernel that strides over the items that its grid does not cover.
template <auto Function, class... Arguments>
void launch_strided(Cuda& cuda, Index items, Arguments... arguments) {
  Function<<<strided_blocks<Function>(cuda, items), block_threads, 0, cuda.stream()>>>(
      arguments...);
  check(cudaGetLastError());
}

}  // namespace starling::codelets
