// The first and only unguarded look at a block of the caller's CSR. It checks the structure, makes
// the block's own 32-bit row starts, and surveys the entries for the solvers.
#pragma once

#include <limits>

#include "codelets/sparse/sparse_block.hpp"
#include "codelets/support/plain_complex.hpp"

namespace starling::codelets {

/// Rows and entries count within the block, and columns from 0. Every member is a minimum, for
/// `atomicMin`.
struct Findings {
  static constexpr int none = std::numeric_limits<int>::max();

  int bad_start = none;
  int bad_entry = none;
  int zero_diagonal = none;
  int first_column = none;
  int negated_last_column = none;
  int negated_longest_row = none;
  // Only for the solvers, as is `zero_diagonal`. The exponents are of the rows' largest entries.
  int least_exponent = none;
  int negated_greatest_exponent = none;
  int least_diagonal_exponent = none;
  int empty_row = none;
  int left_of_diagonal = none;  ///< A row with an entry there that is not zero.
  int right_of_diagonal = none;
  /// Of the share by which a diagonal entry exceeds the rest of its row. `-none` if it does not.
  int least_margin_exponent = none;

  STARLING_ANYWHERE static void note(int& least, Index value) {
    if (value < least) least = static_cast<int>(value);
  }
};

struct BlockPlace {
  Index first_row = 0;
  Index first_entry = 0;  ///< The caller's start of the block's first row.
  Index columns = 0;      ///< Of the whole matrix.
  int base = 0;
};

/// What the solvers need to know of a row's entries, or of some of them.
template <class D>
struct RowSummary {
  D diagonal{};
  double largest = 0;  ///< NaNs are passed over.
  double others = 0;   ///< The sum of the moduli off the diagonal.
  bool has_left = false;
  bool has_right = false;

  /// `offset` is the entry's column less its row.
  STARLING_ANYWHERE void include(D entry, Index offset) {
    const double size = magnitude(doubled(entry));
    if (offset == 0) diagonal = diagonal + entry;
    if (size > largest) largest = size;
    has_left |= offset < 0 && size != 0;
    has_right |= offset > 0 && size != 0;
    if (offset != 0) others += modulus_of(doubled(entry));
  }
};

/// Where a row's summary goes. Both are null unless the matrix is for the solvers.
template <class D>
struct RowScales {
  D* inverse_diagonal;  ///< 0 for a zero.
  D* inverse_sizes;     ///< Powers of two; the largest there is for an empty row.

  STARLING_ANYWHERE void record(Index row, const RowSummary<D>& summary, Findings& found) const {
    const double size = size_of_entry(summary.diagonal);
    const bool is_zero = size == 0;
    inverse_diagonal[row] = is_zero ? D{} : quotient(rounded_to<D>({1, 0}), summary.diagonal);
    if (is_zero) {
      Findings::note(found.zero_diagonal, row);
    } else if (std::isfinite(size)) {
      Findings::note(found.least_diagonal_exponent, std::ilogb(size));
    }
    if (summary.has_left) Findings::note(found.left_of_diagonal, row);
    if (summary.has_right) Findings::note(found.right_of_diagonal, row);

    constexpr int most = std::numeric_limits<decltype(real_part(D{}))>::max_exponent - 1;
    int exponent = -most;
    if (summary.largest == 0) {
      Findings::note(found.empty_row, row);
    } else {
      exponent = std::isfinite(summary.largest) ? std::ilogb(summary.largest) : most;
      Findings::note(found.least_exponent, exponent);
      Findings::note(found.negated_greatest_exponent, -exponent);
    }
    inverse_sizes[row] = rounded_to<D>({std::ldexp(1.0, exponent < -most ? most : -exponent), 0});

    const double margin = 1 - summary.others / modulus_of(doubled(summary.diagonal));
    Findings::note(found.least_margin_exponent, margin > 0 ? std::ilogb(margin) : -Findings::none);
  }
};

/// The rules that both bodies follow. They read no entry that the block does not have.
template <class Start, class D>
struct Inspection {
  struct Entries {
    int begin = 0;
    int end = 0;
  };

  View<const Start> given;
  View<const std::int32_t> columns;
  const D* values;
  std::int32_t* starts;
  BlockPlace place;

  STARLING_ANYWHERE void check_entry(Index at, Findings& found) const {
    const Index column = Index{columns.data[at]} - place.base;
    if (column < 0 || column >= place.columns) return Findings::note(found.bad_entry, at);
    Findings::note(found.first_column, column);
    Findings::note(found.negated_last_column, -column);
  }

  /// A bad row has no entries.
  STARLING_ANYWHERE Entries check_row(Index row, Findings& found) const {
    const Index begin = given.data[row];
    const Index end = given.data[row + 1];
    const Index last = place.first_entry + columns.rows;
    const bool leaves_gap =
        (row == 0 && begin != place.first_entry) || (row + 2 == given.rows && end != last);
    if (begin < place.first_entry || end < begin || end > last || leaves_gap) {
      Findings::note(found.bad_start, row);
      return {};
    }
    if (row == 0) starts[0] = place.base;
    starts[row + 1] = static_cast<std::int32_t>(end - place.first_entry + place.base);
    Findings::note(found.negated_longest_row, begin - end);
    return {static_cast<int>(begin - place.first_entry), static_cast<int>(end - place.first_entry)};
  }

  /// Of every `step`-th entry.
  [[nodiscard]] STARLING_ANYWHERE RowSummary<D> summarize(Index row, Entries entries,
                                                          int step = 1) const {
    RowSummary<D> summary;
    for (int at = entries.begin; at < entries.end; at += step) {
      summary.include(values[at], columns.data[at] - (place.first_row + row + place.base));
    }
    return summary;
  }
};

template <Scalar T, class Start>
struct InspectRows {
  static constexpr Kernel kernel{"inspect_rows", precision_of<T>};

  static Cost cost(View<const Start> given, View<const std::int32_t> columns, View<const T> values,
                   View<std::int32_t> starts, View<T> inverse_diagonal, View<T> /*inverse_sizes*/,
                   View<Findings> /*findings*/, BlockPlace /*place*/) {
    const double diagonal =
        inverse_diagonal.rows > 0 ? bytes_of(values) + 2 * bytes_of(inverse_diagonal) : 0;
    return {0, bytes_of(given) + bytes_of(columns) + bytes_of(starts) + diagonal};
  }
  static void cpu(Cpu& cpu, View<const Start> given, View<const std::int32_t> columns,
                  View<const T> values, View<std::int32_t> starts, View<T> inverse_diagonal,
                  View<T> inverse_sizes, View<Findings> findings, BlockPlace place);
  static void cuda(Cuda& cuda, View<const Start> given, View<const std::int32_t> columns,
                   View<const T> values, View<std::int32_t> starts, View<T> inverse_diagonal,
                   View<T> inverse_sizes, View<Findings> findings, BlockPlace place);
};

/// Dense rows need no check, only the survey.
template <Scalar T>
struct InspectDense {
  static constexpr Kernel kernel{"inspect_dense", precision_of<T>};

  static Cost cost(View<const T> a, View<T> /*inverse_diagonal*/, View<T> /*inverse_sizes*/,
                   View<Findings> /*findings*/, Index /*first_row*/) {
    return {0, bytes_of(a)};
  }
  static void cpu(Cpu& cpu, View<const T> a, View<T> inverse_diagonal, View<T> inverse_sizes,
                  View<Findings> findings, Index first_row);
  static void cuda(Cuda& cuda, View<const T> a, View<T> inverse_diagonal, View<T> inverse_sizes,
                   View<Findings> findings, Index first_row);
};

/// Fills `block.starts` from `given`. The two tiles of `RowScales` may be left out.
template <Scalar T, class Start>
void inspect_rows(Submitter& graph, const Hints& hints, const Tile<Start>& given,
                  const SparseBlock<T>& block, const Tile<T>& inverse_diagonal,
                  const Tile<T>& inverse_sizes, const Tile<Findings>& findings,
                  const BlockPlace& place) {
  graph.submit<InspectRows<T, Start>>(hints, read(given), read(block.columns), read(block.values),
                                      write(block.starts), write(inverse_diagonal),
                                      write(inverse_sizes), write(findings), place);
}

template <Scalar T>
void inspect_dense(Submitter& graph, const Hints& hints, const Tile<T>& a,
                   const Tile<T>& inverse_diagonal, const Tile<T>& inverse_sizes,
                   const Tile<Findings>& findings, Index first_row) {
  graph.submit<InspectDense<T>>(hints, read(a), write(inverse_diagonal), write(inverse_sizes),
                                write(findings), first_row);
}

}  // namespace starling::codelets
