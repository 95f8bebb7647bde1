// A factorization's row exchanges as one permutation, which a solve applies in a single step.
#pragma once

#include <mutex>
#include <numeric>
#include <span>

#include "runtime/memory/tile.hpp"

namespace starling::api {

class RowOrder {
 public:
  /// The `order` of `algorithms::lu_solve`, from LAPACK's pivots of a square matrix.
  static runtime::Tile<std::int32_t> tile_for(std::span<const std::int32_t> pivots) {
    const Index n = std::ssize(pivots);
    Index stay = 0;
    while (stay < n && pivots[stay] == stay + 1) ++stay;
    if (stay == n) return {};
    const auto memory = runtime::allocate_zeros(2 * n * Index{sizeof(std::int32_t)});
    const View<std::int32_t> order = view(reinterpret_cast<std::int32_t*>(memory.get()), n, 2);
    std::iota(order.data, order.data + n, 0);
    for (Index i = 0; i < n; ++i) std::swap(order(i, 0), order(pivots[i] - 1, 0));
    for (Index i = 0; i < n; ++i) order(order(i, 0), 1) = narrow(i);
    return runtime::make_tile(order, {}, memory);
  }

  /// The same tile for every call, so that it stays on the GPU. It keeps the runtime alive, and is
  /// therefore only for factors whose own tiles do so already.
  const runtime::Tile<std::int32_t>& kept_for(std::span<const std::int32_t> pivots) {
    std::call_once(once_, [&] { kept_ = tile_for(pivots); });
    return kept_;
  }

 private:
  std::once_flag once_;
  runtime::Tile<std::int32_t> kept_;
};

}  // namespace starling::api
