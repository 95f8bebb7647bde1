// A matrix in the form that its file has.
#pragma once

#include <variant>

#include <starling/io.hpp>

namespace starling::tools {

template <Scalar T>
using AnyMatrix = std::variant<DenseData<T>, SparseData<T>>;

/// Calls `visit(i, j, value)` for each stored entry, in the order of memory.
template <Scalar T, class Visit>
void for_each_entry(const AnyMatrix<T>& matrix, Visit visit) {
  if (const auto* sparse = std::get_if<SparseData<T>>(&matrix)) {
    for (Index i = 0; i < sparse->rows; ++i) {
      for (Index k = sparse->row_start[i]; k < sparse->row_start[i + 1]; ++k) {
        visit(i, Index{sparse->column_index[k]}, sparse->values[k]);
      }
    }
  } else {
    const View<const T> dense = std::get<DenseData<T>>(matrix).view();
    for (Index j = 0; j < dense.columns; ++j) {
      for (Index i = 0; i < dense.rows; ++i) visit(i, j, dense(i, j));
    }
  }
}

}  // namespace starling::tools
