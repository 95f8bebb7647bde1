// Tiles: the pieces of data that tasks depend on and that move between memories.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "runtime/memory/owner.hpp"

struct _starpu_data_state;

namespace starling::runtime {

class EarlyRows;
class Engine;
class Ledger;

/// A StarPU memory node, or the place where the tile's owner keeps it.
using Node = int;
inline constexpr Node home_node = -1;

/// A handle takes tens of kilobytes, so a call should not register more at a time.
inline constexpr Index most_handles = 8192;

/// One StarPU handle. It is registered when a task first needs it, so a call that runs inline never
/// pays for that.
class TileData : Immovable {
 public:
  /// With a `keeper` the memory is the library's own, and its contents die with the tile. Otherwise
  /// it is the caller's, and the latest contents return there when the tile is destroyed.
  TileData(const Bytes& home, const Location& location, std::shared_ptr<void> keeper);
  /// Waits for the tasks that use the tile.
  ~TileData();

  [[nodiscard]] const Bytes& home() const { return home_; }
  [[nodiscard]] const Location& location() const { return location_; }
  [[nodiscard]] bool is_registered() const { return handle_ != nullptr; }

  /// The copy on `node`, for a task that holds the tile there.
  [[nodiscard]] Bytes on(Node node) const;

  /// Transfers count towards the call that last asked for the handle.
  _starpu_data_state* handle(Engine& engine, const std::shared_ptr<Ledger>& ledger);
  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] std::shared_ptr<Ledger> ledger() const;

  /// Null until some are sent.
  [[nodiscard]] std::shared_ptr<EarlyRows> early_rows() const;
  void set_early_rows(std::shared_ptr<EarlyRows> rows);

  /// Why the contents cannot be trusted: a task or a copy that should have made them failed.
  [[nodiscard]] std::exception_ptr failure() const;
  void set_failure(const std::exception_ptr& failure);

  /// While the calling thread runs a CUDA body on a host tile, this copy stands for its home.
  void set_mirror(const Bytes& copy) { mirror_ = copy; }

  Owner owner;  ///< For the submitting thread.
  /// If set, what such a body wrote does not replace the home's contents. This is called instead,
  /// on a few columns of each and from several threads. It must not throw.
  std::function<void(const Bytes& written, const Bytes& home)> merge;
  /// If set, such a body uses only this triangle of the square tile, and little more is copied.
  std::optional<Triangle> triangle;

 private:
  Bytes home_;
  Bytes mirror_;
  Location location_;
  std::shared_ptr<void> keeper_;
  std::shared_ptr<Engine> engine_;
  std::atomic<_starpu_data_state*> handle_ = nullptr;
  mutable std::mutex mutex_;
  std::shared_ptr<Ledger> ledger_;
  std::shared_ptr<EarlyRows> early_rows_;
  std::exception_ptr failure_;
};

/// A rectangle within a tile, by default all of it. Tasks see the rectangle, but depend on the
/// whole tile. An empty `Tile` stands for an argument that is left out.
template <class T>
struct Tile {
  std::shared_ptr<TileData> data;
  Index first_row = 0;
  Index first_column = 0;
  Index rows = 0;
  Index columns = 0;

  [[nodiscard]] Tile block(Index i, Index j, Index height, Index width) const {
    return {data, first_row + i, first_column + j, height, width};
  }
  [[nodiscard]] Tile rows_from(Index i) const { return block(i, 0, rows - i, columns); }
  [[nodiscard]] Tile rows_before(Index i) const { return block(0, 0, i, columns); }
};

template <class T>
Tile<std::remove_const_t<T>> make_tile(View<T> home, const Location& location = {},
                                       std::shared_ptr<void> keeper = {}) {
  if (home.rows == 0 || home.columns == 0) return {nullptr, 0, 0, home.rows, home.columns};
  return {std::make_shared<TileData>(as_bytes(home), location, std::move(keeper)), 0, 0, home.rows,
          home.columns};
}

template <class T>
Tile<T> owned_by(int rank, Tile<T> tile) {
  if (tile.data) tile.data->owner.rank = rank;
  return tile;
}

/// Stands for a tile on another rank.
template <class T>
Tile<T> make_remote(int rank, Index rows = 1, Index columns = 1) {
  return owned_by(rank, make_tile(View<T>{nullptr, rows, columns, rows}));
}

/// A tile of zeros in the library's own memory.
template <class T>
Tile<T> make_scratch(Index rows = 1, Index columns = 1) {
  auto memory = allocate_zeros(static_cast<Index>(rows * columns * sizeof(T)));
  return make_tile(view(reinterpret_cast<T*>(memory.get()), rows, columns), {}, memory);
}

}  // namespace starling::runtime
