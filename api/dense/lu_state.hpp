// What stands behind `LuFactors`.
#pragma once

#include <mutex>

#include "algorithms/algorithm.hpp"
#include "api/dense/factored.hpp"
#include "api/dense/row_order.hpp"
#include "codelets/lu/pivot.hpp"

namespace starling::api {

using algorithms::Result;
using codelets::Pivot;
using runtime::TiledMatrix;

template <class T>
struct LuState {
  LuState(View<const T> factored, Pivoting how)
      : a(factored),
        pivoting(how),
        records(std::make_shared<std::vector<Pivot>>(std::min(a.shape.rows, a.shape.columns))) {}
  /// For factors that lie in no view.
  LuState(Shape size, Pivoting how) : LuState(shape<T>(size.rows, size.columns), how) {}

  /// A tile of the records for each panel, for the factorization to write.
  [[nodiscard]] std::shared_ptr<const TiledMatrix<Pivot>> pivot_tiles() const {
    return std::make_shared<const TiledMatrix<Pivot>>(view(*records, std::ssize(*records), 1),
                                                      runtime::Location{},
                                                      runtime::TileShape{.rows = width}, records);
  }

  /// Waits for the factorization, and puts its pivots in LAPACK's form.
  const LuState& settled() {
    report.wait();
    std::call_once(once, [&] {
      for (Index i = 0; i < std::ssize(*records); ++i) {
        const Pivot& record = (*records)[i];
        pivots.push_back(narrow(i - i % width + record.row + 1));
        note(i, record.flaws);
      }
    });
    return *this;
  }

  /// For each pivot in turn.
  void note(Index i, std::int32_t flaws) {
    if ((flaws & Pivot::zero) != 0 && info == 0) info = i + 1;
    if ((flaws & Pivot::not_finite) != 0) is_finite = false;
  }

  [[nodiscard]] Status status() const {
    if (!is_finite) return Status::not_finite;
    return info == 0 ? Status::success : Status::singular;
  }

  Factored<T> a;
  Index width = 1;
  Pivoting pivoting;
  std::atomic<bool> on_gpu = false;  // Where `a.tiles` are expected. A solve may bring them there.
  std::shared_ptr<std::vector<Pivot>> records;
  Report report;

  std::once_flag once;
  std::vector<std::int32_t> pivots;
  Index info = 0;
  bool is_finite = true;
  RowOrder row_order;
};

template <class T>
LuState<T>& present(const std::shared_ptr<LuState<T>>& state) {
  if (!state) throw ArgumentError("these LU factors have been moved from");
  return *state;
}

}  // namespace starling::api
