// The estimating executor. An algorithm is its own estimate: its loop runs on shapes alone, and the
// tasks that it submits are added up and priced by the models.
#pragma once

#include <cmath>
#include <map>

#include "planning/planner.hpp"

namespace starling::planning {

/// What a loop submits.
struct TaskCounts {
  struct OfCodelet {
    std::vector<const Kernel*> variants;
    double tasks = 0;
    double on_critical_path = 0;  ///< That is, on the longest chain of dependent tasks.
    Cost cost;                    ///< Of all its tasks.
  };
  struct Seconds {
    double work = 0;
    double critical_path = 0;
  };

  std::vector<OfCodelet> codelets;
  double tasks = 0;
  double bytes_read = 0;  ///< Of the tiles of A that any task uses, as is the next.
  double bytes_written = 0;

  /// `seconds_of(kernel, cost)` is the time of one task.
  template <class SecondsOf>
  [[nodiscard]] Seconds priced_by(SecondsOf seconds_of) const {
    Seconds total;
    for (const OfCodelet& each : codelets) {
      if (each.tasks < 1e-3) continue;
      const Cost mean{each.cost.flops / each.tasks, each.cost.bytes / each.tasks,
                      each.cost.steps / each.tasks};
      double least = HUGE_VAL;
      for (const Kernel* kernel : each.variants) least = std::min(least, seconds_of(*kernel, mean));
      total = {total.work + each.tasks * least,
               total.critical_path + each.on_critical_path * least};
    }
    return total;
  }
};

/// A matrix A and one block of right-hand sides B, with no memory behind their tiles.
class DryRun {
 public:
  using Loop = void (*)(DryRun&);

  /// For A of that order, in tiles of `tile`, and B of `width` columns. Each count is at most cubic
  /// in the number of tiles along A's side, so runs on one to four of them give it for any number.
  /// Those runs are remembered. Matrices in block columns may have `more_rows` than A's order.
  static TaskCounts count(Loop loop, Index order, Index tile, Index width, Index more_rows = 0);

  /// These are cut into squares, or else only into block columns.
  template <class T>
  runtime::TiledMatrix<T> a(bool in_squares = true) {
    auto tiles = matrix<T>(in_squares, {order, tile_});
    for (const runtime::Tile<T>& each : tiles.tiles()) tiles_[each.data.get()].is_in_a = true;
    return tiles;
  }
  template <class T>
  [[nodiscard]] runtime::TiledMatrix<T> b(bool in_squares = true) const {
    return matrix<T>(in_squares, {width_, width_});
  }

  /// A square tile for each of A's block columns.
  template <class T>
  [[nodiscard]] runtime::TiledMatrix<T> squares() const {
    return runtime::TiledMatrix<T>::of({tile_, tile_}, {order, tile_}, [&](Index, Index) {
      return runtime::make_tile(shape<T>(tile_, tile_));
    });
  }

  const Index order;
  runtime::Graph graph{[this](const runtime::Variants& variants) { add(variants); }};

 private:
  using Chain = std::vector<std::size_t>;  // The codelet of each task.
  struct TileRecord {
    bool is_in_a = false;
    bool was_read = false;
    Chain writers;  ///< The longest chain that ends in writing it.
  };

  DryRun(Index side, Index tile, Index width, Index more_rows)
      : order(side * tile), tile_(tile), width_(width), rows_(order + more_rows) {}
  static TaskCounts run(Loop loop, Index side, Index tile, Index width, Index more_rows);
  void add(const runtime::Variants& variants);

  template <class T>
  [[nodiscard]] runtime::TiledMatrix<T> matrix(bool in_squares,
                                               const runtime::Cuts& columns) const {
    const runtime::Cuts rows(rows_, in_squares ? tile_ : rows_);
    return runtime::TiledMatrix<T>::of(rows, columns, [&](Index i, Index j) {
      return runtime::make_tile(shape<T>(rows[i].size, columns[j].size));
    });
  }

  Index tile_;
  Index width_;
  Index rows_;
  TaskCounts counts_;
  Chain longest_;
  std::map<const runtime::TileData*, TileRecord> tiles_;
};

}  // namespace starling::planning
