// The sizes of the rows or the columns of diag(rows)·A·diag(columns), from one block column of A.
// The first column of `sizes` has their largest magnitudes, and the second the sums of those. Only
// the sums are sure to show a NaN. The scales may be left out.
#pragma once

#include "codelets/elementwise/norm.hpp"
#include "codelets/elementwise/scaled_copy.hpp"

namespace starling::codelets {

/// For rows, it adds to what `sizes` holds.
template <Scalar T, Lines Of>
struct Measure {
  static constexpr Kernel kernel{Of == Lines::rows ? "measure_rows" : "measure_columns",
                                 precision_of<T>};

  static Cost cost(View<const T> a, View<const double> /*rows*/, View<const double> /*columns*/,
                   View<double> /*sizes*/) {
    return {0, bytes_of(a)};
  }
  static void cpu(Cpu& cpu, View<const T> a, View<const double> rows, View<const double> columns,
                  View<double> sizes);
  static void cuda(Cuda& cuda, View<const T> a, View<const double> rows, View<const double> columns,
                   View<double> sizes);
};

template <Scalar T>
void measure_rows(Submitter& graph, const Hints& hints, const Tile<T>& a, const Tile<double>& rows,
                  const Tile<double>& columns, const Tile<double>& sizes) {
  graph.submit<Measure<T, Lines::rows>>(hints, read(a), read(rows), read(columns), update(sizes));
}

template <Scalar T>
void measure_columns(Submitter& graph, const Hints& hints, const Tile<T>& a,
                     const Tile<double>& rows, const Tile<double>& columns,
                     const Tile<double>& sizes) {
  graph.submit<Measure<T, Lines::columns>>(hints, read(a), read(rows), read(columns), write(sizes));
}

}  // namespace starling::codelets
