#include "algorithms/krylov/hierarchy.hpp"

namespace starling::algorithms {
namespace {

template <class U>
std::vector<Tile<U>> tiles_over(U* entries, const std::vector<Range>& pieces,
                                const runtime::Location& location,
                                const std::shared_ptr<void>& keeper) {
  std::vector<Tile<U>> tiles;
  tiles.reserve(pieces.size());
  for (const Range piece : pieces)
    tiles.push_back(
        runtime::make_tile(view(entries + piece.first, piece.size, 1), location, keeper));
  return tiles;
}

/// They own the entries, which become `U`s.
template <class U, class From>
std::vector<Tile<U>> tiles_owning(std::vector<From> entries, const std::vector<Range>& pieces) {
  const auto owner = std::make_shared<std::vector<U>>();
  if constexpr (std::same_as<U, From>) {
    *owner = std::move(entries);
  } else {
    *owner = std::vector<U>(entries.begin(), entries.end());
  }
  return tiles_over(owner->data(), pieces, {}, owner);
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
  LevelMatrix(SparseData<codelets::Double<T>> a, const Cuts& rows, const Cuts& columns) {
    std::vector<Range> entries;
    for (const Range block : pieces_of(rows)) {
      const Index first = a.row_start[block.first];
      entries.push_back({first, a.row_start[block.end()] - first});
      std::vector<std::int32_t> starts;
      for (Index i = block.first; i <= block.end(); ++i)
        starts.push_back(narrow(a.row_start[i] - first));
      blocks_.emplace_back().sparse.starts =
          tiles_owning<std::int32_t>(std::move(starts), {{0, block.size + 1}}).front();

      const auto indices = a.column_index.begin() + first;
      const auto [least, most] = std::minmax_element(indices, indices + entries.back().size);
      const bool is_empty = entries.back().size == 0;
      const Index first_input = is_empty ? 0 : columns.piece_of(*least);
      inputs_.push_back({first_input, is_empty ? 1 : columns.piece_of(*most) - first_input + 1});
      blocks_.back().first_column = columns[inputs_.back().first].first;
    }
    const auto indices = tiles_owning<std::int32_t>(std::move(a.column_index), entries);
    const auto values = tiles_owning<T>(std::move(a.values), entries);
    for (Index i = 0; i < rows.count(); ++i) {
      blocks_[i].sparse.columns = indices[i];
      blocks_[i].sparse.values = values[i];
    }
  }

  /// Dense, square and in one block.
  LevelMatrix(const std::vector<codelets::Double<T>>& a, Index n) : inputs_{{0, 1}} {
    const auto owner = std::make_shared<std::vector<T>>(a.begin(), a.end());
    blocks_.push_back({.dense = runtime::make_tile(view(*owner, n, n), {}, owner)});
  }

  std::vector<codelets::RowsOfProduct<T>> times(codelets::Gate /*gate*/,
                                                const Blocks<T>& v) override {
    std::vector<codelets::RowsOfProduct<T>> all = blocks_;
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i].v.assign(v.begin() + inputs_[i].first, v.begin() + inputs_[i].end());
    return all;
  }

 private:
  std::vector<codelets::RowsOfProduct<T>> blocks_;
  std::vector<Range> inputs_;  // For each, the blocks of the vector that it reads.
};

}  // namespace

template <Scalar T>
Hierarchy<T>::Hierarchy(std::vector<codelets::MultigridLevel<codelets::Double<T>>> made,
                        const Cuts& cuts) {
  for (const auto& level : made) {
    constexpr Index worth_a_task = 100'000;
    const Index rows = level.a.rows;
    const Index blocks =
        std::clamp<Index>(std::ssize(level.a.values) / worth_a_task, 1, cuts.count());
    levels.push_back({levels.empty() ? cuts : Cuts(rows, divide_up(rows, blocks))});
  }
  for (std::size_t i = 0; i < levels.size(); ++i) {
    Level& level = levels[i];
    const auto matrix = [](auto& entries, const Cuts& rows, const Cuts& columns) {
      return std::make_unique<LevelMatrix<T>>(std::move(entries), rows, columns);
    };
    if (!made[i].inverse.empty()) {
      level.inverse = std::make_unique<LevelMatrix<T>>(made[i].inverse, level.cuts.extent());
      break;
    }
    level.d = tiles_owning<T>(std::move(made[i].d), pieces_of(level.cuts));
    if (i > 0) level.a = matrix(made[i].a, level.cuts, level.cuts);
    if (i + 1 == levels.size()) break;
    level.prolongator = matrix(made[i].prolongator, level.cuts, levels[i + 1].cuts);
    level.restriction = matrix(made[i].restriction, levels[i + 1].cuts, level.cuts);
  }
}

template <Scalar T>
Blocks<T> new_vector(Graph& graph, const Cuts& cuts) {
  const runtime::Scratch room = graph.allocate(cuts.extent() * Index{sizeof(T)});
  return tiles_over(reinterpret_cast<T*>(room.memory.get()), pieces_of(cuts), room.location,
                    room.memory);
}

STARLING_INSTANTIATE(struct Hierarchy)
STARLING_INSTANTIATE_FUNCTION(new_vector)

}  // namespace starling::algorithms
