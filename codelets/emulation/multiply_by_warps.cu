// The 8-bit products by `mma`, which every card since Turing has. A thread block computes 128 × 128
// sums, and each of its warps 32 × 64. The next tiles of A and B wait in registers while those in
// shared memory are multiplied. Bound by the tensor cores, or on the fastest cards by shared
// memory.
#include "codelets/emulation/plane_tiles.cuh"

namespace starling::codelets::emulation {
namespace {

#if __CUDA_ARCH__ >= 750
/// Four blocks of 8 vectors by 16 bytes. Each lane names one vector's chunk.
__device__ void load_blocks(unsigned (&words)[4], const uint4* tile, int vector, int chunk) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(shared_address(tile) + FactorPlanes::offset(vector, chunk))
               : "memory");
}

/// One fragment, for 32 bytes of depth.
__device__ void add_products(unsigned* sums, const unsigned (&a)[4], const unsigned* b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(sums[2 * (i % 2)]), "+r"(sums[2 * (i % 2) + 1])
        : "r"(a[i]), "r"(b[i / 2]));
  }
#endif
}

__device__ void multiply_tile(const PlaneProducts& job, PlaneTile tile) {
  constexpr int chunks = FactorPlanes::tile_bytes / sizeof(uint4);
  constexpr int each = chunks / block_threads;
  __shared__ uint4 a[chunks];
  __shared__ uint4 b[chunks];
  const auto* next_a = reinterpret_cast<const uint4*>(job.a.tile(tile.plane, tile.i, 0));
  const auto* next_b = reinterpret_cast<const uint4*>(job.b.tile(tile.plane, tile.j, 0));
  uint4 waiting[2][each];
  const auto fetch = [&](int step) {
#pragma unroll
    for (int i = 0; i < each; ++i) {
      waiting[0][i] = __ldg(next_a + step * chunks + i * block_threads + threadIdx.x);
      waiting[1][i] = __ldg(next_b + step * chunks + i * block_threads + threadIdx.x);
    }
  };
  const int lane = threadIdx.x % warp_threads;
  const int top = threadIdx.x / warp_threads % 4 * 32;
  const int first_column = threadIdx.x / warp_threads / 4 * 64;
  unsigned sums[2][32] = {};
  fetch(0);
  for (int step = 0; step < job.a.depth_tiles; ++step) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < each; ++i) {
      a[i * block_threads + threadIdx.x] = waiting[0][i];
      b[i * block_threads + threadIdx.x] = waiting[1][i];
    }
    __syncthreads();
    if (step + 1 < job.a.depth_tiles) fetch(step + 1);
#pragma unroll
    for (int chunk = 0; chunk < 8; chunk += 2) {
      unsigned rows[2][4];
      load_blocks(rows[0], a, top + lane % 16, chunk + lane / 16);
      load_blocks(rows[1], a, top + 16 + lane % 16, chunk + lane / 16);
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        unsigned columns[4];
        load_blocks(columns, b, first_column + 16 * j + lane / 16 * 8 + lane % 8,
                    chunk + lane / 8 % 2);
#pragma unroll
        for (int i = 0; i < 4; ++i)
          add_products(&sums[i % 2][8 * j + i / 2 * 4], rows[i % 2], &columns[i / 2 * 2]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    finish_fragments(job, tile.plane, 8 * tile.i + top / 16 + i, 16 * tile.j + first_column / 8,
                     sums[i]);
  }
}
#endif

__global__ void __launch_bounds__(block_threads)
    multiply_planes_by_warps(const STARLING_GRID_CONSTANT PlaneProducts job) {
#if __CUDA_ARCH__ >= 750
  constexpr Index side = FactorPlanes::side;
  const PlaneTile tile = PlaneTile::number(blockIdx.x, job.a.vector_tiles, job.b.vector_tiles);
  if (tile.plane < job.wanted_planes() && job.band.meets(side * tile.i, side * tile.j, side))
    multiply_tile(job, tile);
#endif
}

}  // namespace

bool can_multiply_by_warps() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, multiply_planes_by_warps));
  return attributes.ptxVersion >= 75;
}

void multiply_by_warps(Cuda& cuda, const PlaneProducts& job) {
  const int tiles = job.planes_for(choices - 1) * job.a.vector_tiles * job.b.vector_tiles;
  multiply_planes_by_warps<<<tiles, block_threads, 0, cuda.stream()>>>(job);
  check(cudaGetLastError());
}

}  // namespace starling::codelets::emulation
