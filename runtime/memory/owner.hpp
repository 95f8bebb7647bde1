// Which rank of a cluster holds a tile, and which others have copies of its parts.
#pragma once

#include <memory>
#include <vector>

#include "runtime/memory/memory.hpp"

namespace starling::runtime {

class TileData;
struct Parcel;

/// A rectangle within a tile. Its top and height are in bytes.
struct Area {
  Index top = 0;
  Index left = 0;
  Index height = 0;
  Index columns = 0;

  [[nodiscard]] Index size() const { return height * columns; }
  [[nodiscard]] bool contains(const Area& other) const {
    return top <= other.top && other.top + other.height <= top + height && left <= other.left &&
           other.left + other.columns <= left + columns;
  }
  [[nodiscard]] bool overlaps(const Area& other) const {
    return top < other.top + other.height && other.top < top + height &&
           left < other.left + other.columns && other.left < left + columns;
  }
  [[nodiscard]] Bytes of(const Bytes& tile) const {
    return {tile.data + top + left * tile.pitch, height, columns, tile.pitch};
  }
  friend bool operator==(const Area&, const Area&) = default;
};

/// Known to the owner and to `rank`.
struct RemoteCopy {
  int rank;
  Area area;
  std::shared_ptr<TileData> data;  ///< On that rank.
  std::weak_ptr<Parcel> parcel;    ///< On the owner, until it is sent.
};

/// An owned tile serves one graph. On the other ranks it has a shape, and no memory.
struct Owner {
  /// Each rank has a tile of its own, as outside a cluster.
  static constexpr int each = -1;

  int rank = each;
  /// Every rank has memory for the tile, and it moves to the largest input of a task that writes
  /// it.
  bool roams = false;
  std::vector<RemoteCopy> copies;
};

}  // namespace starling::runtime
