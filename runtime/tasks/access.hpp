// How a task names its data: `read(a)`, `write(b)`, `update(c)`. Its body gets views in their
// place.
#pragma once

#include <span>
#include <vector>

#include "runtime/memory/tile.hpp"

namespace starling::runtime {

enum class Mode { read, write, update };

struct Access {
  TileData* tile;
  Mode mode;
  Index bytes_above = 0;  ///< At the top of each column, which the task does not change.
};

/// `T` is const for reading. Holds no reference: a tile waits for its tasks before it goes.
template <class T>
struct Use {
  Access access;
  Index first_row;
  Index first_column;
  Index rows;
  Index columns;

  [[nodiscard]] View<T> shape() const { return {nullptr, rows, columns, rows}; }

  [[nodiscard]] View<T> on(Node node) const {
    if (access.tile == nullptr) return shape();
    const Bytes bytes = access.tile->on(node);
    const Index ld = bytes.pitch / static_cast<Index>(sizeof(T));
    return {reinterpret_cast<T*>(bytes.data) + first_row + first_column * ld, rows, columns, ld};
  }
};

template <class T>
Use<const T> read(const Tile<T>& a) {
  return {{a.data.get(), Mode::read}, a.first_row, a.first_column, a.rows, a.columns};
}

template <class T>
Use<T> update(const Tile<T>& a) {
  return {{a.data.get(), Mode::update, a.first_row * Index{sizeof(T)}},
          a.first_row,
          a.first_column,
          a.rows,
          a.columns};
}

/// The body sets every entry and reads none, so a whole tile need not be fetched.
template <class T>
Use<T> write(const Tile<T>& a) {
  Use<T> use = update(a);
  if (a.data && bytes_of(use.shape()) == real_of(a.data->home().size())) {
    use.access.mode = Mode::write;
  }
  return use;
}

/// For the output of y = … + β·y, which is not read when β is 0.
template <class T>
Use<T> scaled(const Tile<T>& a, T beta) {
  return beta == T{0} ? write(a) : update(a);
}

/// The body gets these as `Views<const T>`.
template <class T>
std::vector<Use<const T>> read(std::span<const Tile<T>> tiles) {
  std::vector<Use<const T>> uses;
  uses.reserve(tiles.size());
  for (const Tile<T>& tile : tiles) uses.push_back(read(tile));
  return uses;
}

template <class T>
std::vector<Use<T>> update(std::span<const Tile<T>> tiles) {
  std::vector<Use<T>> uses;
  uses.reserve(tiles.size());
  for (const Tile<T>& tile : tiles) uses.push_back(update(tile));
  return uses;
}

template <class T>
using Views = std::span<const View<T>>;

/// Refers to a `Use` of any type.
struct TypelessUse {
  Access* access;
  Index* first_row;
  Index* first_column;
  Index rows;
  Index columns;
  Index entry_bytes;

  [[nodiscard]] Area area() const {
    return {*first_row * entry_bytes, *first_column, rows * entry_bytes, columns};
  }
  /// From now on it uses `copy`, which holds that area of its tile.
  void turn_to(TileData& copy, const Area& held) const {
    access->tile = &copy;
    *first_row -= held.top / entry_bytes;
    *first_column -= held.left;
  }
};

/// The tiles that each kind of task argument uses, and what the body receives for it.
template <class Value>
struct Argument {
  static void list(Value& /*value*/, std::vector<TypelessUse>& /*uses*/) {}
  static const Value& shape(const Value& value) { return value; }
  static const Value& on(const Value& value, Node /*node*/) { return value; }
};

template <class T>
struct Argument<Use<T>> {
  static void list(Use<T>& use, std::vector<TypelessUse>& uses) {
    if (use.access.tile == nullptr) return;
    uses.push_back(
        {&use.access, &use.first_row, &use.first_column, use.rows, use.columns, sizeof(T)});
  }
  static View<T> shape(const Use<T>& use) { return use.shape(); }
  static View<T> on(const Use<T>& use, Node node) { return use.on(node); }
};

template <class T>
struct Argument<std::vector<Use<T>>> {
  static void list(std::vector<Use<T>>& given, std::vector<TypelessUse>& uses) {
    for (Use<T>& use : given) Argument<Use<T>>::list(use, uses);
  }
  static std::vector<View<T>> shape(const std::vector<Use<T>>& uses) {
    std::vector<View<T>> views(uses.size());
    for (std::size_t i = 0; i < uses.size(); ++i) views[i] = uses[i].shape();
    return views;
  }
  static std::vector<View<T>> on(const std::vector<Use<T>>& uses, Node node) {
    std::vector<View<T>> views(uses.size());
    for (std::size_t i = 0; i < uses.size(); ++i) views[i] = uses[i].on(node);
    return views;
  }
};

template <class... Arguments>
std::vector<TypelessUse> uses_of(Arguments&... arguments) {
  std::vector<TypelessUse> uses;
  uses.reserve(2 * sizeof...(arguments));
  (Argument<Arguments>::list(arguments, uses), ...);
  return uses;
}

}  // namespace starling::runtime
