#include <bit>

#include "codelets/elementwise/norm.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// Grids do not depend on the card, since they decide the order of the sums.
constexpr Index most_norm_blocks = 2048;
// A thread has this many loads in flight. With one, a kernel that only reads waits on latency.
constexpr int loads_at_once = 4;
// A thread gets at least this many entries where it can, to pay for the merge that follows.
constexpr Index entries_per_merge = 16;

template <class Tally, class D>
__device__ void include_loaded(Tally& tally, D entry) {
  if constexpr (std::floating_point<D>) {
    tally.include(entry);
  } else {
    tally.include(entry.real, entry.imag);
  }
}

/// Merges the tallies of teams of `lanes` threads, a power of two, that lie `spacing` apart. Every
/// thread of the block calls this; lane 0 of each team gets the result.
template <class Tally>
__device__ Tally merge_lanes(Tally tally, int lane, int lanes, int spacing) {
  __shared__ Tally of_thread[block_threads];
  for (int half = lanes / 2; half > 0; half /= 2) {
    // A thread hands over once, so a slot is not written again within a call.
    if (lane >= half && lane < 2 * half) of_thread[threadIdx.x] = tally;
    __syncthreads();
    if (lane < half) tally.merge(of_thread[threadIdx.x + half * spacing]);
  }
  if (lanes > 1) __syncthreads();  // Before the next call writes.
  return tally;
}

template <class Tally>
__device__ void store_block_tally(Tally tally, Tally* of_block) {
  tally = merge_lanes(tally, static_cast<int>(threadIdx.x), block_threads, 1);
  if (threadIdx.x == 0) of_block[blockIdx.x] = tally;
}

// A tally for each thread block. Entries are dealt out as by `for_each_entry`, so the tile's shape
// does not matter. Bound by memory.
template <class D, class Tally>
__global__ void tally_by_block(View<const D> a, Tally* of_block) {
  const Index row_step = threads_in_grid() % a.rows;
  const Index column_step = threads_in_grid() / a.rows;
  Index i = thread_in_grid() % a.rows;
  Index j = thread_in_grid() / a.rows;
  Tally tally{};
  while (j < a.columns) {
    D loaded[loads_at_once];
#pragma unroll
    for (D& entry : loaded) {
      entry = j < a.columns ? a(i, j) : D{};
      i += row_step;
      j += column_step;
      if (i >= a.rows) {
        i -= a.rows;
        ++j;
      }
    }
#pragma unroll
    for (const D& entry : loaded) include_loaded(tally, entry);
  }
  store_block_tally(tally, of_block);
}

// One tally of `count`, by a single block. Bound by latency.
template <class Tally>
__global__ void merge_tallies(const Tally* tallies, Index count, Tally* result) {
  Tally tally{};
  for (Index i = threadIdx.x; i < count; i += block_threads) tally.merge(tallies[i]);
  store_block_tally(tally, result);
}

/// How a tile's rows or columns are dealt out. A team of `lanes` threads sums a line.
struct LineTeams {
  Index count;
  Index length;
  Index to_next_line;
  Index to_next_entry;
  int lanes;
  int spacing;  ///< Between a team's threads, so that a warp reads down the columns.

  template <class D>
  LineTeams(Lines lines, View<const D> a) {
    const bool columns = lines == Lines::columns;
    count = columns ? a.columns : a.rows;
    length = columns ? a.rows : a.columns;
    to_next_line = columns ? a.ld : 1;
    to_next_entry = columns ? 1 : a.ld;
    const auto fewest_teams =
        std::bit_ceil<std::uint64_t>(columns ? 1 : std::min<Index>(count, warp_threads));
    lanes = static_cast<int>(
        std::clamp<std::uint64_t>(std::bit_floor<std::uint64_t>(length / entries_per_merge), 1,
                                  block_threads / fewest_teams));
    spacing = columns ? 1 : per_block();
  }

  STARLING_ANYWHERE int per_block() const { return block_threads / lanes; }
  [[nodiscard]] Index blocks() const {
    return std::min(divide_up(count, per_block()), most_norm_blocks);
  }
  /// Lines too few to fill the GPU are each shared by this many teams. Those have all the lanes
  /// that they may, so a block then has at most `warp_threads` lines.
  [[nodiscard]] Index shares() const {
    return std::clamp<Index>(length / (lanes * entries_per_merge), 1, most_norm_blocks / blocks());
  }
};

// Sums of moduli along lines. Row y of the grid takes share y of each line, and writes column y of
// `sums`. If that is null, each block leaves only its largest sum. Bound by memory.
template <class D>
__global__ void sum_by_team(const D* a, LineTeams teams, double* sums, LargestModulus* of_block) {
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread / teams.spacing % teams.lanes;
  const int team = teams.spacing == 1 ? thread / teams.lanes : thread % teams.spacing;
  const Index start = Index{blockIdx.y} * teams.lanes + lane;
  const Index step = Index{gridDim.y} * teams.lanes;
  const Index per_block = teams.per_block();
  LargestModulus largest{};
  for (Index first = blockIdx.x * per_block; first < teams.count; first += gridDim.x * per_block) {
    const Index line = first + team;
    const Index length = line < teams.count ? teams.length : 0;
    SumOfModuli sum{};
    for (Index k = start; k < length; k += loads_at_once * step) {
      D loaded[loads_at_once];
#pragma unroll
      for (int n = 0; n < loads_at_once; ++n) {
        const Index at = k + n * step;
        loaded[n] = at < length ? a[line * teams.to_next_line + at * teams.to_next_entry] : D{};
      }
#pragma unroll
      for (int n = 0; n < loads_at_once; ++n) {
        if (k + n * step < length) include_loaded(sum, loaded[n]);
      }
    }
    sum = merge_lanes(sum, lane, teams.lanes, teams.spacing);
    if (lane == 0 && line < teams.count) {
      if (sums != nullptr) sums[line + blockIdx.y * teams.count] = sum.value;
      largest.include(sum.value);
    }
  }
  if (sums == nullptr) store_block_tally(largest, of_block);
}

template <class... Parameters, class... Arguments>
void launch_grid(Cuda& cuda, void (*function)(Parameters...), Index across, Index down,
                 Arguments... arguments) {
  function<<<dim3(narrow(across), narrow(down)), block_threads, 0, cuda.stream()>>>(arguments...);
  check(cudaGetLastError());
}

/// With one team for each line.
template <class D>
void sum_whole_lines(Cuda& cuda, const D* a, const LineTeams& teams, View<double> sums,
                     LargestModulus* of_block) {
  const bool keeps_all = sums.rows == teams.count;
  launch_grid(cuda, sum_by_team<D>, teams.blocks(), 1, a, teams, keeps_all ? sums.data : nullptr,
              of_block);
  if (keeps_all) return;
  launch_grid(cuda, merge_tallies<LargestModulus>, 1, 1, of_block, teams.blocks(),
              reinterpret_cast<LargestModulus*>(sums.data));
}

}  // namespace

template <Scalar T, class Tally>
void TallyEntries<T, Tally>::cuda(Cuda& cuda, View<const T> a, View<Tally> tally) {
  const Index blocks =
      std::min(divide_up(a.rows * a.columns, block_threads * entries_per_merge), most_norm_blocks);
  Tally* of_block = blocks > 1 ? cuda.workspace<Tally>(most_norm_blocks) : tally.data;
  launch_grid(cuda, tally_by_block<Device<T>, Tally>, blocks, 1, on_device(a), of_block);
  if (blocks > 1) launch_grid(cuda, merge_tallies<Tally>, 1, 1, of_block, blocks, tally.data);
}

template <Scalar T>
void SumLines<T>::cuda(Cuda& cuda, Lines lines, View<const T> a, View<double> sums) {
  // Half a MiB, whatever the tile: a result for each block, and then the shares.
  double* workspace = cuda.workspace<double>(most_norm_blocks * (1 + warp_threads));
  auto* of_block = reinterpret_cast<LargestModulus*>(workspace);
  const LineTeams teams(lines, a);
  if (teams.shares() == 1) {
    sum_whole_lines(cuda, on_device(a).data, teams, sums, of_block);
    return;
  }
  // The shares form a small matrix, whose rows add up to the lines' sums.
  const View<double> shares = view(workspace + most_norm_blocks, teams.count, teams.shares());
  launch_grid(cuda, sum_by_team<Device<T>>, teams.blocks(), shares.columns, on_device(a).data,
              teams, shares.data, of_block);
  sum_whole_lines<double>(cuda, shares.data, LineTeams(Lines::rows, View<const double>(shares)),
                          sums, of_block);
}

#define INSTANTIATE(T)                                \
  STARLING_CUDA_BODY(TallyEntries<T, LargestModulus>) \
  STARLING_CUDA_BODY(TallyEntries<T, SumOfSquares>)   \
  STARLING_CUDA_BODY(SumLines<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
