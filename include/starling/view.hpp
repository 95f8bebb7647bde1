// Views of the caller's memory: pageable, pinned, managed or on a GPU. A view owns nothing.
#pragma once

#include <iterator>
#include <string>
#include <type_traits>
#include <utility>

#include <starling/types.hpp>

namespace starling {

/// A column-major matrix: entry (i, j) is `data[i + j * ld]`. `T` is const for inputs.
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index ld = 0;

  /// For memory that the host can read.
  constexpr T& operator()(Index i, Index j) const { return data[i + j * ld]; }

  /// The `height` × `width` submatrix whose first entry is (i, j).
  [[nodiscard]] constexpr View block(Index i, Index j, Index height, Index width) const {
    return {data + i + j * ld, height, width, ld};
  }

  template <std::same_as<const T> Const>
  constexpr operator View<Const>() const {
    return {data, rows, columns, ld};
  }
};

/// A `std::vector`, `std::array`, `std::span` or the like.
template <class A>
concept Array = requires(A& array) {
  *std::data(array);
  std::size(array);
};

template <Array A>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<A&>()))>;

template <class A, class T>
concept ArrayOf =
    Array<A> && std::is_class_v<std::remove_reference_t<A>> && std::is_convertible_v < ElementOf<A>
*, T* > ;

template <class T>
constexpr View<T> view(T* data, Index rows, Index columns, Index ld) {
  return {data, rows, columns, ld};
}

/// Columns that follow each other without a gap.
template <class T>
constexpr View<T> view(T* data, Index rows, Index columns) {
  return {data, rows, columns, rows};
}

/// A view of a container, which must be long enough.
template <Array A>
requires std::is_class_v<A> View<ElementOf<A>> view(A& array, Index rows, Index columns, Index ld) {
  const Index size = std::ssize(array);
  if (rows > 0 && columns > 0 && ld >= rows && (size < rows || (size - rows) / ld < columns - 1)) {
    throw ArgumentError("view: an array of " + std::to_string(size) + " elements cannot hold " +
                        std::to_string(rows) + " x " + std::to_string(columns) +
                        " with ld = " + std::to_string(ld));
  }
  return {std::data(array), rows, columns, ld};
}

template <Array A>
requires std::is_class_v<A> View<ElementOf<A>> view(A& array, Index rows, Index columns) {
  return view(array, rows, columns, rows);
}

/// A vector argument: a container, a view with one column, or a bare pointer.
template <class T>
struct VectorView {
  /// The size of a bare pointer, which is trusted to be long enough.
  static constexpr Index unknown = -1;

  T* data = nullptr;
  Index size = 0;

  VectorView(T* first) : data(first), size(unknown) {}

  template <ArrayOf<T> A>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): a VectorView is no array
  VectorView(A&& array) : data(std::data(array)), size(std::ssize(array)) {}

  template <class U>
  requires std::is_convertible_v<U*, T*> VectorView(View<U> column)
      : data(column.data), size(column.rows) {
    if (column.columns != 1) {
      throw ArgumentError("a view that stands for a vector must have 1 column, not " +
                          std::to_string(column.columns));
    }
  }
};

}  // namespace starling
