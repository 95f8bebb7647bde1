// From C's planes to C. A warp takes a fragment, so each thread reads one word of every plane and
// updates four entries. Bound by memory.
#pragma once

#include "codelets/emulation/planes.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets::emulation {

template <class D>
struct Rebuilding {
  ResultPlanes planes;
  const Scale* row_scales;
  const Scale* column_scales;
  View<D> c;
  Band band;
  D alpha;
  D beta;
};

/// Of a power of two in the normal range, without a division.
__device__ inline double reciprocal_of_power(double power) {
  return __hiloint2double((2046 << 20) - __double2hiint(power), 0);
}

template <Scalar T, int Choice>
__device__ void rebuild_with(const Rebuilding<Device<T>>& job) {
  using D = Device<T>;
  constexpr int count = fewest_moduli<T> + Choice;
  const int lane = threadIdx.x % warp_threads;
  const int fragments = job.planes.fragments_down * job.planes.fragments_across;
  const Index plane_words = Index{warp_threads} * fragments;
  const bool reads_c = !is_zero(job.beta);
  const bool is_hermitian = job.band.most - job.band.least < 2 * Band::wide;
  for (int fragment = thread_in_grid() / warp_threads; fragment < fragments;
       fragment += threads_in_grid() / warp_threads) {
    const int top = fragment % job.planes.fragments_down * 16 + lane / 4;
    const int first_column = fragment / job.planes.fragments_down * 8 + lane % 4 * 2;
    if (!job.band.meets(top, first_column, 9)) continue;
    unsigned words[parts_of<T> * count];
    const unsigned* word = job.planes.words + Index{warp_threads} * fragment + lane;
#pragma unroll
    for (int plane = 0; plane < parts_of<T> * count; ++plane, word += plane_words)
      words[plane] = __ldcs(word);
    bool is_wanted[4];
    D old[4] = {};
    double scales[4];
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      const int i = top + e / 2 * 8;
      const int j = first_column + e % 2;
      is_wanted[e] = i < job.c.rows && j < job.c.columns && job.band.meets(i, j);
      if (!is_wanted[e]) continue;
      if (reads_c) old[e] = job.c(i, j);
      scales[e] = job.row_scales[i].power[Choice] * job.column_scales[j].power[Choice];
    }
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      if (!is_wanted[e]) continue;
      const int i = top + e / 2 * 8;
      const int j = first_column + e % 2;
      const auto residue = [&](int modulus, int part = 0) {
        return __byte_perm(words[parts_of<T> * modulus + part], 0, 0x4440 + e);
      };
      const double unit = reciprocal_of_power(scales[e]);
      decltype(doubled(D{})) product;
      bool is_real = false;
      if constexpr (is_complex<T>) {
        const Int128 real = rebuilt_complex<count, false>(residue);
        const Int128 imag = rebuilt_complex<count, true>(residue);
        product = unit * Wide{static_cast<double>(real), static_cast<double>(imag)};
        is_real = is_hermitian && (i - j == job.band.least || i - j == job.band.most);
        if (is_real) old[e].imag = 0;
      } else {
        product = unit * static_cast<double>(rebuilt<count>(residue));
      }
      Wide result = widened(doubled(job.alpha) * product + doubled(job.beta) * doubled(old[e]));
      if (is_real) result.imag = 0;
      job.c(i, j) = rounded_to<D>(result);
    }
  }
}

template <Scalar T>
__global__ void __launch_bounds__(block_threads)
    rebuild(const STARLING_GRID_CONSTANT Rebuilding<Device<T>> job, const Verdict* verdict) {
  unrolled<choices>([&](auto choice) {
    if (verdict->choice == choice) rebuild_with<T, decltype(choice)::value>(job);
  });
}

}  // namespace starling::codelets::emulation
