// The sizes of the rows or the columns of diag(rows)·A·diag(columns), from one block column of A.
// The first column of `sizes` has their largest magnitudes, and the second the sums of those. Only
// the sums are sure to show a NaN. The scales may be left out.
#pragma once

#include "codelets/elementwise/scaled_copy.hpp"

namespace starling::codelets {

/// Adds to what `sizes` holds.
template <Scalar T>
struct MeasureRows {
  static constexpr Kernel kernel{"measure_rows", precision_of<T>};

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
struct MeasureColumns {
  static constexpr Kernel kernel{"measure_columns", precision_of<T>};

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
  graph.submit<MeasureRows<T>>(hints, read(a), read(rows), read(columns), update(sizes));
}

template <Scalar T>
void measure_columns(Submitter& graph, const Hints& hints, const Tile<T>& a,
                     const Tile<double>& rows, const Tile<double>& columns,
                     const Tile<double>& sizes) {
  graph.submit<MeasureColumns<T>>(hints, read(a), read(rows), read(columns), write(sizes));
}

}  // namespace starling::codelets
