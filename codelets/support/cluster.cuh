// How the thread blocks of a cluster wait for each other, from compute capability 9.0 on. Addresses
// are in shared memory.
#pragma once

namespace starling::codelets::hopper {

/// Counts arrivals and copied bytes. Its phases alternate in parity.
struct Barrier {
  unsigned address;

  __device__ void reset(unsigned arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals));
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  __device__ void arrive_and_expect(unsigned bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }
  /// At this address in that thread block of the cluster.
  __device__ void arrive_in(unsigned block) const {
    asm volatile(
        "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(address),
        "r"(block)
        : "memory");
  }
  __device__ void wait(unsigned parity) const {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(address),
        "r"(parity)
        : "memory");
  }
  /// The same, and then what other thread blocks stored for this phase is visible.
  __device__ void wait_for_cluster(unsigned parity) const {
    asm volatile(
        "{ .reg .pred done; again:"
        "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

__device__ inline void synchronize_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

}  // namespace starling::codelets::hopper
