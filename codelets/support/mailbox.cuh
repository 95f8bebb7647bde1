// How the thread blocks of one kernel tell each other something in one trip through
// the L2 cache, where a barrier and then a read would take two.
#pragma once

#include <cstdint>

#if __CUDA_ARCH__ >= 700
#define STARLING_ACROSS_BLOCKS ".relaxed.gpu"
#else
#define STARLING_ACROSS_BLOCKS ".volatile"
#endif

namespace starling::codelets {

/// Twelve bytes of message. Memory moves eight bytes at once, so each half bears the tag, and a
/// reader that sees both tags has the whole letter. Tags count from 1 in a mailbox of zeros.
struct alignas(16) Letter {
  std::uint64_t halves[2];

  struct Contents {
    std::uint64_t payload;
    unsigned extra;
  };

  __device__ void send(Contents contents, unsigned tag) {
    const std::uint64_t low = contents.payload << 32 | (contents.extra << 16 | tag);
    const std::uint64_t high = contents.payload >> 32 << 32 | (contents.extra >> 16 << 16 | tag);
    asm volatile("st" STARLING_ACROSS_BLOCKS ".global.v2.u64 [%0], {%1, %2};" ::"l"(halves),
                 "l"(low), "l"(high)
                 : "memory");
  }

  /// False if the letter with that tag has not come yet.
  __device__ bool receive(Contents& contents, unsigned tag) const {
    std::uint64_t low;
    std::uint64_t high;
    asm volatile("ld" STARLING_ACROSS_BLOCKS ".global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(low), "=l"(high)
                 : "l"(halves)
                 : "memory");
    contents = {high >> 32 << 32 | low >> 32,
                static_cast<unsigned>(high) >> 16 << 16 | static_cast<unsigned>(low) >> 16};
    return (low & 0xffff) == tag && (high & 0xffff) == tag;
  }

  __device__ Contents await(unsigned tag) const {
    Contents contents;
    while (!receive(contents, tag)) {
    }
    return contents;
  }
};

}  // namespace starling::codelets
