// The diagonal of a view in any kind of memory, or of a factored `Matrix`.
#pragma once

#include <starling/elementwise.hpp>

#include "algorithms/dense/elementwise.hpp"
#include "api/dense/factored.hpp"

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

/// Of a square matrix.
template <Scalar T>
std::vector<T> diagonal_of(std::string_view name, const Factored<T>& a) {
  if (a.is_view()) return diagonal_of(name, a.view);
  const Call call(name, Options{});
  const runtime::Cuts squares(a.shape.rows, 512);
  std::vector<T> diagonal;
  for (Index j = 0; j < squares.count(); ++j) {
    const runtime::Range own = squares[j];
    std::vector<T> entries(own.size * own.size);
    const runtime::TiledMatrix<T> square(view(entries, own.size, own.size), {}, {});
    runtime::Graph graph = call.graph();
    algorithms::copy(graph, {}, a.tiles->part(own, own), square, algorithms::Result::goes_home);
    graph.wait();
    for (Index i = 0; i < own.size; ++i) diagonal.push_back(entries[i * (own.size + 1)]);
  }
  return diagonal;
}

}  // namespace starling::api
