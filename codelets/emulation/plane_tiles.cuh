// What the two kernels for the 8-bit products share: the order of the tiles, and what becomes of
// the sums.
#pragma once

#include "codelets/emulation/planes.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets::emulation {

/// A square tile of one plane of C.
struct PlaneTile {
  int plane;
  int i;
  int j;

  /// Plane after plane, in bands of eight tiles' height, so that the tiles that are computed at one
  /// time share their parts of A and B in the L2 cache.
  static __device__ PlaneTile number(int item, int down, int across) {
    constexpr int band = 8;
    const int in_plane = item % (down * across);
    const int top = in_plane / (band * across) * band;
    const int in_band = in_plane - top * across;
    const int height = min(band, down - top);
    return {item / (down * across), top + in_band % height, in_band / height};
  }
};

/// For a warp's row of fragments that starts at fragment (down, across), with four sums of each.
template <int Count>
__device__ void finish_fragments(const PlaneProducts& job, int plane, int down, int across,
                                 const unsigned (&sums)[Count]) {
  const unsigned lane = threadIdx.x % warp_threads;
  if (job.c.words == nullptr) {
    unsigned least = sums[0];
#pragma unroll
    for (int i = 1; i < Count; ++i) least = min(least, sums[i]);
    for (int distance = 1; distance < warp_threads; distance *= 2)
      least = min(least, __shfl_xor_sync(whole_warp, least, distance));
    if (lane == 0) atomicMax(&job.verdict->certificate.not_least, ~least);
    return;
  }
  const Modulus modulus = job.moduli[plane / job.parts];
  unsigned* word = job.c.fragment(plane, down, across) + lane;
#pragma unroll
  for (int i = 0; i < Count; i += 4, word += Index{warp_threads} * job.c.fragments_down) {
    *word = __byte_perm(__byte_perm(modulus.reduce(sums[i]), modulus.reduce(sums[i + 1]), 0x40),
                        __byte_perm(modulus.reduce(sums[i + 2]), modulus.reduce(sums[i + 3]), 0x40),
                        0x5410);
  }
}

}  // namespace starling::codelets::emulation
