// The sparse product with one vector.
//
// The *path* of a matrix lists each row's entries and then the row's end. Equal shares of it are
// equal work, whether they hold many empty rows or a part of one long row.
#pragma once

#include "codelets/sparse/spmm_support.cuh"

namespace starling::codelets {

/// A place on the path, by the row ends and the entries before it.
struct PathPoint {
  int row;
  int entry;
};

/// In order, so that the worst of several is the greatest.
enum class RowStarts { even, uneven, bad };

/// What the product does to guard against a bad matrix: here nothing, since it has been checked.
struct Unguarded {
  __device__ RowStarts starts() const { return RowStarts::uneven; }
  __device__ int checked(int column) const { return column; }
  template <class D>
  __device__ D old(const D* y, Weights<D> weights) const {
    return weights.old(y);
  }
  template <class D>
  __device__ D keep(int /*row*/, D old, Weights<D> /*weights*/) const {
    return old;
  }
  /// After the product, for every thread. True if it has been undone.
  template <class D>
  __device__ bool undo_if_bad(View<D> /*y*/) const {
    return false;
  }
};

/// y = α·A·x + β·y for the rows that end between two places, from the entries between them. Returns
/// the sum of the entries that follow the last such end. The warp's lanes multiply a run of entries
/// into shared memory, whatever their rows, and then each lane adds up a row.
template <class D, class Guard = Unguarded>
__device__ D multiply_stretch(const ProductRows<D>& a, const D* x, D* y, Weights<D> weights,
                              PathPoint from, PathPoint to, Guard guard = {}) {
  constexpr int batch = sizeof(D) <= 8 ? 8 : 4;
  constexpr int run = batch * warp_threads;
  // A gap after each round of the banks, or rows of one even length would all meet in few of them.
  constexpr int round = 128 / sizeof(D);
  __shared__ D of_warp[product_threads / warp_threads][run + run / round];
  const auto product = [&](int at) -> D& {
    return of_warp[threadIdx.x / warp_threads][at + static_cast<unsigned>(at) / round];
  };
  const int lane = lane_in_warp();
  int row = from.row;
  int done = from.entry;
  const auto end_of = [&](int own) { return own < to.row ? a.start(own + 1) : INT_MAX; };

  D unfinished{};
  int first = done - done % warp_threads;
  do {
    const int end = min(first + run, to.entry);
    int row_end = end_of(row + lane);
    int columns[batch];
    D values[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const int at = first + b * warp_threads + lane;
      columns[b] = at < end ? load_streaming(a.columns + at) - a.origin : -1;
      values[b] = at < end ? load_streaming(a.values + at) : D{};
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      if (first + b * warp_threads + lane < end) columns[b] = guard.checked(columns[b]);
      values[b] = values[b] * (columns[b] >= 0 ? load_constant(x + columns[b]) : D{});
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) product(b * warp_threads + lane) = values[b];
    __syncwarp();
    for (;; row_end = end_of(row + lane)) {
      const bool finishes = row_end <= end;
      const D old = finishes ? guard.old(y + row + lane, weights) : D{};
      const int stop = min(row_end, end);
      const int before = __shfl_up_sync(whole_warp, stop, 1);
      D sum = sum_ranges((lane == 0 ? done : before) - first, stop - first,
                         [&](int at) { return product(at); });
      if (lane == 0) sum = unfinished + sum;
      if (finishes) y[row + lane] = weights.blend(sum, guard.keep(row + lane, old, weights));
      const int finished = __popc(__ballot_sync(whole_warp, finishes));
      row += finished;
      done = __shfl_sync(whole_warp, stop, warp_threads - 1);
      unfinished = finished < warp_threads ? of_lane(sum, finished) : D{};
      if (finished < warp_threads) break;
    }
    __syncwarp();
    first += run;
  } while (first < to.entry);
  return unfinished;
}

// y = α·A·x + β·y, with `group` whole rows to a warp. Bound by memory, or by the second cache's
// rate of requests where the columns are scattered.
template <class D>
__global__ void __launch_bounds__(product_threads)
    multiply_whole_rows(ProductRows<D> a, const D* x, D* y, Weights<D> weights, int group) {
  const Index first = thread_in_grid() / warp_threads * group;
  if (first >= a.rows) return;
  const int from = static_cast<int>(first);
  const int to = min(from + group, a.rows);
  multiply_stretch(a, x, y, weights, {from, a.start(from)}, {to, a.start(to)});
}

/// For rows of like lengths.
template <class D>
void spmv_by_rows(Cuda& cuda, ProductRows<D> a, const D* x, D* y, Weights<D> weights) {
  // From one run to four, as far as all multiprocessors stay busy, in at most two turns of the
  // lanes.
  const Index entries =
      std::clamp<Index>(a.entries / (busy_threads(cuda) / warp_threads), 256, 1024);
  const int group = narrow(std::clamp<Index>(entries / a.mean_length(), 1, 2 * (warp_threads - 1)));
  launch_layers<multiply_whole_rows<D>>(cuda, divide_up(a.rows, group) * warp_threads, 1, a, x, y,
                                        weights, group);
}

/// Cuts the path into a large share for each resident warp, and an eighth of it into small ones.
/// Those go to whichever multiprocessors are done first.
class PathShares {
 public:
  PathShares(Index path, Index warps)
      : large_(std::max((path - path / 8) / warps, least)),
        small_(std::max(large_ / 8, least)),
        larges_(std::min(warps, path / large_)),
        count_(larges_ + divide_up(path - larges_ * large_, small_)) {}

  [[nodiscard]] STARLING_ANYWHERE Index count() const { return count_; }
  __device__ Index start(Index share) const {
    return share <= larges_ ? share * large_ : larges_ * large_ + (share - larges_) * small_;
  }
  __device__ Index share_of(Index position) const {
    const Index beyond = position - larges_ * large_;
    return beyond < 0 ? position / large_ : larges_ + beyond / small_;
  }

 private:
  static constexpr Index least = 240;  // Mostly one run, with its alignment.

  Index large_;
  Index small_;
  Index larges_;
  Index count_;
};

/// The rows that end before `position` on the path. Each half of a warp searches for one position.
template <class D>
__device__ int rows_before(const ProductRows<D>& a, Index position) {
  constexpr int probes = warp_threads / 2;
  const unsigned half = lane_in_warp() < probes ? 0xffffU : 0xffff0000U;
  int low = 0;
  int high = a.rows;
  while (__any_sync(whole_warp, low < high)) {
    const int step = (high - low) / probes + 1;
    const int row = low + (lane_in_warp() % probes + 1) * step - 1;
    const bool ends_before = row < high && Index{a.start(row + 1)} + row < position;
    low += __popc(__ballot_sync(whole_warp, ends_before) & half) * step;
    high = min(high, low + step - 1);
  }
  return low;
}

// y = α·A·x + β·y, but for the sum of the row that each share leaves unfinished. A warp has one
// share of the path. Bound as above.
template <class D, class Guard>
__global__ void __launch_bounds__(product_threads)
    multiply_along_path(ProductRows<D> a, const D* x, D* y, Weights<D> weights, PathShares shares,
                        Carry* carries, D* left_over, Guard guard) {
  admit_next_kernel();
  const Index share = thread_in_grid() / warp_threads;
  if (share >= shares.count()) return;
  const RowStarts starts = guard.starts();
  if (starts != RowStarts::uneven && lane_in_warp() == 0) carries[share] = {};
  if (starts == RowStarts::bad) return;
  const Index path = Index{a.rows} + a.entries;
  const Index from = shares.start(share);
  const Index to = min(shares.start(share + 1), path);
  PathPoint begin;
  PathPoint end;
  if (starts == RowStarts::even) {  // Whole rows will do, in proportion and without a search.
    const auto row_near = [&](Index position) {
      const int row = static_cast<int>(position * a.rows / path);
      return PathPoint{row, a.start(row)};
    };
    begin = row_near(from);
    end = row_near(to);
  } else {
    const int found = rows_before(a, lane_in_warp() < warp_threads / 2 ? from : to);
    const int first_row = __shfl_sync(whole_warp, found, 0);
    const int row = __shfl_sync(whole_warp, found, warp_threads - 1);
    if (lane_in_warp() == 0) {
      const Index row_start = Index{a.start(row)} + row;
      const bool leads = row < a.rows && row_start >= from && row_start < to;
      const Index last = leads ? shares.share_of(Index{a.start(row + 1)} + row) : share;
      carries[share] = {row, static_cast<int>(last - share)};
    }
    begin = {first_row, static_cast<int>(from - first_row)};
    end = {row, static_cast<int>(to - row)};
  }
  const D unfinished = multiply_stretch(a, x, y, weights, begin, end, guard);
  if (lane_in_warp() == 0) left_over[share] = unfinished;
}

// A thread to a share. Bound by latency, and short.
template <class D, class Guard>
__global__ void finish_path(const Carry* carries, View<const D> left_over, D alpha, View<D> y,
                            Guard guard) {
  wait_for_earlier_kernel();
  if (!guard.undo_if_bad(y)) add_own_carry(carries, left_over, alpha, y.data, Index{1});
}

/// For rows of any lengths.
template <class D, class Guard>
class PathProduct {
 public:
  PathProduct(Cuda& cuda, Index rows, Index entries)
      : cuda_(cuda), shares_(rows + entries, resident_warps<kernel>(cuda)) {}

  /// The entries of workspace that `run` needs.
  [[nodiscard]] Index room() const {
    return shares_.count() + room_for_carries<D>(shares_.count());
  }

  void run(ProductRows<D> a, const D* x, D* y, Weights<D> weights, D* left_over,
           Guard guard) const {
    const Index count = shares_.count();
    auto* const carries = reinterpret_cast<Carry*>(left_over + count);
    if constexpr (std::same_as<Guard, Unguarded>) {
      launch_layers<kernel>(cuda_, count * warp_threads, 1, a, x, y, weights, shares_, carries,
                            left_over, guard);
      if (count == 1) return;
    } else {
      launch_early<kernel>(cuda_, count * warp_threads, a, x, y, weights, shares_, carries,
                           left_over, guard);
    }
    launch_early<finish_path<D, Guard>>(cuda_, count, carries, view<const D>(left_over, count, 1),
                                        weights.alpha, view(y, a.rows, 1), guard);
  }

 private:
  static constexpr auto kernel = multiply_along_path<D, Guard>;

  Cuda& cuda_;
  PathShares shares_;
};

template <class D>
void spmv_along_path(Cuda& cuda, ProductRows<D> a, const D* x, D* y, Weights<D> weights) {
  const PathProduct<D, Unguarded> product(cuda, a.rows, a.entries);
  product.run(a, x, y, weights, cuda.workspace<D>(product.room()), {});
}

}  // namespace starling::codelets
