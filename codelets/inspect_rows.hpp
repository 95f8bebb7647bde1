// The first and only unguarded look at a block of the caller's CSR. It checks the structure, makes
// the block's own 32-bit row starts, and inverts the diagonal for Jacobi.
#pragma once

#include <limits>

#include "codelets/sparse_block.hpp"

namespace starling::codelets {

/// Rows count within the block, and columns from 0. Every member is a minimum, for `atomicMin`.
struct Findings {
  static constexpr int none = std::numeric_limits<int>::max();

  int bad_start = none;
  int bad_column = none;
  int zero_diagonal = none;
  int first_column = none;
  int negated_last_column = none;
};

struct BlockPlace {
  Index first_row = 0;
  Index first_entry = 0;  ///< The caller's start of the block's first row.
  Index columns = 0;      ///< Of the whole matrix.
  int base = 0;
};

/// The rule for one row, which both bodies follow. Reads no entry that the block does not have.
template <class Start, class Value, class R, class RealPart>
STARLING_ANYWHERE void inspect_row(int row, View<const Start> given,
                                   View<const std::int32_t> columns, const Value* values,
                                   const BlockPlace& place, std::int32_t* starts,
                                   R* inverse_diagonal, Findings& found, RealPart real_part) {
  const auto note = [](int& least, int value) { least = value < least ? value : least; };
  const Index begin = given.data[row];
  const Index end = given.data[row + 1];
  if (begin < place.first_entry || end < begin || end - place.first_entry > columns.rows) {
    note(found.bad_start, row);
    return;
  }
  if (row == 0) starts[0] = place.base;
  starts[row + 1] = static_cast<std::int32_t>(end - place.first_entry + place.base);
  R diagonal = 0;
  for (Index at = begin - place.first_entry; at < end - place.first_entry; ++at) {
    const Index column = Index{columns.data[at]} - place.base;
    if (column < 0 || column >= place.columns) {
      note(found.bad_column, row);
      continue;
    }
    note(found.first_column, static_cast<int>(column));
    note(found.negated_last_column, static_cast<int>(-column));
    if (inverse_diagonal != nullptr && column == place.first_row + row) {
      diagonal += real_part(values[at]);
    }
  }
  if (inverse_diagonal == nullptr) return;
  if (diagonal == 0) note(found.zero_diagonal, row);
  inverse_diagonal[row] = diagonal == 0 ? 0 : 1 / diagonal;
}

template <Scalar T, class Start>
struct InspectRows {
  static constexpr Kernel kernel{"inspect_rows", precision_of<T>};

  static Cost cost(View<const Start> given, View<const std::int32_t> columns, View<const T> values,
                   View<std::int32_t> starts, View<Real<T>> inverse_diagonal,
                   View<Findings> findings, BlockPlace place);
  static void cpu(Cpu& cpu, View<const Start> given, View<const std::int32_t> columns,
                  View<const T> values, View<std::int32_t> starts, View<Real<T>> inverse_diagonal,
                  View<Findings> findings, BlockPlace place);
  static void cuda(Cuda& cuda, View<const Start> given, View<const std::int32_t> columns,
                   View<const T> values, View<std::int32_t> starts, View<Real<T>> inverse_diagonal,
                   View<Findings> findings, BlockPlace place);
};

/// Fills `block.starts` from `given`. `inverse_diagonal` may be left out.
template <Scalar T, class Start>
void inspect_rows(Graph& graph, const Hints& hints, const Tile<Start>& given,
                  const SparseBlock<T>& block, const Tile<Real<T>>& inverse_diagonal,
                  const Tile<Findings>& findings, const BlockPlace& place) {
  graph.submit<InspectRows<T, Start>>(hints, read(given), read(block.columns), read(block.values),
                                      write(block.starts), write(inverse_diagonal), write(findings),
                                      place);
}

}  // namespace starling::codelets
