// Judges by a sample of its rows whether a checked block is local or scattered.
#pragma once

#include "codelets/sparse/spmm_variant.hpp"

namespace starling::runtime {
class Graph;
}

namespace starling::codelets {

/// The rule that both bodies follow.
struct LocalitySample {
  static constexpr int size = 256;

  View<const std::int32_t> starts;
  const std::int32_t* columns;
  int base;

  /// Takes one entry of one row: 1 if the row above has a column near it at about the same place,
  /// −1 if not, and 0 if either row is empty. The block has at least two rows.
  [[nodiscard]] STARLING_ANYWHERE int vote(int number) const {
    constexpr int near = 16;
    const Index row = 1 + (starts.rows - 2) * number / size;
    const int above = starts.data[row - 1] - base;
    const int begin = starts.data[row] - base;
    const int end = starts.data[row + 1] - base;
    if (above == begin || begin == end) return 0;
    const int offset = number % (end - begin);
    const int column = columns[begin + offset];
    const int middle = above + std::min(offset, begin - above - 1);
    bool found = false;
    for (int at = std::max(middle - near, above); at < std::min(middle + near, begin); ++at) {
      found |= columns[at] - column <= near && column - columns[at] <= near;
    }
    return found ? 1 : -1;
  }
};

struct SampleLocality {
  static constexpr Kernel kernel{"sample_locality"};

  static Cost cost(View<const std::int32_t> /*starts*/, View<const std::int32_t> /*columns*/,
                   int /*base*/, View<Locality> /*result*/) {
    constexpr double three_lines = 3 * 128;
    return {0, LocalitySample::size * three_lines};
  }
  static void cpu(Cpu& cpu, View<const std::int32_t> starts, View<const std::int32_t> columns,
                  int base, View<Locality> result);
  static void cuda(Cuda& cuda, View<const std::int32_t> starts, View<const std::int32_t> columns,
                   int base, View<Locality> result);
};

/// Waits for the answer, and remembers it for as long as the tile of `starts` lives. That tile must
/// not change.
Locality locality_of(runtime::Graph& graph, const Hints& hints, const Tile<std::int32_t>& starts,
                     const Tile<std::int32_t>& columns, int base);

}  // namespace starling::codelets
