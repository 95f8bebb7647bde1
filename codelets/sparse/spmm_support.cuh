// What the kernels of the sparse products share.
#pragma once

#include <bit>
#include <climits>

#include "codelets/sparse/sparse_block.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {

/// Few, because a thread block keeps its place until its longest row is done.
inline constexpr int product_threads = 128;

/// A block of sparse rows. Its entries count from 0, and its columns as the rows of X do.
template <class D>
struct ProductRows {
  const std::int32_t* starts;
  const std::int32_t* columns;
  const D* values;
  int rows;
  int entries;
  int base;
  int origin;

  __device__ int start(Index row) const { return __ldg(starts + row) - base; }
  [[nodiscard]] Index mean_length() const { return divide_up(entries, rows); }
};

template <class V>
using BitsOf =
    std::conditional_t<sizeof(V) == 4, int, std::conditional_t<sizeof(V) == 8, int2, int4>>;

template <class To, class From>
__device__ To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// For memory that the kernel does not write.
template <class V>
__device__ V load_constant(const V* at) {
  return same_bits<V>(__ldg(reinterpret_cast<const BitsOf<V>*>(at)));
}

/// These two are first to leave the caches, which keeps X there.
template <class V>
__device__ V load_streaming(const V* at) {
  return same_bits<V>(__ldcs(reinterpret_cast<const BitsOf<V>*>(at)));
}

template <class V>
__device__ void store_streaming(V* at, V value) {
  __stcs(reinterpret_cast<BitsOf<V>*>(at), same_bits<BitsOf<V>>(value));
}

template <class D>
struct Weights {
  D alpha;
  D beta;

  /// What `blend` needs of Y, which is nothing if β is 0.
  template <class V>
  __device__ V old(const V* y) const {
    return is_zero(beta) ? V{} : load_streaming(y);
  }
  __device__ D blend(D sum, D old) const { return alpha * sum + beta * old; }
};

__device__ inline int lane_in_warp() { return static_cast<int>(threadIdx.x % warp_threads); }

/// Over each run of `lanes` neighbours. The whole warp calls this.
template <class D>
__device__ D sum_over_lanes(D sum, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum = sum + from_lane(sum, distance);
  return sum;
}

/// Each lane gets the sum of `term` from its `begin` to its `end`. It adds up a short range by
/// itself, and the warp takes the long ones in turn.
template <class Term>
__device__ auto sum_ranges(int begin, int end, Term term) {
  using D = decltype(term(0));
  const bool is_long = end - begin > warp_threads;
  D sum{};
  if (!is_long) {
    for (int at = begin; at < end; ++at) sum = sum + term(at);
  }
  for (unsigned left = __ballot_sync(whole_warp, is_long); left != 0; left &= left - 1) {
    const int owner = __ffs(static_cast<int>(left)) - 1;
    const int first = __shfl_sync(whole_warp, begin, owner);
    const int last = __shfl_sync(whole_warp, end, owner);
    D part{};
    for (int at = first + lane_in_warp(); at < last; at += warp_threads) part = part + term(at);
    part = sum_over_lanes(part, warp_threads);
    if (lane_in_warp() == owner) sum = part;
  }
  return sum;
}

/// A piece of work that left a sum for a row that another piece has written. The pieces of a row
/// follow each other, and only the first has a `count`.
struct Carry {
  int row;
  int count;
};

/// In entries of `D`.
template <class D>
Index room_for_carries(Index count) {
  return divide_up(count * Index{sizeof(Carry)}, sizeof(D));
}

/// The next kernel may take its place on the GPU, if `launch_early` launches it.
__device__ inline void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

__device__ inline void wait_for_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

// Y += α·(the sums left over), in a fixed order. `sums` has a row for each piece, and a thread
// takes one entry of it.
template <class D>
__device__ void add_own_carry(const Carry* carries, View<const D> sums, D alpha, D* y, Index ld) {
  const Index piece = thread_in_grid();
  const Carry carry = piece < sums.rows ? carries[piece] : Carry{};
  if (!__any_sync(whole_warp, carry.count > 0)) return;
  const int first = static_cast<int>(piece);
  for (Index j = blockIdx.y; j < sums.columns; j += gridDim.y) {
    const D sum = sum_ranges(first, first + carry.count, [&](int at) { return sums(at, j); });
    if (carry.count > 0) y[carry.row * ld + j] = y[carry.row * ld + j] + alpha * sum;
  }
}

// Bound by latency, and short.
template <class D>
__global__ void add_carries(const Carry* carries, View<const D> sums, D alpha, D* y, Index ld) {
  add_own_carry(carries, sums, alpha, y, ld);
}

inline constexpr Index most_layers = 0xffff;

/// A thread for each of `threads`, in each of up to `most_layers` layers.
template <auto Function, class... Arguments>
void launch_layers(Cuda& cuda, Index threads, Index layers, Arguments... arguments) {
  const dim3 grid(narrow(divide_up(threads, product_threads)), narrow(layers));
  Function<<<grid, product_threads, 0, cuda.stream()>>>(arguments...);
  check(cudaGetLastError());
}

/// As `launch_layers` with one layer, for a kernel that calls `wait_for_earlier_kernel` first. From
/// compute capability 9.0 on, that hides the gap between the two.
template <auto Function, class... Arguments>
void launch_early(Cuda& cuda, Index threads, Arguments... arguments) {
  cudaFuncAttributes built{};
  check(cudaFuncGetAttributes(&built, Function));
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{.gridDim = dim3(narrow(divide_up(threads, product_threads))),
                                  .blockDim = dim3(product_threads),
                                  .stream = cuda.stream(),
                                  .attrs = &early,
                                  .numAttrs = built.ptxVersion >= 90 ? 1U : 0U};
  check(cudaLaunchKernelEx(&launch, Function, arguments...));
}

/// Enough to hide the latency of memory on the whole GPU.
inline Index busy_threads(const Cuda& cuda) { return Index{1024} * cuda.multiprocessors(); }

template <auto Function>
Index resident_warps(const Cuda& cuda) {
  static const int blocks = [] {
    int most = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&most, Function, product_threads, 0));
    return most;
  }();
  return Index{blocks} * (product_threads / warp_threads) * cuda.multiprocessors();
}

/// The least power of two that is no less than `wanted`, within a warp.
inline int lanes_for(Index wanted) {
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::clamp<Index>(wanted, 1, warp_threads))));
}

}  // namespace starling::codelets
