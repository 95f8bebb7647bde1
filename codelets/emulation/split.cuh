// From a factor to its planes: the norms of its vectors, their scales, and then their magnitudes or
// residues. All of it is bound by memory.
//
// A thread takes 16 entries of one vector, which make one chunk of a tile in each plane. Those
// entries lie 8 apart, so that neighbouring threads read neighbouring entries however the matrix is
// stored. Both factors are in that order, so their dot products are unchanged.
#pragma once

#include "codelets/emulation/planes.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets::emulation {

/// The rows of op(A), or the columns of op(B).
template <class D>
struct Vectors {
  const D* data;
  Index count;
  Index depth;
  Index ld;
  bool are_rows;  ///< Of the matrix as it is stored.
  bool are_conjugated;

  /// In double precision, and zero beyond the ends.
  __device__ auto operator()(Index vector, Index at) const {
    D entry{};
    if (vector < count && at < depth) entry = data[are_rows ? vector + at * ld : at + vector * ld];
    return doubled(are_conjugated ? conjugate(entry) : entry);
  }
};

inline constexpr int chunk_entries = 16;
inline constexpr int tile_chunks = FactorPlanes::side / chunk_entries;
inline constexpr int block_vectors = block_threads / tile_chunks;

/// A thread's place among the vectors of its block, and in a tile's depth.
struct ChunkPlace {
  int vector;
  int chunk;

  explicit __device__ ChunkPlace(bool in_rows) {
    const int thread = threadIdx.x;
    vector = in_rows ? thread % 8 + thread / 64 * 8 : thread / 8;
    chunk = in_rows ? thread / 8 % 8 : thread % 8;
  }
  __device__ Index entry(int tile, int i) const {
    return tile * FactorPlanes::side + chunk + i * tile_chunks;
  }
};

/// `norms` gets `norm_slices` parts for each vector, one from each row of the grid.
template <class D>
__global__ void measure_vectors(Vectors<D> vectors, Norms* norms) {
  __shared__ double parts[2][block_vectors][tile_chunks + 1];
  const ChunkPlace place(vectors.are_rows);
  const Index first = Index{blockIdx.x} * block_vectors;
  Norms own;
  for (int tile = blockIdx.y; tile * FactorPlanes::side < vectors.depth; tile += norm_slices) {
    decltype(vectors(0, 0)) entries[chunk_entries];
#pragma unroll
    for (int i = 0; i < chunk_entries; ++i)
      entries[i] = vectors(first + place.vector, place.entry(tile, i));
#pragma unroll
    for (int i = 0; i < chunk_entries; ++i) own.add(entries[i]);
  }
  parts[0][place.vector][place.chunk] = own.sum;
  parts[1][place.vector][place.chunk] = own.squares;
  __syncthreads();
  if (threadIdx.x >= block_vectors || first + threadIdx.x >= vectors.count) return;
  Norms all;
  for (int chunk = 0; chunk < tile_chunks; ++chunk)
    all = {all.sum + parts[0][threadIdx.x][chunk], all.squares + parts[1][threadIdx.x][chunk]};
  norms[(first + threadIdx.x) * norm_slices + blockIdx.y] = all;
}

/// For numbers that are not negative, whose bits are in the order of their values.
__device__ inline void raise_by_warp(double& largest, double value) {
  for (int distance = 1; distance < warp_threads; distance *= 2)
    value = fmax(value, from_lane(value, distance));
  if (threadIdx.x % warp_threads == 0)
    atomicMax(reinterpret_cast<long long*>(&largest), __double_as_longlong(value));
}

/// A thread takes a vector.
static __global__ void scale_vectors(Scaler scaler, Index count, const Norms* norms, Scale* scales,
                                     Demands* most) {
  const Index vector = thread_in_grid();
  Demands demands;
  if (vector < count) {
    Norms all;
    for (int slice = 0; slice < norm_slices; ++slice) {
      const Norms part = norms[vector * norm_slices + slice];
      all = {all.sum + part.sum, all.squares + part.squares};
    }
    scales[vector] = scaler.scale(all, demands);
  }
  for (int choice = 0; choice < choices; ++choice)
    raise_by_warp(most->by_choice[choice], demands.by_choice[choice]);
  raise_by_warp(most->spread, demands.spread);
}

/// Calls `visit(entries, scale, store)` for each of the thread's chunks. `store(plane, byte)` fills
/// that chunk of a plane with `byte(i)`.
template <class D, class Visit>
__device__ void for_each_chunk(const Vectors<D>& vectors, const Scale* scales, FactorPlanes planes,
                               Visit visit) {
  const ChunkPlace place(vectors.are_rows);
  const int groups = planes.vector_tiles * (FactorPlanes::side / block_vectors);
  for (int item = blockIdx.x; item < groups * planes.depth_tiles; item += gridDim.x) {
    const int tile = vectors.are_rows ? item / groups : item % planes.depth_tiles;
    const int group = vectors.are_rows ? item % groups : item / planes.depth_tiles;
    const int vector = group * block_vectors + place.vector;
    decltype(vectors(0, 0)) entries[chunk_entries];
#pragma unroll
    for (int i = 0; i < chunk_entries; ++i) entries[i] = vectors(vector, place.entry(tile, i));
    const auto store = [&](int plane, auto byte) {
      const auto word = [&](int i) {
        return __byte_perm(__byte_perm(byte(i), byte(i + 1), 0x40),
                           __byte_perm(byte(i + 2), byte(i + 3), 0x40), 0x5410);
      };
      *reinterpret_cast<uint4*>(planes.tile(plane, vector / FactorPlanes::side, tile) +
                                FactorPlanes::offset(vector % FactorPlanes::side, place.chunk)) = {
          word(0), word(4), word(8), word(12)};
    };
    visit(entries, vector < vectors.count ? scales + vector : nullptr, store);
  }
}

template <class D>
__global__ void split_magnitudes(Vectors<D> vectors, const Scale* scales, FactorPlanes planes,
                                 const Verdict* verdict) {
  if (!verdict->certificate.needs_magnitudes(vectors.depth)) return;
  for_each_chunk(vectors, scales, planes, [](const auto& entries, const Scale* given, auto store) {
    const Scale scale{given != nullptr ? given->gain : 0};
    store(0, [&](int i) { return scale.magnitude_of(absolute(entries[i])); });
  });
}

struct Splitters {
  int fewest_moduli;
  std::array<std::array<Splitter, most_moduli>, choices> by_choice;
};

template <class D>
__global__ void split_residues(Vectors<D> vectors, const Scale* scales, FactorPlanes planes,
                               const Verdict* verdict,
                               const STARLING_GRID_CONSTANT Splitters splitters) {
  const int choice = verdict->choice;
  if (choice == no_choice) return;
  for_each_chunk(vectors, scales, planes, [&](const auto& entries, const Scale* scale, auto store) {
    constexpr int parts = std::floating_point<D> ? 1 : complex_parts;
    const double power = scale != nullptr ? scale->power[choice] : 0;
#pragma unroll
    for (int part = 0; part < parts; ++part) {
      std::int64_t integers[chunk_entries];
#pragma unroll
      for (int i = 0; i < chunk_entries; ++i) integers[i] = integer_part(entries[i], power, part);
#pragma unroll 1
      for (int modulus = 0; modulus < splitters.fewest_moduli + choice; ++modulus) {
        const Splitter splitter = splitters.by_choice[choice][modulus];
        store(parts * modulus + part, [&](int i) { return splitter.residue(integers[i]); });
      }
    }
  });
}

}  // namespace starling::codelets::emulation
