// The kernel of a product of two sparse matrices, C = A·B.
//
// A group of lanes takes a row of C, and collects it in a hash table in shared memory. It goes
// through A's row entry by entry, and its lanes take the entries of that row of B. Those lie in
// different columns, so no two lanes add to one sum, and every sum's terms come in a fixed order.
// The groups of a warp go in lockstep, since they would otherwise run one after the other.
// Bound by the latency of loading B's rows.
#pragma once

#include "codelets/multigrid/arrays.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {

/// How a launch shares out its threads and its shared memory.
struct RowTables {
  int log_lanes;
  int log_slots;

  /// One more than the slots, so that the tables of neighbouring groups start in different banks.
  [[nodiscard]] STARLING_ANYWHERE int stride() const { return (1 << log_slots) + 1; }
};

/// The length of a row that has not been counted yet, or has overflowed its table.
inline constexpr std::int32_t uncounted = -1;

class RowGroup {
 public:
  static constexpr unsigned empty = ~0U;

  /// `keys` has room for all the groups of the thread block.
  __device__ RowGroup(RowTables tables, unsigned* keys)
      : lanes(1 << tables.log_lanes),
        slots(1 << tables.log_slots),
        lane(static_cast<int>(threadIdx.x) & (lanes - 1)),
        offset(static_cast<int>(threadIdx.x >> tables.log_lanes) * tables.stride()),
        row(thread_in_grid() >> tables.log_lanes),
        shift_(32 - tables.log_slots),
        keys_(keys + offset) {}

  /// The whole warp calls this. In a group that `takes_part`, it calls `add(slot, entry of A, place
  /// in B)` for each term of the row, and returns how many columns the row has, or `uncounted`.
  template <class D, class Add>
  __device__ int collect(bool takes_part, CsrEntries<D> a, CsrEntries<D> b, Add add) {
    for (int slot = lane; slot < slots; slot += lanes) keys_[slot] = empty;
    __syncwarp();
    int taken = 0;
    const int end = takes_part ? a.end(row) : 0;
    for (int from = takes_part ? a.begin(row) : 0; __any_sync(whole_warp, from < end);) {
      const D factor = from + lane < end ? a.values[from + lane] : D{};
      const int inner = is_nought(factor) ? -1 : a.column(from + lane);
      const int first = inner < 0 ? 0 : b.begin(inner);
      const int last = inner < 0 ? 0 : b.end(inner);
      for (int k = 0; k < lanes && __any_sync(whole_warp, from < end); ++k) {
        const D left = of(factor, k);
        const int stop = of(last, k);
        for (int at = of(first, k) + lane; at < stop && taken <= slots; at += lanes) {
          if (const int slot = find(b.indices[at], taken); slot >= 0) add(slot, left, at);
        }
        __syncwarp();
        from = min(from + 1, end);
      }
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      taken += __shfl_xor_sync(whole_warp, taken, distance);
    return taken <= slots ? taken : uncounted;
  }

  /// The whole warp calls this, for `visit(slot, column, place in the sorted row)`. The slots
  /// depend on which lane came first, and the sorted row does not.
  template <class Visit>
  __device__ void for_each_column(Visit visit) const {
    for (int slot = lane;; slot += lanes) {
      // The lanes of a warp each find a column first, and then rank those together.
      while (slot < slots && keys_[slot] == empty) slot += lanes;
      if (!__any_sync(whole_warp, slot < slots)) return;
      const unsigned key = slot < slots ? keys_[slot] : empty;
      int place = 0;
#pragma unroll 8
      for (int other = 0; other < slots; ++other) place += keys_[other] < key ? 1 : 0;
      if (key != empty) visit(slot, static_cast<int>(key), place);
    }
  }

  const int lanes;
  const int slots;
  const int lane;
  const int offset;  ///< Of the group's table.
  const Index row;

 private:
  template <class U>
  __device__ U of(U value, int member) const {
    if constexpr (std::is_arithmetic_v<U>) {
      return __shfl_sync(whole_warp, value, member, lanes);
    } else {
      return {of(value.real, member), of(value.imag, member)};
    }
  }

  /// By linear probing. If the table is full, it is negative, and `taken` exceeds the slots.
  __device__ int find(unsigned column, int& taken) {
    unsigned slot = column * 0x9e3779b1U >> shift_;
    for (int tries = 0; tries < slots; ++tries, slot = (slot + 1) & (slots - 1)) {
      const unsigned found = atomicCAS(keys_ + slot, empty, column);
      if (found == empty) ++taken;
      if (found == empty || found == column) return static_cast<int>(slot);
    }
    taken = slots + 1;
    return -1;
  }

  int shift_;
  unsigned* keys_;
};

/// For the rows that are still uncounted. `longest` rises to the longest, or to the largest `int`
/// if one has overflowed.
template <class D>
__global__ void count_rows(CsrEntries<D> a, CsrEntries<D> b, Index rows, RowTables tables,
                           std::int32_t* lengths, int* longest) {
  extern __shared__ unsigned counted_keys[];
  RowGroup group(tables, counted_keys);
  const bool takes_part = group.row < rows && lengths[group.row] == uncounted;
  if (!__any_sync(whole_warp, takes_part)) return;
  const int length = group.collect(takes_part, a, b, [](int /*slot*/, D /*left*/, int /*at*/) {});
  if (!takes_part || group.lane != 0) return;
  lengths[group.row] = length;
  const int needed = length == uncounted ? std::numeric_limits<int>::max() : length;
  if (needed > __ldcg(longest)) atomicMax(longest, needed);
}

/// For the rows of C with over `least` entries, and at most `most`.
template <class D>
__global__ void multiply_rows(CsrEntries<D> a, CsrEntries<D> b, Index rows, RowTables tables,
                              int least, int most, const std::int32_t* starts,
                              std::int32_t* indices, D* values) {
  extern __shared__ double sums_and_keys[];
  D* const all_sums = reinterpret_cast<D*>(sums_and_keys);
  RowGroup group(tables, reinterpret_cast<unsigned*>(all_sums + (blockDim.x >> tables.log_lanes) *
                                                                    tables.stride()));
  const int start = group.row < rows ? starts[group.row] : 0;
  const int length = group.row < rows ? starts[group.row + 1] - start : 0;
  const bool takes_part = length > least && length <= most;
  if (!__any_sync(whole_warp, takes_part)) return;
  D* const sums = all_sums + group.offset;
  for (int slot = group.lane; slot < group.slots; slot += group.lanes) sums[slot] = D{};
  group.collect(takes_part, a, b,
                [&](int slot, D left, int at) { sums[slot] = sums[slot] + left * b.values[at]; });
  group.for_each_column([&](int slot, int column, int place) {
    indices[start + place] = column;
    values[start + place] = sums[slot];
  });
}

}  // namespace starling::codelets
