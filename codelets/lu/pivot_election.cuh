// How the thread blocks of a leaf agree on a pivot, and all learn its row. Every thread calls an
// election with its block's best offer, after a barrier, and gets the grid's best.
#pragma once

#include "codelets/lu/pivot_claim.cuh"
#include "codelets/support/cluster.cuh"
#include "codelets/support/mailbox.cuh"

namespace starling::codelets::leaf {

/// The columns of a strip: for two rows, half of a thread's registers.
template <class D>
inline constexpr int strip_width = sizeof(D) > 8 ? 16 : 32;

/// A row of a strip, also as the words that a warp carries.
template <class D>
union alignas(16) StripRow {
  static constexpr int words = strip_width<D> * sizeof(D) / sizeof(std::uint64_t);

  D entries[strip_width<D>];
  std::uint64_t bits[words];
};

/// A candidate for the pivot.
template <class D>
struct Offer {
  StripRow<D> row;
  std::uint64_t size;  ///< With the next, its `Claim`.
  unsigned position;
  unsigned source;  ///< Where the row lies.
};

/// Of up to 32, for a whole warp.
template <class D>
__device__ const Offer<D>& best_of(const Offer<D>* offers, int count) {
  const int lane = threadIdx.x % warp_threads;
  return offers[best_lane(lane < count ? Claim{offers[lane].size, offers[lane].position}
                                       : Claim{})];
}

/// For a cooperative kernel. One warp of each block reads all claims, and then the winner's row:
/// two trips through the L2 cache. There are two rounds of letters, since no block can be more than
/// one column ahead of another.
template <class D>
struct ByMailbox {
  static constexpr int letters_per_block = 2 * (1 + warp_threads);

  Letter* letters;
  unsigned first_tag;

  __device__ void open() const {}
  __device__ void close() const {}

  __device__ const Offer<D>& elect(const Offer<D>& own, unsigned column) const {
    __shared__ Offer<D> winner;
    if (threadIdx.x < warp_threads) exchange(own, first_tag + column, winner);
    __syncthreads();
    return winner;
  }

 private:
  __device__ Letter& claim(unsigned tag, int block) const {
    return letters[tag % 2 * gridDim.x + block];
  }
  __device__ Letter& row(unsigned tag, int block, int lane) const {
    return letters[2 * gridDim.x + (tag % 2 * gridDim.x + block) * warp_threads + lane];
  }

  __device__ void exchange(const Offer<D>& own, unsigned tag, Offer<D>& winner) const {
    constexpr int words = StripRow<D>::words;
    const int lane = threadIdx.x;
    if (lane == 0) claim(tag, blockIdx.x).send({own.size, own.position}, tag);
    if (lane < words) row(tag, blockIdx.x, lane).send({own.row.bits[lane], own.source}, tag);
    Claim best;
    int sender = 0;
    for (int block = lane; block < gridDim.x; block += warp_threads) {
      const Letter::Contents letter = claim(tag, block).await(tag);
      if (const Claim other{letter.payload, letter.extra}; other.beats(best)) {
        best = other;
        sender = block;
      }
    }
    const int leader = best_lane(best);
    const Letter::Contents part =
        row(tag, __shfl_sync(whole_warp, sender, leader), lane % words).await(tag);
    if (lane < words) winner.row.bits[lane] = part.payload;
    if (lane != leader) return;
    winner.position = best.position;
    winner.source = part.extra;
  }
};

// `st.async` came with CUDA 12.1.
#define STARLING_HAS_CLUSTERS (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201)

/// For a grid that is one thread block cluster, from compute capability 9.0 on. Each block writes
/// its offer straight into the shared memory of all, where a barrier counts the bytes that arrive.
template <class D>
struct InCluster {
  static constexpr int most_blocks = 16;

  /// All of the kernel's dynamic shared memory. As above, there are two rounds.
  struct Inbox {
    Offer<D> offers[2][most_blocks];
    std::uint64_t barriers[2];
  };

#if __CUDA_ARCH__ >= 900 && STARLING_HAS_CLUSTERS
  __device__ void open() const {
    if (gridDim.x == 1) return;
    if (threadIdx.x < 2) barrier_of(threadIdx.x).reset(1);
    close();
  }

  __device__ void close() const {
    if (gridDim.x > 1) hopper::synchronize_cluster();
  }

  __device__ const Offer<D>& elect(const Offer<D>& own, unsigned column) const {
    constexpr unsigned bytes = sizeof(Offer<D>);
    Offer<D>* const offers = inbox().offers[column % 2];
    const hopper::Barrier barrier = barrier_of(column % 2);
    if (const unsigned lane = threadIdx.x % warp_threads; lane < bytes / sizeof(ulonglong2)) {
      const ulonglong2 part = reinterpret_cast<const ulonglong2*>(&own)[lane];
      const unsigned place = shared_address(offers + blockIdx.x) + lane * sizeof(ulonglong2);
      for (unsigned block = threadIdx.x / warp_threads; block < gridDim.x;
           block += block_threads / warp_threads) {
        asm volatile(
            "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 "
            "[%0], {%1, %2}, [%3];" ::"r"(in_block(place, block)),
            "l"(part.x), "l"(part.y), "r"(in_block(barrier.address, block))
            : "memory");
      }
    }
    if (threadIdx.x == block_threads - 1) barrier.arrive_and_expect(gridDim.x * bytes);
    barrier.wait_for_cluster(column / 2 % 2);
    return best_of(offers, gridDim.x);
  }

 private:
  __device__ static Inbox& inbox() {
    extern __shared__ __align__(16) unsigned char shared[];
    return *reinterpret_cast<Inbox*>(shared);
  }
  __device__ static hopper::Barrier barrier_of(unsigned round) {
    return {shared_address(inbox().barriers + round)};
  }
  __device__ static unsigned in_block(unsigned address, unsigned block) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
    return address;
  }
#else  // Only a single block is launched, which needs no election.
  __device__ void open() const {}
  __device__ void close() const {}
  __device__ const Offer<D>& elect(const Offer<D>& own, unsigned /*column*/) const { return own; }
#endif
};

}  // namespace starling::codelets::leaf
