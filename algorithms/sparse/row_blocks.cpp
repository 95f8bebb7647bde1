#include "algorithms/sparse/row_blocks.hpp"

#include <fmt/format.h>

#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "codelets/krylov/product_step.hpp"

namespace starling::algorithms {
namespace {

using codelets::Findings;
using runtime::make_tile;

[[noreturn]] void refuse(const std::string& before, Index row, IndexBase base,
                         const std::string& after) {
  const auto first = static_cast<Index>(base);
  throw ArgumentError(before + " row " + std::to_string(row + first) + " (counting from " +
                      std::to_string(first) + ") " + after);
}

template <Scalar T>
[[noreturn]] void refuse_starts(const CsrSource<T>& source, Index row) {
  refuse(source.call + ": a.row_start:", source.first_row + row, source.view.base,
         "ends before it starts, or beyond the last entry");
}

// Checks only the starts that cut the arrays. The tasks check the others.
template <Scalar T>
Range entries_of(const CsrSource<T>& source, Range rows, Index begin) {
  const Index last = rows.first + rows.size;
  const Index end = last == source.view.rows ? source.entries : source.start_of(last);
  if (end < begin || end > source.entries) {
    source.count_entries();  // Refuses a bad first or last start, so that the search ends.
    Index row = rows.first;
    while (source.start_of(row + 1) >= source.start_of(row) &&
           source.start_of(row + 1) <= source.entries) {
      ++row;
    }
    refuse_starts(source, row);
  }
  if (end - begin > runtime::TileShape::largest) {
    refuse(source.call + ": a: the block of rows from", source.first_row + rows.first,
           source.view.base, "has over 2^31 entries; ask for a smaller tile");
  }
  return {begin, end - begin};
}

// By bisection, since the starts may lie on a GPU. They must have passed their check.
template <Scalar T>
Index row_of_entry(const CsrSource<T>& source, Range rows, Index entry) {
  while (rows.size > 1) {
    const Index half = rows.size / 2;
    rows = source.start_of(rows.first + half) <= entry ? Range{rows.first + half, rows.size - half}
                                                       : Range{rows.first, half};
  }
  return rows.first;
}

template <Scalar T>
void refuse_if_bad(const CsrSource<T>& source, Range rows, const Findings& found) {
  if (found.bad_start != Findings::none) {
    source.count_entries();  // Has the better message, if the first or last start is to blame.
    refuse_starts(source, rows.first + found.bad_start);
  }
  if (found.bad_entry != Findings::none) {
    refuse(source.call + ": a.column_index:",
           source.first_row +
               row_of_entry(source, rows, source.start_of(rows.first) + found.bad_entry),
           source.view.base,
           "has a column outside the matrix's " + std::to_string(source.view.columns));
  }
}

std::vector<Index> sizes_of(std::span<const BlockOutline> outlines) {
  std::vector<Index> sizes;
  for (const BlockOutline& outline : outlines) sizes.push_back(outline.rows);
  return sizes;
}

}  // namespace

template <Scalar T>
Index CsrSource<T>::start_of(Index row) const {
  const auto fetch = [&](const auto& array) -> Index {
    if (starts.kind != MemoryKind::device) return array.data[row];
    std::remove_cvref_t<decltype(*array.data)> start = 0;
    runtime::copy_from_device(array.data + row, &start, sizeof start);
    return start;
  };
  const auto base = static_cast<Index>(view.base);
  return std::max(std::visit(fetch, view.row_start), std::numeric_limits<Index>::min() + base) -
         base;
}

template <Scalar T>
Index CsrSource<T>::count_entries() const {
  const auto base = static_cast<Index>(view.base);
  if (start_of(0) != 0)
    throw ArgumentError(fmt::format("{}: a.row_start must begin with {}", call, base));
  const Index last = start_of(view.rows);
  for (const Index length : {view.column_index.size, view.values.size}) {
    if (last >= 0 && (length == VectorView<T>::unknown || length == last)) continue;
    throw ArgumentError(fmt::format(
        "{}: a.row_start ends row {} (counting from {}) after {} entries, but a.column_index and "
        "a.values must have just as many{}",
        call, view.rows - 1 + base, base, last,
        length >= 0 ? fmt::format(", and one has {}", length) : ""));
  }
  return last;
}

template <Scalar T>
RowBlocks<T>::RowBlocks(Graph& graph, Index rows, IndexBase base, const RowLayout& wanted,
                        bool for_solvers)
    : layout(wanted),
      cuts(rows, layout.block_rows, layout.leading_rows),
      blocks(cuts.count()),
      groups{{0, cuts.count()}},
      base_(base),
      own_rows_(rows) {
  for (auto* const vector : {&inverse_diagonal, &inverse_sizes}) {
    *vector = for_solvers ? new_vector(graph) : std::vector<Tile<T>>(cuts.count());
  }
  for (Index b = 0; b < cuts.count() && layout.gpu_rows >= 0; ++b) {
    blocks[b].placement = cuts[b].first < layout.gpu_rows ? Placement::gpu : Placement::cpu;
  }
}

template <Scalar T>
RowBlocks<T>::RowBlocks(Graph& graph, const CsrSource<T>& source, const RowLayout& wanted,
                        bool for_solvers)
    : RowBlocks(graph, source.view.rows, source.view.base, wanted, for_solvers) {
  first_row_ = source.first_row;
  const CsrView<T>& a = source.view;
  const int base = static_cast<int>(a.base);
  std::vector<Tile<Findings>> findings;
  std::vector<std::shared_ptr<void>> given_starts;
  Range entries;
  for (Index b = 0; b < cuts.count(); ++b) {
    const Range rows = cuts[b];
    entries = entries_of(source, rows, entries.first + entries.size);
    RowBlock<T>& block = blocks[b];
    block.rows = {
        graph.scratch<std::int32_t>(rows.size + 1),
        make_tile(view(a.column_index.data + entries.first, entries.size, 1), source.columns),
        make_tile(view(a.values.data + entries.first, entries.size, 1), source.values), base};
    findings.push_back(runtime::make_scratch<Findings>());
    const auto inspect = [&](const auto& starts) {
      const auto given = make_tile(view(starts.data + rows.first, rows.size + 1, 1), source.starts);
      given_starts.push_back(given.data);
      codelets::inspect_rows(
          graph, hints_for(b), given, block.rows, inverse_diagonal[b], inverse_sizes[b],
          findings.back(), {source.first_row + rows.first, entries.first + base, a.columns, base});
    };
    std::visit(inspect, a.row_start);
  }

  for (Index b = 0; b < cuts.count(); ++b) {
    const Findings found = graph.value_of(findings[b]);
    refuse_if_bad(source, cuts[b], found);
    survey.include(RowSurvey::of(found, first_row_ + cuts[b].first));
    blocks[b].rows.longest_row = -Index{found.negated_longest_row};
    if (found.first_column == Findings::none) continue;
    const Index first = has_uneven_rows(blocks[b].rows) ? 0 : found.first_column;
    blocks[b].columns = {first, 1 - Index{found.negated_last_column} - first};
  }
}

template <Scalar T>
RowBlocks<T>::RowBlocks(Graph& graph, const DenseSource<T>& source, const RowLayout& wanted,
                        bool for_solvers)
    : RowBlocks(graph, source.view.rows, IndexBase::zero, wanted, for_solvers) {
  std::vector<Tile<Findings>> findings;
  for (Index b = 0; b < cuts.count(); ++b) {
    const Range rows = cuts[b];
    RowBlock<T>& block = blocks[b];
    block.columns = {0, source.view.columns};
    block.dense =
        make_tile(source.view.block(rows.first, 0, rows.size, block.columns.size), source.values);
    if (!for_solvers) continue;
    findings.push_back(runtime::make_scratch<Findings>());
    codelets::inspect_dense(graph, hints_for(b), block.dense, inverse_diagonal[b], inverse_sizes[b],
                            findings.back(), rows.first);
  }
  for (Index b = 0; b < std::ssize(findings); ++b) {
    survey.include(RowSurvey::of(graph.value_of(findings[b]), cuts[b].first));
  }
}

template <Scalar T>
RowBlocks<T>::RowBlocks(const RowBlocks* own, int rank, IndexBase base,
                        std::span<const BlockOutline> outlines)
    : layout(own != nullptr ? own->layout : RowLayout{}),
      cuts(sizes_of(outlines)),
      base_(base),
      rank_(rank),
      own_rows_(own != nullptr ? own->own_rows_ : 0) {
  for (const BlockOutline& outline : outlines) {
    if (blocks.empty() || blocks.back().rank != outline.rank)
      groups.push_back({std::ssize(blocks), 0});
    const Index among_own = groups.back().size++;
    const bool is_own = own != nullptr && outline.rank == rank;
    blocks.push_back(is_own ? own->blocks[among_own] : RowBlock<T>{});
    blocks.back().columns = outline.columns;
    blocks.back().rank = narrow(outline.rank);
    inverse_diagonal.push_back(is_own ? own->inverse_diagonal[among_own] : Tile<T>{});
    inverse_sizes.push_back(is_own ? own->inverse_sizes[among_own] : Tile<T>{});
    survey.include(outline.survey);
  }
}

template <Scalar T>
std::vector<BlockOutline> RowBlocks<T>::outlines(int rank) const {
  std::vector<BlockOutline> all;
  for (Index b = 0; b < cuts.count(); ++b) {
    all.push_back({cuts[b].size, blocks[b].columns, rank, survey});
  }
  return all;
}

template <Scalar T>
void RowBlocks<T>::shift_into_range(Graph& graph, const RowSurvey& whole) {
  survey.shift = whole.shift_for(std::numeric_limits<Real<T>>::max_exponent);
  if (survey.shift == 0) return;
  const T factor = std::ldexp(Real<T>{1}, survey.shift);
  const int base = static_cast<int>(base_);
  for (Index b = 0; b < cuts.count(); ++b) {
    RowBlock<T>& block = blocks[b];
    const Tile<T>& values = block.dense.data ? block.dense : block.rows.values;
    if (!values.data) continue;
    block.shifted = graph.scratch<T>(values.rows, values.columns);
    codelets::copy(graph, hints_for(b), values, block.shifted);
    codelets::scale(graph, hints_for(b), block.shifted, factor);

    // The inverses of the entries as they were may have overflowed.
    const Tile<Findings> known = runtime::make_scratch<Findings>();
    const Index first_row = first_row_ + cuts[b].first;
    codelets::SparseBlock<T> rows = block.rows_for_solvers();
    if (block.dense.data) {
      codelets::inspect_dense(graph, hints_for(b), block.shifted, inverse_diagonal[b],
                              inverse_sizes[b], known, first_row);
    } else {
      rows.starts = graph.scratch<std::int32_t>(rows.starts.rows);
      codelets::inspect_rows(graph, hints_for(b), block.rows.starts, rows, inverse_diagonal[b],
                             inverse_sizes[b], known,
                             {first_row, base, runtime::TileShape::largest, base});
    }
    graph.value_of(known);  // Waits, before the scratch tiles go.
  }
}

template <Scalar T>
std::vector<Tile<T>> RowBlocks<T>::vector_in(View<const T> own, const runtime::Location& location,
                                             const std::shared_ptr<void>& keeper) const {
  std::vector<Tile<T>> tiles;
  Index at = 0;
  for (Index b = 0; b < cuts.count(); ++b) {
    const Index rows = cuts[b].size;
    if (blocks[b].rank != rank_) {
      tiles.push_back(runtime::make_remote<T>(blocks[b].rank, rows));
      continue;
    }
    tiles.push_back(owned_by(rank_, make_tile(own.block(at, 0, rows, 1), location, keeper)));
    at += rows;
  }
  return tiles;
}

template <Scalar T>
std::vector<Tile<T>> RowBlocks<T>::new_vector(Graph& graph) const {
  const runtime::Scratch room = graph.allocate(own_rows_ * Index{sizeof(T)});
  return vector_in(view(reinterpret_cast<T*>(room.memory.get()), own_rows_, 1), room.location,
                   room.memory);
}

template <Scalar T>
void RowBlocks<T>::require_diagonal() const {
  if (survey.zero_diagonal == RowSurvey::none) return;
  refuse("the preconditioner divides by the diagonal, and", survey.zero_diagonal, base_,
         "has a zero there");
}

STARLING_INSTANTIATE(struct CsrSource)
STARLING_INSTANTIATE(class RowBlocks)

}  // namespace starling::algorithms
