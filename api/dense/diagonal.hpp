// The diagonal of a view in any kind of memory.
#pragma once

#include <starling/elementwise.hpp>

#include "api/call.hpp"

namespace starling::api {

/// `a` has been checked, and is not empty.
template <Scalar T>
std::vector<T> diagonal_of(std::string_view call, View<const T> a, void* stream = nullptr) {
  const View<const T> diagonal = view(a.data, 1, std::min(a.rows, a.columns), a.ld + 1);
  std::vector<T> entries(diagonal.columns);
  if (Call(call, Placement::automatic, stream).locate("a", a).kind == MemoryKind::device) {
    starling::copy<T>(diagonal, view(entries, 1, diagonal.columns), {.stream = stream});
  } else {
    for (Index j = 0; j < diagonal.columns; ++j) entries[j] = diagonal(0, j);
  }
  return entries;
}

}  // namespace starling::api
