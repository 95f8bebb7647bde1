// The instructions of Hopper that the 8-bit products use. Addresses are in shared memory.
#pragma once

#include <cstdint>

#include "codelets/support/cluster.cuh"

namespace starling::codelets::hopper {

__device__ inline void start_copy(unsigned target, const void* source, unsigned bytes,
                                  Barrier arrived) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(target),
      "l"(source), "r"(bytes), "r"(arrived.address)
      : "memory");
}

/// To the same address in both thread blocks of a cluster.
__device__ inline void start_copy_to_both(unsigned target, const void* source, unsigned bytes,
                                          Barrier arrived) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1], %2, [%3], %4;" ::"r"(target),
      "l"(source), "r"(bytes), "r"(arrived.address), "h"(std::uint16_t{3})
      : "memory");
}

/// Of swizzled vectors of 128 bytes, with 1024 bytes from each eight to the next.
__device__ inline std::uint64_t descriptor(unsigned address) {
  return (address & 0x3ffffU) >> 4U | 1ULL << 16U | 64ULL << 32U | 1ULL << 62U;
}

#define FOUR(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SIXTY_FOUR(i) SIXTEEN(i), SIXTEEN(i + 16), SIXTEEN(i + 32), SIXTEEN(i + 48)

/// By a warpgroup: 64 × 256 sums over 32 bytes of depth, which replace `sums` unless it `adds`.
__device__ inline void start_products(unsigned (&sums)[128], unsigned a, unsigned b, bool adds) {
  asm volatile(
      "{ .reg .pred adds; setp.ne.b32 adds, %130, 0;"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "
      "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, "
      "%38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, "
      "%56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, "
      "%74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, "
      "%92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, "
      "%108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, "
      "%123, %124, %125, %126, %127"
      "}, %128, %129, adds; }"
      : SIXTY_FOUR(0), SIXTY_FOUR(64)
      : "l"(descriptor(a)), "l"(descriptor(b)), "r"(int{adds}));
}

/// Keeps the compiler from reading the sums before the products have been waited for.
__device__ inline void pin(unsigned (&sums)[128]) {
  asm volatile("" : SIXTY_FOUR(0), SIXTY_FOUR(64)::"memory");
}

#undef FOUR
#undef SIXTEEN
#undef SIXTY_FOUR

__device__ inline void begin_batch() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void end_batch() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int Unfinished>
__device__ void wait_for_batches() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Unfinished) : "memory");
}

}  // namespace starling::codelets::hopper
