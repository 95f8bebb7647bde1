#include "algorithms/krylov/hierarchy.hpp"

namespace starling::algorithms {
namespace {

template <class U>
std::vector<Tile<U>> tiles_over(const codelets::Array<U>& array, const std::vector<Range>& pieces,
                                const runtime::Location& location) {
  std::vector<Tile<U>> tiles;
  tiles.reserve(pieces.size());
  for (const Range piece : pieces)
    tiles.push_back(
        runtime::make_tile(view(array.data + piece.first, piece.size, 1), location, array.owner));
  return tiles;
}

std::vector<Range> pieces_of(const Cuts& cuts) {
  std::vector<Range> pieces;
  for (Index i = 0; i < cuts.count(); ++i) pieces.push_back(cuts[i]);
  return pieces;
}

/// It may be rectangular.
template <Scalar T>
class LevelMatrix final : public Operator<T> {
 public:
  LevelMatrix(const codelets::Csr<T>& a, const runtime::Location& location, const Cuts& rows,
              const Cuts& columns) {
    for (const Range block : pieces_of(rows)) {
      const bool is_whole = block.size == a.rows;
      const Index first = is_whole ? 0 : a.starts.data[block.first];
      const Range entries{first, is_whole ? a.values.size : a.starts.data[block.end()] - first};
      Tile<std::int32_t> starts = is_whole ? tiles_over(a.starts, {{0, a.rows + 1}}, location)[0]
                                           : runtime::make_scratch<std::int32_t>(block.size + 1);
      for (Index i = 0; i <= block.size && !is_whole; ++i) {
        reinterpret_cast<std::int32_t*>(starts.data->home().data)[i] =
            narrow(a.starts.data[block.first + i] - first);
      }
      inputs_.push_back(inputs_of(a, entries, columns));
      blocks_.push_back({.sparse = {starts, tiles_over(a.indices, {entries}, location)[0],
                                    tiles_over(a.values, {entries}, location)[0]},
                         .first_column = columns[inputs_.back().first].first});
    }
  }

  /// Dense, square and in one block.
  LevelMatrix(const codelets::Array<T>& a, const runtime::Location& location, Index n)
      : blocks_{{.dense = runtime::make_tile(view(a.data, n, n), location, a.owner)}},
        inputs_{{0, 1}} {}

  std::vector<codelets::RowsOfProduct<T>> times(codelets::Gate /*gate*/,
                                                const Blocks<T>& v) override {
    std::vector<codelets::RowsOfProduct<T>> all = blocks_;
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i].v.assign(v.begin() + inputs_[i].first, v.begin() + inputs_[i].end());
    return all;
  }

 private:
  static Range inputs_of(const codelets::Csr<T>& a, Range entries, const Cuts& columns) {
    if (entries.size == 0 || columns.count() == 1) return {0, 1};
    const auto [least, most] =
        std::ranges::minmax(std::span(a.indices.data + entries.first, entries.size));
    return {columns.piece_of(least), columns.piece_of(most) - columns.piece_of(least) + 1};
  }

  std::vector<codelets::RowsOfProduct<T>> blocks_;
  std::vector<Range> inputs_;  // For each, the blocks of the vector that it reads.
};

}  // namespace

template <Scalar T>
Hierarchy<T>::Hierarchy(const std::vector<codelets::MultigridLevel<T>>& made,
                        const runtime::Location& where, const Cuts& cuts)
    : location(where) {
  for (const auto& level : made) {
    constexpr Index worth_a_task = 100'000;
    const Index rows = level.a.rows;
    const Index blocks = std::clamp<Index>(level.a.values.size / worth_a_task, 1, cuts.count());
    levels.push_back({levels.empty() ? cuts : Cuts(rows, divide_up(rows, blocks))});
  }
  for (std::size_t i = 0; i < levels.size(); ++i) {
    Level& level = levels[i];
    const auto matrix = [&](const auto& entries, const Cuts& rows, const Cuts& columns) {
      return std::make_unique<LevelMatrix<T>>(entries, where, rows, columns);
    };
    if (made[i].inverse.size > 0) {
      level.inverse = std::make_unique<LevelMatrix<T>>(made[i].inverse, where, level.cuts.extent());
      break;
    }
    level.d = tiles_over(made[i].d, pieces_of(level.cuts), where);
    if (i > 0) level.a = matrix(made[i].a, level.cuts, level.cuts);
    if (i + 1 == levels.size()) break;
    level.prolongator = matrix(made[i].prolongator, level.cuts, levels[i + 1].cuts);
    level.restriction = matrix(made[i].restriction, levels[i + 1].cuts, level.cuts);
  }
}

template <Scalar T>
Blocks<T> new_vector(Graph& graph, const Cuts& cuts) {
  const runtime::Scratch room = graph.allocate(cuts.extent() * Index{sizeof(T)});
  return tiles_over<T>({reinterpret_cast<T*>(room.memory.get()), cuts.extent(), room.memory},
                       pieces_of(cuts), room.location);
}

STARLING_INSTANTIATE(struct Hierarchy)
STARLING_INSTANTIATE_FUNCTION(new_vector)

}  // namespace starling::algorithms
