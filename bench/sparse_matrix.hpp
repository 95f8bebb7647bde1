// The sparse matrices of the benchmarks. Each is generated on all cores, in host memory.
#pragma once

#include "bench/race.hpp"

namespace starling::bench {

/// Square, in compressed rows whose columns ascend.
template <class T>
struct SparseMatrix {
  Buffer<std::int32_t> row_start;
  Buffer<std::int32_t> columns;
  Buffer<T> values;

  [[nodiscard]] Index rows() const { return row_start.size() - 1; }
  [[nodiscard]] Index entries() const { return values.size(); }
  [[nodiscard]] CsrView<T> view() const { return csr(rows(), rows(), row_start, columns, values); }

  [[nodiscard]] SparseMatrix in(Where where) const {
    return {row_start.in(where), columns.in(where), values.in(where)};
  }
  void assign(const SparseMatrix& source) const {
    row_start.assign(source.row_start);
    columns.assign(source.columns);
    values.assign(source.values);
  }

  /// One entry of A·x, in double precision. For host memory.
  template <class U>
  [[nodiscard]] double row_times(Index row, const U* x) const {
    double sum = 0;
    for (Index at = row_start.data()[row]; at < row_start.data()[row + 1]; ++at) {
      sum += double{values.data()[at]} * x[columns.data()[at]];
    }
    return sum;
  }
};

/// −Δu + c·(1, 1, 1)·∇u on the unit cube with side³ points: 7 entries to a row, upwind. With c = 0
/// it is the Laplacian. Of several `parts`, it gives the rows of one.
template <class T>
SparseMatrix<T> convection_diffusion(Index side, double c, Index part = 0, Index parts = 1);

/// −∇·(k∇u) on that cube, where k is from 1 to 10⁴, and constant on blocks of 8³ points.
template <class T>
SparseMatrix<T> rough_diffusion(Index side);

/// `diagonal`, with −1 on either side.
template <class T>
SparseMatrix<T> tridiagonal(Index rows, double diagonal);

/// Random values, scaled so that every row weighs alike in a check.
template <class T>
SparseMatrix<T> random_matrix(Pattern pattern, Index rows);

}  // namespace starling::bench
