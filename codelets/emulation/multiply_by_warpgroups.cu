// The 8-bit products by Hopper's `wgmma`. A cluster of two thread blocks computes 256 × 256 sums,
// and each of its four warpgroups 64 × 256. One more warp in each block copies tiles into a ring of
// stages: its own tile of A, and one of the two tiles of B for both blocks, since the L2 cache
// could not feed the blocks singly. Bound by the tensor cores, and so by the card's power limit.
//
// A cluster computes a run of tiles, so that the copies for one overlap the end of the last. The
// run is short, because a kernel of the urgent lane has to wait until a thread block ends.
#include "codelets/emulation/plane_tiles.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "codelets/emulation/hopper.cuh"
#define STARLING_WARPGROUP_LAUNCH __launch_bounds__(warpgroup_threads, 1)
#else
#define STARLING_WARPGROUP_LAUNCH __launch_bounds__(1)  // Which tells the host that it is empty.
#endif

namespace starling::codelets::emulation {
namespace {

constexpr int multiplying_warps = 8;
constexpr int warpgroup_threads = (multiplying_warps + 1) * warp_threads;
constexpr int stages = 4;
constexpr int stage_bytes = 3 * FactorPlanes::tile_bytes;
constexpr int stage_alignment = 1024;

/// The clusters that the card holds at once take neighbouring tiles, `run` times over.
struct Runs {
  int run;
  int resident;
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
struct Ring {
  unsigned tiles;
  unsigned barriers;
  unsigned position = 0;

  __device__ unsigned stage() const { return tiles + position % stages * stage_bytes; }
  __device__ unsigned parity() const { return position / stages % 2; }
  __device__ hopper::Barrier filled(unsigned at) const { return {barriers + at % stages * 16}; }
  __device__ hopper::Barrier emptied(unsigned at) const { return {filled(at).address + 8}; }
};

__device__ void copy_tiles(const PlaneProducts& job, PlaneTile tile, int half, Ring& ring) {
  constexpr int bytes = FactorPlanes::tile_bytes;
  for (int step = 0; step < job.a.depth_tiles; ++step, ++ring.position) {
    ring.emptied(ring.position).wait(ring.parity() ^ 1U);
    const hopper::Barrier filled = ring.filled(ring.position);
    filled.arrive_and_expect(stage_bytes);
    hopper::start_copy(ring.stage(), job.a.tile(tile.plane, 2 * tile.i + half, step), bytes,
                       filled);
    hopper::start_copy_to_both(ring.stage() + (1 + half) * bytes,
                               job.b.tile(tile.plane, 2 * tile.j + half, step), bytes, filled);
  }
}

__device__ void multiply_tiles(int steps, int warp, Ring& ring, unsigned (&sums)[128]) {
  const unsigned lane = threadIdx.x % warp_threads;
  const auto release_previous = [&] {
    if (lane < 2) ring.emptied(ring.position - 1).arrive_in(lane);
  };
  for (int step = 0; step < steps; ++step, ++ring.position) {
    ring.filled(ring.position).wait(ring.parity());
    const unsigned a = ring.stage() + warp / 4 * (FactorPlanes::tile_bytes / 2);
    const unsigned b = ring.stage() + FactorPlanes::tile_bytes;
    hopper::begin_batch();
#pragma unroll
    for (int along = 0; along < FactorPlanes::side; along += 32)
      hopper::start_products(sums, a + along, b + along, step > 0 || along > 0);
    hopper::end_batch();
    hopper::wait_for_batches<1>();
    if (step > 0) release_previous();
  }
  hopper::wait_for_batches<0>();
  hopper::pin(sums);
  release_previous();
}
#endif

__global__ void STARLING_WARPGROUP_LAUNCH
multiply_planes_by_warpgroups(const STARLING_GRID_CONSTANT PlaneProducts job, Runs runs) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  const int down = job.a.vector_tiles / 2;
  const int across = job.b.vector_tiles / 2;
  const int cluster = blockIdx.x / 2;
  const int half = blockIdx.x % 2;
  const int first = cluster / runs.resident * runs.resident * runs.run + cluster % runs.resident;
  const int end = min(first + runs.run * runs.resident, job.wanted_planes() * down * across);
  if (first >= end) return;
  const auto for_each_tile = [&](auto visit) {
    for (int item = first; item < end; item += runs.resident) {
      const PlaneTile tile = PlaneTile::number(item, down, across);
      if (job.band.meets(vector_granule * tile.i, vector_granule * tile.j, vector_granule))
        visit(tile);
    }
  };

  extern __shared__ std::byte room[];
  __shared__ std::uint64_t barriers[2 * stages];
  Ring ring{(shared_address(room) + stage_alignment - 1) & ~(stage_alignment - 1U),
            shared_address(barriers)};
  if (threadIdx.x < stages) {
    ring.filled(threadIdx.x).reset(1);
    ring.emptied(threadIdx.x).reset(2 * multiplying_warps);
  }
  hopper::synchronize_cluster();
  const int warp = __shfl_sync(whole_warp, threadIdx.x / warp_threads, 0);
  if (warp < multiplying_warps) {
    unsigned sums[128] = {};
    for_each_tile([&](PlaneTile tile) {
      multiply_tiles(job.a.depth_tiles, warp, ring, sums);
      finish_fragments(job, tile.plane, 16 * tile.i + 8 * half + warp, 32 * tile.j, sums);
    });
  } else if (threadIdx.x % warp_threads == 0) {
    for_each_tile([&](PlaneTile tile) { copy_tiles(job, tile, half, ring); });
  }
  __syncwarp();
  hopper::synchronize_cluster();  // The other block may still arrive at our barriers.
#endif
}

}  // namespace

bool can_multiply_by_warpgroups() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, multiply_planes_by_warpgroups));
  return attributes.maxThreadsPerBlock >= warpgroup_threads;
}

void multiply_by_warpgroups(Cuda& cuda, const PlaneProducts& job) {
  constexpr int bytes = stages * stage_bytes + stage_alignment;
  check(cudaFuncSetAttribute(multiply_planes_by_warpgroups,
                             cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  constexpr int steps_in_run = 128;  // About 0.1 ms.
  const int tiles = job.planes_for(choices - 1) * job.a.vector_tiles * job.b.vector_tiles / 4;
  const int resident = std::max(cuda.multiprocessors() / 2, 1);
  const int run = std::max(std::min(steps_in_run / job.a.depth_tiles, tiles / resident / 16), 1);
  const unsigned clusters = narrow(divide_up(tiles, run * resident) * resident);
  cudaLaunchAttribute pairs{.id = cudaLaunchAttributeClusterDimension};
  pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t launch{2 * clusters, warpgroup_threads, bytes, cuda.stream(), &pairs, 1};
  check(cudaLaunchKernelEx(&launch, multiply_planes_by_warpgroups, job, Runs{run, resident}));
}

}  // namespace starling::codelets::emulation

#undef STARLING_WARPGROUP_LAUNCH
