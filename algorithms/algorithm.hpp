// The words that algorithms are written in.
#pragma once

#include "runtime/memory/tiled_matrix.hpp"
#include "runtime/tasks/graph.hpp"

namespace starling::algorithms {

using runtime::Cuts;
using runtime::Graph;
using runtime::Hints;
using runtime::Lane;
using runtime::Range;
using runtime::Tile;
using runtime::TiledMatrix;

/// Whether a result's tiles go back to their owner's memory as they are finished, or stay where
/// they were made.
enum class Result { stays, goes_home };

/// Call it once no further task will write these tiles.
template <class Tiles>
void deliver(Graph& graph, const Tiles& tiles, Result result) {
  if (result == Result::stays) return;
  for (const auto& tile : tiles) graph.send_home(tile);
}

}  // namespace starling::algorithms
