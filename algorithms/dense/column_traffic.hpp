// Moves block columns through a GPU that cannot hold them all, for a factorization that goes from
// left to right. The order of submission alone bounds no traffic, so the caller waits here for the
// work that frees a place before it sends for the next column. With room for all, this does
// nothing.
#pragma once

#include "algorithms/algorithm.hpp"

namespace starling::algorithms {

template <Scalar T>
class ColumnTraffic {
 public:
  ColumnTraffic(Graph& graph, const TiledMatrix<T>& a, Index resident)
      : graph_(graph), a_(a), resident_(resident) {}

  /// Column k is finished, and `results[k]` is written by the task that finishes it.
  template <class Result>
  void advance(Index k, std::span<const Tile<Result>> results) {
    if (resident_ >= a_.block_columns()) return;
    graph_.send_home(a_.column(k));
    // The updates by the last two panels may still be waiting.
    if (k >= 2) {
      graph_.wait_for(results[k - 1]);
      graph_.retire(a_.column(k - 2));
    }
    const Index end = std::min(resident_ + std::max<Index>(k - 2, 0), a_.block_columns());
    for (fetched_ = std::max(fetched_, k + 1); fetched_ < end; ++fetched_)
      graph_.prefetch(a_.column(fetched_));
  }

  /// The finished column i is being applied to the group from `first` up to `end`, and i + 1 is
  /// next.
  void pass(Index i, Index first, Index end) {
    if (first < resident_ || resident_ >= a_.block_columns()) return;
    graph_.prefetch(a_.column(i + 1));
    graph_.wait_for(a_.column(end - 1));
    graph_.retire(a_.column(i));
  }

 private:
  Graph& graph_;
  const TiledMatrix<T>& a_;
  Index resident_;
  Index fetched_ = 0;
};

}  // namespace starling::algorithms
