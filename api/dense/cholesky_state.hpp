// What stands behind a `CholeskyFactor`.
#pragma once

#include <mutex>

#include <starling/cholesky.hpp>

#include "algorithms/dense/cholesky.hpp"
#include "api/dense/factored.hpp"

namespace starling::api {

template <class T>
struct CholeskyState {
  static CholeskyFactor<T> handle(std::shared_ptr<const CholeskyState> state) {
    return CholeskyFactor<T>(std::move(state));
  }
  static const CholeskyState& of(const CholeskyFactor<T>& factor) {
    if (!factor.state_) throw ArgumentError("this Cholesky factor has been moved from");
    return *factor.state_;
  }

  CholeskyState(Triangle triangle, Factored<T> factored)
      : stored(triangle), a(std::move(factored)) {}

  /// Waits for the factorization of a `Matrix`.
  const codelets::CholeskyInfo& outcome() const {
    report.wait();
    std::call_once(once, [&] {
      if (!records) return;
      runtime::Graph graph = Call("cholesky", Options{}).graph();
      known = algorithms::outcome_of(graph, square_cuts(*a.tiles), *records);
    });
    return known;
  }

  static runtime::Cuts square_cuts(const runtime::TiledMatrix<T>& tiles) {
    return {tiles.row_cuts(), tiles.column_cuts()};
  }

  Triangle stored;
  Factored<T> a;
  Report report;
  /// Of a `Matrix`, whose `known` comes from them.
  std::shared_ptr<const std::vector<runtime::Tile<codelets::CholeskyInfo>>> records;
  mutable std::once_flag once;
  mutable codelets::CholeskyInfo known;
};

}  // namespace starling::api
