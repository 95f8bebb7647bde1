// What stands behind a `CholeskyFactor`.
#pragma once

#include <mutex>

#include <starling/cholesky.hpp>

#include "algorithms/dense/cholesky.hpp"
#include "api/dense/factored.hpp"

namespace starling::api {

inline void check_definite(std::string_view call, Status status, Index info) {
  if (status == Status::success) return;
  const std::string fault =
      status == Status::not_finite ? "has a NaN or an infinity" : "is not positive definite";
  Name{call, "the factored matrix"}.refuse(fault + " in its first " + std::to_string(info) +
                                           " rows");
}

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
      known = algorithms::outcome_of(graph, a.tiles->row_cuts(), *records);
    });
    return known;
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
