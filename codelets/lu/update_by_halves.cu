// Two half-precision parts have the accuracy of two TF32 parts, at twice the rate.
//
// With x = high + low in half precision, L·U ≈ L_low·U_high + L_high·U_low + L_high·U_high. That is
// one GEMM of three times the depth, which adds in single precision, the small terms first. A
// complex product is a real one: C and U as they lie in memory, and each entry of L as a 2 × 2
// block.
#include <cuda_fp16.h>

#include "codelets/lu/eliminate.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/lu/update_column.hpp"
#include "codelets/support/blocks.hpp"
#include "codelets/support/cublas.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// They keep the low parts clear of the subnormal numbers. No entry of L is much above 1.
constexpr float gain_of_l = 4096;
constexpr float gain_of_u = 4;

struct Halves {
  __device__ explicit Halves(float x)
      : high(__float2half_rn(x)), low(__float2half_rn(x - __half2float(high))) {}
  __half high;
  __half low;
};

// `l` is a view of real numbers, `Parts` to an entry. `split` gets [low, high, high], each padded
// with zeros. A thread takes one row of a few columns. Bound by memory.
template <int Parts>
__global__ void split_l(View<const float> l, View<__half> split) {
  const Index i = thread_in_grid();
  const Index depth = split.columns / 3;
  if (i >= l.rows) return;
#pragma unroll 4
  for (Index p = blockIdx.y; p < depth; p += gridDim.y) {
    const bool is_turned = p % Parts == 1;  // The column (−imaginary, real).
    float entry = p / Parts < l.columns ? l(is_turned ? i ^ 1 : i, p / Parts) : 0;
    if (is_turned && i % 2 == 0) entry = -entry;
    const Halves halves(gain_of_l * entry);
    split(i, p) = halves.low;
    split(i, p + depth) = split(i, p + 2 * depth) = halves.high;
  }
}

// The same for U, as [high; low; high]. A thread block takes a column.
__global__ void split_u(View<const float> u, View<__half> split) {
  const Index j = blockIdx.x;
  const Index depth = split.rows / 3;
  for (Index p = threadIdx.x; p < depth; p += block_threads) {
    const Halves halves(p < u.rows ? gain_of_u * u(p, j) : 0);
    split(p, j) = split(p + 2 * depth, j) = halves.high;
    split(p + depth, j) = halves.low;
  }
}

template <class T>
auto as_reals(View<T> a) {
  using R = std::conditional_t<std::is_const_v<T>, const float, float>;
  constexpr Index parts = sizeof(T) / sizeof(float);
  return view(reinterpret_cast<R*>(a.data), parts * a.rows, a.columns, parts * a.ld);
}

bool has_tensor_cores() {
  int device = 0;
  int generation = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&generation, cudaDevAttrComputeCapabilityMajor, device));
  return generation >= 7;
}

}  // namespace

template <Scalar T>
void UpdateByHalves<T>::cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots,
                             Views<T> columns) {
  const Index order = panel.columns;
  if (panel.rows <= order || !has_tensor_cores()) {
    return UpdateColumn<T>::cuda(cuda, panel, pivots, columns);
  }
  const std::vector<View<T>> blocks = joined(columns);
  if (pivots.rows > 0) SwapRows<T>::cuda(cuda, {&pivots, 1}, blocks);
  eliminate<T>(cuda, panel.block(0, 0, order, order), rows_of<T>(blocks, 0, order));

  constexpr int parts = is_complex<T> ? 2 : 1;
  constexpr Index aligned = 64;
  const Index depth = 3 * round_up(parts * order, aligned);
  const Index most_rows = round_up((Index{128} << 20) / depth, aligned);  // 256 MiB of L at a time.
  const View<const float> l = as_reals(panel.block(order, 0, panel.rows - order, order));
  const Index ld = round_up(std::min(l.rows, most_rows), aligned);
  __half* const room = cuda.outer_workspace<__half>(depth * (ld + side_by_side<T>(blocks).columns));
  std::vector<Index> offsets{depth * ld};
  for (const View<T>& block : blocks) offsets.push_back(offsets.back() + depth * block.columns);

  for (Index top = 0; top < l.rows; top += most_rows) {
    const Index rows = std::min(most_rows, l.rows - top);
    const dim3 grid(narrow(divide_up(rows, block_threads)), narrow(divide_up(depth, 3 * 16)));
    split_l<parts><<<grid, block_threads, 0, cuda.stream()>>>(l.block(top, 0, rows, l.columns),
                                                              view(room, rows, depth, ld));
    cuda.side_by_side(std::ssize(blocks), [&](Index b) {
      const View<float> block = as_reals(blocks[b]);
      const View<__half> u = view(room + offsets[b], depth, block.columns);
      if (top == 0) {
        split_u<<<narrow(u.columns), block_threads, 0, cuda.stream()>>>(
            block.block(0, 0, parts * order, u.columns), u);
      }
      check(cudaGetLastError());
      const float alpha = -1 / (gain_of_l * gain_of_u);
      const float one = 1;
      check(cublasGemmEx(cuda.blas(), CUBLAS_OP_N, CUBLAS_OP_N, narrow(rows), narrow(u.columns),
                         narrow(depth), &alpha, room, CUDA_R_16F, narrow(ld), u.data, CUDA_R_16F,
                         narrow(depth), &one, &block(parts * order + top, 0), CUDA_R_32F,
                         narrow(block.ld), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    });
  }
}

STARLING_CUDA_BODY(UpdateByHalves<float>)
STARLING_CUDA_BODY(UpdateByHalves<std::complex<float>>)

}  // namespace starling::codelets
