// How the kernel of a Krylov step begins and ends. An iteration of a small system is bound by the
// latency of its kernels, so each starts while the one before it ends, and its last thread block
// advances the scalars.
#pragma once

#include <cuda/atomic>

#include "codelets/krylov/step_frame.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {

/// Every thread of the block calls this, with a barrier between calls. The first gets the result.
__device__ inline Sums reduce_block(Sums sums, Reduction reduction) {
  __shared__ double of_warp[block_threads / warp_threads][4];
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    sums.include({{from_lane(sums.dot.real, distance), from_lane(sums.dot.imag, distance)},
                  from_lane(sums.size, distance),
                  from_lane(sums.scaled, distance)},
                 reduction);
  }
  if (threadIdx.x % warp_threads == 0) {
    double* own = of_warp[threadIdx.x / warp_threads];
    own[0] = sums.dot.real;
    own[1] = sums.dot.imag;
    own[2] = sums.size;
    own[3] = sums.scaled;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < block_threads / warp_threads; ++warp) {
      const double* other = of_warp[warp];
      sums.include({{other[0], other[1]}, other[2], other[3]}, reduction);
    }
  }
  return sums;
}

/// Adds this thread's share of the terms, which other thread blocks have written.
__device__ inline void include_terms(Sums& total, const PartialSums& partial, int count,
                                     Reduction reduction) {
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += block_threads) {
    const Sums& term = partial.terms[i];
    total.include({{load_coherent(&term.dot.real), load_coherent(&term.dot.imag)},
                   load_coherent(&term.size),
                   load_coherent(&term.scaled)},
                  reduction);
  }
}

template <class Scalars>
struct StepFrame {
  StepControl control;
  KrylovState* state;
  PartialSums* partial;  ///< Null for a step without a stage.
  runtime::Pulse pulse;

  /// Every thread calls this before it touches a vector, and returns at once on false.
  [[nodiscard]] __device__ bool enter() const {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    if (state->allows(control.gate)) return true;
    if (control.concludes && thread_in_grid() == 0) {
      state->pass_over(control.role);
      report(*state);
    }
    return false;
  }

  /// Leaves one term for each thread block, so that their order is fixed whichever ends last.
  __device__ void leave(Sums sums) const {
    if (partial == nullptr) return;
    const Reduction reduction = reduction_for(control.role);
    sums = reduce_block(sums, reduction);
    bool is_last = false;
    if (threadIdx.x == 0) {
      partial->terms[blockIdx.x] = sums;
      if (blockIdx.x == 0) partial->count = static_cast<int>(gridDim.x);
      if (control.concludes) {
        cuda::atomic_ref<unsigned, cuda::thread_scope_device> arrivals(state->arrivals);
        is_last = arrivals.fetch_add(1, cuda::memory_order_acq_rel) == gridDim.x - 1;
        if (is_last) state->arrivals = 0;
      }
    }
    if (!__syncthreads_or(is_last)) return;
    conclude([&] {
      Sums share;
      include_terms(share, *partial, static_cast<int>(gridDim.x), reduction);
      return share;
    });
  }

  /// For every thread of one block. `find_share` gives the thread's share of the total.
  template <class FindShare>
  __device__ void conclude(FindShare find_share) const {
    // One thread advances the scalars, and in global memory would wait for each in turn. So the
    // block fetches them at once, beside the terms.
    constexpr unsigned words = sizeof(KrylovScalars) / sizeof(double);
    static_assert(words <= block_threads);
    __shared__ double copy[words];
    double* const word = reinterpret_cast<double*>(state) + threadIdx.x;
    const double fetched = threadIdx.x < words ? load_coherent(word) : 0;
    const Sums share = find_share();
    if (threadIdx.x < words) copy[threadIdx.x] = fetched;

    const Sums total = reduce_block(share, reduction_for(control.role));
    if (threadIdx.x == 0) {
      auto& scalars = *reinterpret_cast<KrylovScalars*>(copy);
      advance(scalars, control.stage, total);
      state->remember(control.role, scalars);
      report(scalars);
    }
    __syncthreads();
    if (threadIdx.x < words) *word = copy[threadIdx.x];
  }

 private:
  // Inlined, it would be compiled again for each kernel.
  __device__ __noinline__ static void advance(KrylovScalars& scalars, int stage, Sums total) {
    scalars.advance<Scalars>(stage, total);
  }

  __device__ void report(const KrylovScalars& scalars) const {
    if (control.role == Role::convergence) pulse.send(scalars.phase != Phase::iterating);
  }
};

/// As `launch_strided`, for a kernel that begins with `StepFrame::enter`. Its launch overlaps the
/// end of the kernel before it. Starting it sooner, by an explicit trigger, measured slower.
template <auto Function, class... Arguments>
void launch_step(Cuda& cuda, Index items, Arguments... arguments) {
  // Code for an older card does not wait for the kernel before it.
  thread_local const bool may_start_early = [] {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, Function));
    return attributes.ptxVersion >= 90;
  }();
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{.gridDim = strided_blocks<Function>(cuda, items),
                                  .blockDim = block_threads,
                                  .stream = cuda.stream(),
                                  .attrs = &early,
                                  .numAttrs = may_start_early ? 1U : 0U};
  check(cudaLaunchKernelEx(&launch, Function, arguments...));
}

}  // namespace starling::codelets
