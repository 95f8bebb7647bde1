// The search for a pivot within a warp, by LAPACK's rule: the first of the largest |re| + |im|.
#pragma once

#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {

/// A row's claim to be the pivot. The larger size wins, and then the earlier position.
struct Claim {
  static constexpr unsigned nobody = ~0U;
  std::uint64_t size = 0;  ///< The bits of a number that is not negative, so a NaN beats all.
  unsigned position = nobody;

  __device__ bool beats(Claim other) const {
    return (size > other.size) | ((size == other.size) & (position < other.position));
  }
};

template <class D>
__device__ std::uint64_t size_of(D value) {
  const auto parts = as_complex(value);
  auto size = parts.real;
  if constexpr (!std::floating_point<D>) size = fabs(parts.real) + fabs(parts.imag);
  if constexpr (sizeof size == sizeof(float)) {
    return std::uint64_t{__float_as_uint(size) << 1} << 32;
  } else {
    return static_cast<std::uint64_t>(__double_as_longlong(size)) << 1;
  }
}

/// The lane with the best claim of the warp.
__device__ inline int best_lane(Claim claim) {
#if __CUDA_ARCH__ >= 800
  // The leading bits of the sizes nearly always decide, and the lane's number rides beneath them.
  constexpr unsigned last_lane = warp_threads - 1;
  const auto high = static_cast<unsigned>(claim.size >> 32);
  const unsigned key = claim.position == Claim::nobody
                           ? 0
                           : (max(high, last_lane + 1) & ~last_lane) | threadIdx.x % warp_threads;
  const unsigned greatest = __reduce_max_sync(whole_warp, key);
  if (!__any_sync(whole_warp, (key ^ greatest) - 1 < last_lane)) return greatest % warp_threads;
  bool leads = high == __reduce_max_sync(whole_warp, high);
  const unsigned low = leads ? static_cast<unsigned>(claim.size) : 0;
  leads &= low == __reduce_max_sync(whole_warp, low);
  const unsigned position = leads ? claim.position : Claim::nobody;
  leads &= position == __reduce_min_sync(whole_warp, position);
#else
  Claim best = claim;
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    const Claim other{__shfl_xor_sync(whole_warp, best.size, distance),
                      __shfl_xor_sync(whole_warp, best.position, distance)};
    if (other.beats(best)) best = other;
  }
  const bool leads = !best.beats(claim);
#endif
  return __ffs(__ballot_sync(whole_warp, leads)) - 1;
}

}  // namespace starling::codelets
