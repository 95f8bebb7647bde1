// A matrix cut into tiles.
#pragma once

#include <algorithm>
#include <iterator>
#include <limits>
#include <vector>

#include "runtime/memory/tile.hpp"

namespace starling::runtime {

struct Range {
  Index first = 0;
  Index size = 0;

  [[nodiscard]] constexpr Index end() const { return first + size; }
};

/// Its size is not positive if they do not meet.
constexpr Range intersection(Range a, Range b) {
  const Index first = std::max(a.first, b.first);
  return {first, std::min(a.end(), b.end()) - first};
}

/// A range of rows or columns cut into pieces.
class Cuts {
 public:
  /// Pieces of `step`, and a ragged last one. If `leading` is not 0, a piece of that size is first.
  Cuts(Index extent, Index step, Index leading = 0) {
    if (leading > 0) bounds_.push_back(0);
    for (Index at = leading; at < extent; at += std::min(step, extent)) bounds_.push_back(at);
    bounds_.push_back(extent);
  }

  explicit Cuts(const std::vector<Index>& sizes) : bounds_{0} {
    for (const Index size : sizes) bounds_.push_back(bounds_.back() + size);
  }

  /// Cut wherever either is.
  Cuts(const Cuts& a, const Cuts& b) {
    std::set_union(a.bounds_.begin(), a.bounds_.end(), b.bounds_.begin(), b.bounds_.end(),
                   std::back_inserter(bounds_));
  }

  /// The cuts that fall within `range`, counted from its start.
  Cuts(const Cuts& all, Range range) : bounds_{0} {
    for (const Index bound : all.bounds_) {
      if (bound > range.first && bound < range.first + range.size)
        bounds_.push_back(bound - range.first);
    }
    if (range.size > 0) bounds_.push_back(range.size);
  }

  [[nodiscard]] Index count() const { return std::ssize(bounds_) - 1; }
  [[nodiscard]] Index extent() const { return bounds_.back(); }
  Range operator[](Index piece) const {
    return {bounds_[piece], bounds_[piece + 1] - bounds_[piece]};
  }
  [[nodiscard]] Index piece_of(Index position) const {
    return std::upper_bound(bounds_.begin(), bounds_.end(), position) - bounds_.begin() - 1;
  }

 private:
  std::vector<Index> bounds_;
};

struct TileShape {
  /// The most that BLAS libraries take, less room for them to round up.
  static constexpr Index largest = std::numeric_limits<int>::max() - 0xffff;

  Index rows = largest;
  Index columns = largest;
  Index leading_rows = 0;  ///< Of the first row of tiles, if it differs.
  Index leading_columns = 0;

  [[nodiscard]] TileShape transposed() const {
    return {columns, rows, leading_columns, leading_rows};
  }
};

template <class T>
class TiledMatrix {
 public:
  /// Over existing memory; see `TileData` for `keeper`.
  template <class U>
  TiledMatrix(View<U> home, const Location& location, TileShape shape,
              const std::shared_ptr<void>& keeper = {})
      : row_cuts_(home.rows,
                  home.columns == 0 ? home.rows : std::min(shape.rows, TileShape::largest),
                  shape.leading_rows),
        column_cuts_(home.columns, home.rows == 0 ? home.columns : widest_tile(home.ld, shape),
                     std::min(shape.leading_columns, widest_tile(home.ld, {}))) {
    for (Index j = 0; j < column_cuts_.count(); ++j) {
      for (Index i = 0; i < row_cuts_.count(); ++i) {
        const Range rows = row_cuts_[i];
        const Range columns = column_cuts_[j];
        tiles_.push_back(make_tile(home.block(rows.first, columns.first, rows.size, columns.size),
                                   location, keeper));
      }
    }
  }

  /// In the library's own memory.
  static TiledMatrix zeros(Index rows, Index columns, TileShape shape) {
    const auto memory = allocate_zeros(static_cast<Index>(rows * columns * sizeof(T)));
    return {view(reinterpret_cast<T*>(memory.get()), rows, columns), {}, shape, memory};
  }

  /// The same, with each tile in memory of its own.
  static TiledMatrix zeros(const Cuts& rows, const Cuts& columns) {
    return of(rows, columns,
              [&](Index i, Index j) { return make_scratch<T>(rows[i].size, columns[j].size); });
  }

  /// With the tiles that `make(i, j)` returns.
  template <class Make>
  static TiledMatrix of(const Cuts& rows, const Cuts& columns, Make make) {
    TiledMatrix result(rows, columns);
    for (Index j = 0; j < columns.count(); ++j) {
      for (Index i = 0; i < rows.count(); ++i) result.tiles_.push_back(make(i, j));
    }
    return result;
  }

  /// BLAS cannot step over more than 32 bits from one column to the next.
  static Index widest_tile(Index ld, TileShape shape) {
    return ld > std::numeric_limits<int>::max() ? 1 : std::min(shape.columns, TileShape::largest);
  }

  [[nodiscard]] Index rows() const { return row_cuts_.extent(); }
  [[nodiscard]] Index columns() const { return column_cuts_.extent(); }
  [[nodiscard]] const Cuts& row_cuts() const { return row_cuts_; }
  [[nodiscard]] const Cuts& column_cuts() const { return column_cuts_; }

  [[nodiscard]] const std::vector<Tile<T>>& tiles() const { return tiles_; }
  [[nodiscard]] const Tile<T>& tile(Index i, Index j = 0) const {
    return tiles_[i + j * row_cuts_.count()];
  }

  /// For a matrix whose tiles span all rows.
  [[nodiscard]] const Tile<T>& column(Index j) const { return tiles_[j]; }
  [[nodiscard]] Index block_columns() const { return std::ssize(tiles_); }

  /// A rectangle that lies within one tile.
  [[nodiscard]] Tile<T> block(Range rows, Range columns) const {
    const Index i = row_cuts_.piece_of(rows.first);
    const Index j = column_cuts_.piece_of(columns.first);
    return tile(i, j).block(rows.first - row_cuts_[i].first, columns.first - column_cuts_[j].first,
                            rows.size, columns.size);
  }

  /// A submatrix over the same tiles, which is also cut wherever tiles of `finer` would be.
  [[nodiscard]] TiledMatrix part(Range rows, Range columns, TileShape finer = {}) const {
    const Cuts down(Cuts(row_cuts_, rows), Cuts(rows.size, finer.rows));
    const Cuts across(Cuts(column_cuts_, columns), Cuts(columns.size, finer.columns));
    return of(down, across, [&](Index i, Index j) {
      return block({rows.first + down[i].first, down[i].size},
                   {columns.first + across[j].first, across[j].size});
    });
  }

  /// Over the same tiles, for cuts that include this matrix's own.
  [[nodiscard]] TiledMatrix recut(const Cuts& rows, const Cuts& columns) const {
    return of(rows, columns, [&](Index i, Index j) { return block(rows[i], columns[j]); });
  }

 private:
  TiledMatrix(Cuts rows, Cuts columns)
      : row_cuts_(std::move(rows)), column_cuts_(std::move(columns)) {}

  Cuts row_cuts_;
  Cuts column_cuts_;
  std::vector<Tile<T>> tiles_;
};

}  // namespace starling::runtime
