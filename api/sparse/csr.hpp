// The checks of a solver's or a sparse product's matrix. Of CSR, they read no more than the first
// and last row starts.
#pragma once

#include <fmt/format.h>

#include "algorithms/sparse/row_blocks.hpp"
#include "api/call.hpp"

namespace starling::api {

using algorithms::CsrSource;

template <Scalar T>
void check_csr(std::string_view call, const CsrView<T>& a) {
  check_enum({call, "a.base"}, a.base, IndexBase::one);
  if (std::min(a.rows, a.columns) < 0 ||
      std::max(a.rows, a.columns) > runtime::TileShape::largest) {
    Name{call, "a"}.refuse(fmt::format("is {}; each size must be from 0 to {}", shape_of(a).text(),
                                       runtime::TileShape::largest));
  }
}

/// Checks the lengths of the arrays, and that the call's output is none of them. Fetching row
/// starts from a GPU takes as long as a small product, so a call whose first task `will_inspect`
/// them goes by the arrays' lengths.
template <Scalar T>
CsrSource<T> locate_csr(Call& call, const CsrView<T>& a, Name output, View<T> written,
                        bool will_inspect = false) {
  const auto locate = [&](std::string_view argument, auto array, Index length) {
    const auto column = column_of({output.call, argument}, array, length);
    check_apart(output, written, argument, column);
    return call.locate(argument, column);
  };
  CsrSource<T> source{a, std::string(output.call)};
  source.starts = std::visit([&](auto starts) { return locate("a.row_start", starts, a.rows + 1); },
                             a.row_start);
  const bool trusts_lengths = will_inspect && source.starts.kind == MemoryKind::device &&
                              a.values.size > 0 && a.values.size == a.column_index.size;
  source.entries = trusts_lengths ? a.values.size : source.count_entries();
  source.columns = locate("a.column_index", a.column_index, source.entries);
  source.values = locate("a.values", a.values, source.entries);
  return source;
}

template <Scalar T>
void check_dense_system(std::string_view call, View<const T> a) {
  check({call, "a"}, a);
  check_square({call, "a"}, shape_of(a));
  check_ld({call, "a"}, a.ld);
}

}  // namespace starling::api
